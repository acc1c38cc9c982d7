#include "words/causes.h"

#include <ctype.h>

#include "profile/frame.h"
#include "trace/mechanisms.h"
#include "words/tasks.h"
#include "words/verdict.h"

static bool has_waited(const struct incident *incident)
{
	return incident->link_count && (incident->verdict.cause == CAUSE_BLOCKED ||
					incident->verdict.cause == CAUSE_INVERSION);
}

static void append_code(const char *lead, const struct verdict *holder, struct buffer *out)
{
	if (!verdict_has_code(holder))
		return;
	buffer_append(out, text_of(lead));
	verdict_code(holder, out);
}

static void append_wait(const struct verdict *holder, struct buffer *out)
{
	struct text words = text_of(task_wait_words(holder));

	text_skip(&words, "blocked ");
	buffer_append(out, words);
	append_code(" in ", holder, out);
}

static void append_culprit(const struct verdict *verdict, struct buffer *out)
{
	if (verdict->culprit.tid > 0 && verdict->cause != CAUSE_THROTTLED)
		buffer_append(out, text_of(task_short_name(&verdict->culprit)));
	else
		buffer_append(out,
			      text_of(verdict->name[0] ? verdict->name : verdict_cause(verdict)));
}

void cause_words(const struct incident *incident, struct buffer *out)
{
	const struct verdict *verdict = &incident->verdict;
	bool waited = has_waited(incident);

	buffer_printf(out, "%s: ", cause_names[verdict->cause]);
	if (verdict->cause == CAUSE_SELF) {
		verdict_explanation(incident, out);
	} else if (!waited && !verdict_blames_culprit(verdict)) {
		buffer_append(
			out, text_of(mechanism_of(verdict->work)->words ?: verdict_cause(verdict)));
	} else if (verdict->act) {
		buffer_append(out, text_of(task_short_name(&verdict->culprit)));
		append_code(" in ", verdict, out);
		buffer_append(out, TEXT(", which "));
		verdict_act(verdict, out);
		return;
	} else if (verdict->cause == CAUSE_OWN || (verdict->work && verdict->culprit.tid <= 0) ||
		   verdict->work == WORK_USER_SPIN) {
		buffer_append(out, text_of(mechanism_of(verdict->work)->words ?: "its own work"));
		append_code(" in ", verdict, out);
	} else if (!waited) {
		append_culprit(verdict, out);
		append_code(" in ", verdict, out);
	} else {
		append_wait(&incident->links[0].holder, out);
	}
	if (!waited || verdict->culprit.tid <= 0 || verdict->culprit.tid == incident->stall.tid)
		return;
	buffer_printf(out, ", while %s ", task_short_name(&verdict->culprit));
	if (verdict->wait) {
		buffer_printf(out, "was %s", task_wait_words(verdict));
		append_code(" in ", verdict, out);
	} else {
		buffer_append(out, TEXT("ran"));
		append_code(" ", verdict, out);
	}
}

struct text cause_thread_family(const struct suspect *task)
{
	struct text name = text_of(task_short_name(task)), rest = name;

	if (text_starts_with(name, "kworker/"))
		return text_cut(&rest, '/');
	if (task->tid == task->pid && !text_contains(name, "/"))
		return name;
	while (name.length > 1 && isdigit((unsigned char)name.bytes[name.length - 1]))
		name.length--;
	return name;
}

static void add_part(struct buffer *key, struct text part)
{
	buffer_append(key, part);
	buffer_append_byte(key, '\0');
}

static void add_task(struct buffer *key, const struct suspect *task)
{
	add_part(key, cause_thread_family(task));
	add_part(key, task->tid == task->pid ? cause_thread_family(task) : text_of(task->comm));
}

static bool is_library_name(struct text name)
{
	return text_starts_with(name, "_") || text_starts_with(name, "[") ||
	       text_contains(name, "@");
}

/* Nobody mends memcpy, so time in the C library is its caller's. */
static struct text own_function(const struct verdict *verdict)
{
	struct text rest = text_of(verdict->stack), caller = TEXT("");
	const char *arrow;

	if (verdict->caller ||
	    !frame_is_system_library(&(struct frame){ .path = text_of(verdict->file) }))
		return text_of(verdict->caller ?: verdict->function);
	while ((arrow = strstr(rest.bytes, STACK_ARROW))) {
		if (!is_library_name(text_between(rest.bytes, arrow)))
			caller = text_between(rest.bytes, arrow);
		rest = text_between(arrow + strlen(STACK_ARROW), text_end(rest));
	}
	return caller;
}

/* What is wrong with another task is that it ran then, so its function makes no difference. */
void cause_key(const struct incident *incident, struct buffer *key)
{
	const struct verdict *verdict = &incident->verdict;
	const bool is_itself = verdict->culprit.tid == incident->stall.tid;

	buffer_printf(key, "%d %d ", verdict->cause, verdict->act == ACT_RAN ? 0 : verdict->act);
	if (stall_has_subject(&incident->stall))
		add_task(key, &incident->subject);
	buffer_printf(key, "%d ", suspect_is_realtime(&incident->subject));
	if (is_itself || verdict->culprit.tid <= 0 || verdict->cause == CAUSE_KERNEL ||
	    verdict->cause == CAUSE_TIMER)
		buffer_printf(key, "%d ", verdict->cause == CAUSE_INTERRUPTS ? 0 : verdict->work);
	if (has_waited(incident)) {
		buffer_printf(key, "%d ", incident->links[0].holder.wait);
		add_part(key, own_function(&incident->links[0].holder));
	} else if (is_itself && verdict->cause == CAUSE_OWN) {
		add_part(key, own_function(verdict));
	}

	/* The cure for an inversion is at the lock, whoever kept its holder off the CPU. */
	if (verdict->cause == CAUSE_INVERSION || !verdict_blames_culprit(verdict))
		return;
	add_part(key, text_of(verdict->name));
	add_part(key, text_of(verdict->limited_cgroup));
	if (verdict->culprit.tid > 0 && !is_itself)
		add_task(key, &verdict->culprit);
}
