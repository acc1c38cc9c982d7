#include "profile/fold.h"

#include "profile/bytes.h"
#include "profile/frame.h"

#define UNKNOWN "[unknown]"
#define RUST_HASH_BYTES (sizeof("::h0123456789abcdef") - 1)
#define ANONYMOUS "(anonymous namespace)"

static void append_replacing(struct buffer *out, struct text text, char space)
{
	char *to = buffer_reserve(out, text.length);

	for (size_t i = 0; i < text.length; i++) {
		char byte = text.bytes[i];

		to[i] = (char)(byte == ';' ? ':' : byte == ' ' ? space : byte);
	}
	out->length += text.length;
}

static struct text process_name(const struct sample *sample)
{
	if (sample->thread.length)
		return sample->thread;
	if (sample->pid == 0)
		return TEXT("swapper");
	return sample->comm.length ? sample->comm : TEXT(UNKNOWN);
}

static void append_id(struct buffer *out, char before, int id)
{
	if (id < 0)
		buffer_printf(out, "%c?", before);
	else
		buffer_printf(out, "%c%d", before, id);
}

void fold_process(struct buffer *out, const struct sample *sample, unsigned options)
{
	append_replacing(out, process_name(sample), sample->folded ? ' ' : '_');
	if (options & (FOLD_PID | FOLD_TID))
		append_id(out, '-', sample->pid);
	if (options & FOLD_TID)
		append_id(out, '/', sample->tid);
}

static void append_file(struct buffer *out, struct text path)
{
	if (!path.length) {
		buffer_append(out, TEXT(UNKNOWN));
		return;
	}
	if (text_is(path, KERNEL_PATHNAME))
		path = TEXT("[kernel.kallsyms]");
	buffer_append_byte(out, '[');
	append_replacing(out, text_basename(path), ' ');
	buffer_append_byte(out, ']');
}

static void append_label(struct buffer *out, const struct frame *frame)
{
	size_t start = out->length;

	code_label(frame->path, &frame->build->id, frame->function_offset, out);
	for (size_t i = start; i < out->length; i++)
		if (out->bytes[i] == ';')
			out->bytes[i] = ':';
}

/* Where the parameters begin. Parentheses in a template, a lambda or a Go method's type stay. */
static size_t length_without_parameters(struct text name)
{
	int depth = 0;

	for (size_t i = 0; i < name.length; i++) {
		switch (name.bytes[i]) {
		case '(':
			if (!depth && i && name.bytes[i - 1] != '.' &&
			    !text_starts_with(text_from(name, i), ANONYMOUS))
				return i;
			/* fall through */
		case '<':
		case '{':
		case '[':
			depth++;
			break;
		case ')':
		case '>':
		case '}':
		case ']':
			depth--;
			break;
		default:
			break;
		}
	}
	return name.length;
}

/* The "->" with which a JIT joins inlined methods; not C++'s operator, nor Rust's return type. */
static const char *find_arrow(struct text name)
{
	const char *at = name.bytes, *end = text_end(name);

	for (; (at = memchr(at, '-', (size_t)(end - at))) && at + 2 < end; at++)
		if (at[1] == '>' && at > name.bytes && at[-1] != ' ' &&
		    !text_ends_with(text_between(name.bytes, at), "operator"))
			return at;
	return NULL;
}

static bool has_rust_hash(struct text name)
{
	uint64_t unused;

	return name.length > RUST_HASH_BYTES &&
	       !memcmp(text_end(name) - RUST_HASH_BYTES, "::h", 3) &&
	       text_to_hex(text_from(name, name.length - 16), &unused);
}

/* Consumes an escape such as "$LT$" or "$u7b$", and returns its character; 0 if there is none. */
static char cut_rust_escape(struct text *rest)
{
	static const char *const escapes[] = { "@$SP$", "*$BP$", "&$RF$", "<$LT$",
					       ">$GT$", "($LP$", ")$RP$", ",$C$" };
	uint64_t code;

	for (size_t i = 0; i < COUNT_OF(escapes); i++)
		if (text_skip(rest, escapes[i] + 1))
			return escapes[i][0];
	if (rest->length < 5 || !text_starts_with(*rest, "$u") || rest->bytes[4] != '$' ||
	    !text_to_hex((struct text){ rest->bytes + 2, 2 }, &code) || code < ' ' || code > '~')
		return 0;
	*rest = text_from(*rest, 5);
	return (char)code;
}

