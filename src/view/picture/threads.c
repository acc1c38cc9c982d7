#include "view/picture/threads.h"

#include "profile/escape.h"
#include "profile/thread.h"

#ifdef HAVE_JANSSON
static json_t *run_of(struct threads *threads, const struct session *session)
{
	char key[16];

	threads->messages++;
	if (threads->run && threads->session == session->number)
		return threads->run;
	if (!threads->runs)
		threads->runs = json_object();
	json_decref(threads->stack_index);
	threads->stack_index = json_object();
	threads->session = session->number;
	threads->run = json_pack("{s[] s[] s[] s[] sn}", "threads", "execs", "stacks", "warnings",
				 "totals");
	snprintf(key, sizeof(key), "%d", session->number);
	json_object_set_new(threads->runs, key, threads->run);
	return threads->run;
}

static void append(json_t *run, const char *list, json_t *value)
{
	json_array_append_new(json_object_get(run, list), value);
}

/* An object with the message's own keys; the unknown ones are null. */
static json_t *describe_fields(const struct message_form *form, const void *object)
{
	json_t *described = json_object();

	for (const struct field *field = form->fields; field->key; field++) {
		const void *value = (const char *)object + field->offset;

		if (field->type == FIELD_INT)
			json_object_set_new(described, field->key, json_known(*(const int *)value));
		else if (field->type == FIELD_INT64)
			json_object_set_new(described, field->key,
					    json_known(*(const int64_t *)value));
		else if (field->type == FIELD_CHARS)
			json_object_set_new(described, field->key, json_text(text_of(value)));
	}
	return described;
}

static json_t *stack_number(struct threads *threads, json_t *run, const char *stack)
{
	json_t *number = stack ? json_object_get(threads->stack_index, stack) : json_null();

	if (number)
		return number;
	number = json_integer((json_int_t)json_array_size(json_object_get(run, "stacks")));
	append(run, "stacks", json_text(text_of(stack)));
	json_object_set_new_nocheck(threads->stack_index, stack, number);
	return number;
}

static void add_thread(struct threads *threads, json_t *run, const struct thread *thread)
{
	json_t *described = describe_fields(&thread_form, thread);

	json_object_set(described, "created_by", stack_number(threads, run, thread->created_by));
	if (thread->arguments)
		json_object_set_new(described, "arguments", json_text(text_of(thread->arguments)));
	append(run, "threads", described);
}

static void add_warning(const struct threads *threads, json_t *run, struct text escaped)
{
	struct buffer words = { 0 };

	if (!disclosure_hides_tasks(threads->disclosure))
		escape_undo(&words, escaped);
	else if (!json_array_size(json_object_get(run, "warnings")))
		buffer_append(
			&words,
			TEXT("the run's warnings are left out, since they may name other tasks"));
	if (words.length)
		append(run, "warnings", json_text(buffer_text(&words)));
	buffer_free(&words);
}

void threads_add_message(struct threads *threads, const struct session *session, struct text body)
{
	struct thread thread = { 0 };
	struct thread_exec exec;
	struct run_totals totals;

	if (message_read(body, &thread_form, &thread)) {
		if (disclosure_edit_thread(threads->disclosure, session, &thread))
			add_thread(threads, run_of(threads, session), &thread);
		message_clear(&thread_form, &thread);
	} else if (message_read(body, &thread_exec_form, &exec)) {
		if (disclosure_keeps_exec(threads->disclosure, &exec))
			append(run_of(threads, session), "execs",
			       describe_fields(&thread_exec_form, &exec));
	} else if (message_read(body, &run_totals_form, &totals)) {
		json_object_set_new(run_of(threads, session), "totals",
				    describe_fields(&run_totals_form, &totals));
	} else if (session->kind == SESSION_RUN && text_skip(&body, RUN_WARNING)) {
		add_warning(threads, run_of(threads, session), body);
	}
}

json_t *threads_of_session(const struct threads *threads, const struct session *session)
{
	char key[16];

	snprintf(key, sizeof(key), "%d", session->number);
	return json_object_get(threads->runs, key);
}

void threads_free(struct threads *threads)
{
	json_decref(threads->runs);
	json_decref(threads->stack_index);
}
#endif
