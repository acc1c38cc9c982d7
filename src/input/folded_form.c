#include "input/folded_form.h"

#include <sys/param.h>

#include "profile/lines.h"
#include "profile/sample.h"
#include "sys/hashmap.h"

/* A name, and perhaps "-PID/TID" after it. */
#define LONGEST_PROCESS_BYTES (KERNEL_COMM_BYTES + sizeof("-4194304/4194304"))

bool folded_line_split(struct text text, struct folded_line *line)
{
	size_t start = text.length;
	int64_t whole;

	while (start && text.bytes[start - 1] != ' ' && text.bytes[start - 1] != '\t')
		start--;
	line->fraction = text_from(text, start);
	if (!text_to_int64(text_cut(&line->fraction, '.'), &whole) || whole < 0)
		return false;
	for (size_t i = 0; i < line->fraction.length; i++)
		if (line->fraction.bytes[i] < '0' || line->fraction.bytes[i] > '9')
			return false;
	while (text_ends_with(line->fraction, "0"))
		line->fraction.length--;
	line->whole = (uint64_t)whole;
	line->stack = text_trim((struct text){ text.bytes, start });

	/* "$ " starts a shell's prompt, not a stack. */
	return !text_starts_with(line->stack, "$ ");
}

static bool is_entry_point(struct text name)
{
	static const char entry_points[] =
		"main _start __libc_start_main start_thread clone clone3 "
		"__clone3 runtime.main runtime.goexit";

	for (struct text rest = text_of(entry_points); rest.length;)
		if (text_equal(text_word(&rest), name))
			return true;
	return false;
}

/* 1 if the root looks like a function, -1 if it must be a process, and otherwise 0. */
static int judge_root(struct text stack)
{
	const struct text root = text_cut(&stack, ';');

	/* A program may be called main, and then it has an entry point of its own. */
	if (is_entry_point(root) && !text_is(root, "main"))
		return 1;
	while (stack.length)
		if (is_entry_point(text_cut(&stack, ';')))
			return -1;
	return is_entry_point(root) || text_contains(root, "::") || text_contains(root, ".py:") ||
	       text_starts_with(root, "java/") || text_starts_with(root, "java.") ||
	       (root.length > LONGEST_PROCESS_BYTES && !text_starts_with(root, "kworker/"));
}

struct folded_form folded_form_of(struct text start)
{
	struct folded_form form = { 0 };
	struct hashmap paired = { 0 };
	int64_t lines = 0, for_functions = 0;

	text_skip(&start, BYTE_ORDER_MARK);
	while (start.length) {
		const struct text text = text_trim(text_cut(&start, '\n'));
		struct folded_line line, inner;

		if (text_starts_with(text, "# ") || !folded_line_split(text, &line) ||
		    !line.stack.length)
			continue;
		lines++;
		form.decimals =
			MAX(form.decimals, (int)MIN(line.fraction.length, FOLDED_MOST_DECIMALS));
		for_functions += judge_root(line.stack);
		if (folded_line_split(line.stack, &inner) && inner.stack.length)
			hashmap_add(&paired, inner.stack);
	}

	/* "worker 1" and "worker 2" end with numbers too, but are the same stack without them. */
	form.has_two_counts = lines > 1 && paired.count == (size_t)lines;
	form.lacks_process = for_functions > 0;
	hashmap_free(&paired);
	return form;
}