/* perf demangled a Rust symbol as C++, and left Rust's own escapes and the hash in it. */
static void append_rust(struct buffer *out, struct text name)
{
	size_t start = out->length;

	name.length -= RUST_HASH_BYTES;
	if (text_starts_with(name, "_$"))
		text_skip(&name, "_");
	while (name.length) {
		char byte;

		if (text_skip(&name, "..")) {
			buffer_append(out, TEXT("::"));
			continue;
		}
		if (name.bytes[0] != '$' || !(byte = cut_rust_escape(&name))) {
			byte = name.bytes[0];
			name = text_from(name, 1);
		}
		buffer_append_byte(out, (char)(byte == ';' ? ':' : byte));
	}
	out->length = start + length_without_parameters(text_from(buffer_text(out), start));
}

static void append_method(struct buffer *out, struct text name, bool java)
{
	if (has_rust_hash(name)) {
		append_rust(out, name);
		return;
	}
	if (memchr(name.bytes, '(', name.length))
		name.length = length_without_parameters(name);
	if (java && memchr(name.bytes, '/', name.length))
		text_skip(&name, "L");
	append_replacing(out, name, ' ');
}

ALWAYS_INLINE void append_mark(struct buffer *out, const struct frame *frame, unsigned options)
{
	if (options & FOLD_MARK_KERNEL && frame->kind != FRAME_USER)
		buffer_append(out, TEXT(KERNEL_MARK));
	else if (options & FOLD_MARK_JIT && frame_is_jit(frame))
		buffer_append(out, TEXT(JIT_MARK));
}

static void append_tidied(struct buffer *out, const struct sample *sample,
			  const struct frame *frame, unsigned options)
{
	bool java = text_starts_with(process_name(sample), "java");
	const char *at = frame->name.bytes, *end = at + frame->name.length;

	/* Old perfs gave the process's name, in parentheses, as a frame. */
	if (*at == '(' && !text_starts_with(frame->name, ANONYMOUS))
		return;
	for (;;) {
		const char *arrow = find_arrow(text_between(at, end));

		buffer_append_byte(out, ';');
		append_method(out, text_between(at, arrow ? arrow : end), java);
		if (at == frame->name.bytes)
			append_mark(out, frame, options);
		else if (!text_ends_with(buffer_text(out), INLINED_MARK))
			buffer_append(out, TEXT(INLINED_MARK));
		if (!arrow)
			return;
		at = arrow + strlen("->");
	}
}

ALWAYS_INLINE bytes16 might_need_tidying(bytes16 bytes)
{
	return (bytes == '(') | (bytes == ';') | (bytes == '-');
}

ALWAYS_INLINE void append_frame(struct buffer *out, const struct sample *sample,
				const struct frame *frame, unsigned options)
{
	struct text name = frame->name;

	if (name.length && !sample->folded &&
	    (name.bytes[0] == 'L' || bytes_hold(name, might_need_tidying) || has_rust_hash(name))) {
		append_tidied(out, sample, frame, options);
		return;
	}
	buffer_append_byte(out, ';');
	if (name.length)
		buffer_append(out, name);
	else if (frame->blank)
		buffer_append_byte(out, ' ');
	else if (options & FOLD_LABELS && frame_has_label(frame))
		append_label(out, frame);
	else
		append_file(out, frame->path);
	append_mark(out, frame, options);
}

void fold_frame(struct buffer *out, const struct sample *sample, const struct frame *frame,
		unsigned options)
{
	append_frame(out, sample, frame, options);
}

void fold_sample(struct buffer *out, const struct sample *sample, unsigned options)
{
	const struct frame *leaf = sample->frames;
	const size_t start = out->length;
	const bool has_root =
		!(options & FOLD_AS_READ) || sample->thread.length || !sample->has_stack;

	if (has_root)
		fold_process(out, sample, options);
	if (sample_is_frameless(sample))
		return;
	if (options & FOLD_FILES && !sample->has_stack && leaf->path.length) {
		struct pathname_room room;

		buffer_append_byte(out, ';');
		append_replacing(out, text_basename(frame_pathname(leaf, &room)), ' ');
		append_mark(out, leaf, options);
	}
	for (size_t i = sample->depth; i--;)
		append_frame(out, sample, &leaf[i], options);
	if (!has_root)
		memmove(out->bytes + start, out->bytes + start + 1, --out->length - start);
}

struct text fold_next(struct text *rest, bool *kernel)
{
	struct text name = text_cut(rest, ';');

	*kernel = text_ends_with(name, KERNEL_MARK);
	if (*kernel)
		name.length -= strlen(KERNEL_MARK);
	return name;
}
