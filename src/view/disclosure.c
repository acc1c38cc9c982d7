#include "view/disclosure.h"

#include <stdlib.h>

/* A session keeps its trace for a quarter of a stall's length on either side, and at least this. */
#define LEAST_MARGIN_NS (2 * MILLISECOND_NS)

struct sampled_thread {
	bool has_ended; /* its id may now be another's */
	char name[TASK_NAME_BYTES];
};

bool disclosure_hides_tasks(const struct disclosure *disclosure)
{
	const struct filter *filter = disclosure->filter;

	return filter && (filter->pids.count || filter->tids.count || filter->comm);
}

static void enter_session(struct disclosure *disclosure, const struct session *session)
{
	if (disclosure->session != session->number)
		hashmap_free(&disclosure->sampled);
	disclosure->session = session->number;
	disclosure->sampled.value_size = sizeof(struct sampled_thread);
}

void disclosure_add_sample(struct disclosure *disclosure, const struct sample *sample)
{
	struct sampled_thread *thread;

	if (!disclosure_hides_tasks(disclosure) || sample->tid < 0)
		return;
	enter_session(disclosure, sample->session);
	thread = hashmap_entry(&disclosure->sampled, HASHMAP_KEY(sample->tid));
	thread->has_ended = false;
	text_copy(sample->thread.length ? sample->thread : sample->comm, thread->name,
		  sizeof(thread->name));
}

static struct sampled_thread *find_sampled(const struct disclosure *disclosure, int tid)
{
	const uint32_t id = hashmap_find(&disclosure->sampled, HASHMAP_KEY(tid));

	return id == HASHMAP_ABSENT ? NULL : hashmap_value(&disclosure->sampled, id);
}

static bool passes(const struct disclosure *disclosure, int pid, int tid, const char *name)
{
	return filter_keeps_task(disclosure->filter, pid, tid, text_of(name), text_of(name));
}

/* The late thread, the culprit, and the threads between them. */
static bool is_in_verdict(const struct incident *incident, int tid)
{
	if (tid <= 0)
		return false;
	for (size_t i = 0; i < incident->link_count; i++)
		if (incident->links[i].holder.culprit.tid == tid)
			return true;
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].relation && incident->shares[i].holder.culprit.tid == tid)
			return true;
	return tid == incident->stall.tid || tid == incident->verdict.culprit.tid;
}

static bool may_name(const struct disclosure *disclosure, const struct incident *incident,
		     const struct suspect *task)
{
	return is_in_verdict(incident, task->tid) || filter_keeps_suspect(disclosure->filter, task);
}

static void add_party(struct disclosure *disclosure, const struct incident *incident,
		      const struct suspect *task)
{
	if (may_name(disclosure, incident, task))
		hashmap_add(&disclosure->parties, HASHMAP_KEY(task->tid));
}

static void add_stall(struct disclosure *disclosure, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	const int64_t margin_ns = MAX(stall_length_ns(stall) / 4, LEAST_MARGIN_NS);
	const bool has_end =
		stall->end_ns >= 0 && stall->end_ns < NEVER_NS - margin_ns && stall->ongoing <= 0;

	*MEMORY_PUSH(disclosure->windows, disclosure->window_count, disclosure->window_capacity) =
		(struct time_range){ stall->start_ns - margin_ns,
				     has_end ? stall->end_ns + margin_ns : NEVER_NS };
	hashmap_add(&disclosure->parties, HASHMAP_KEY(stall->tid));
	add_party(disclosure, incident, &incident->verdict.culprit);
	for (size_t i = 0; i < incident->link_count; i++)
		add_party(disclosure, incident, &incident->links[i].holder.culprit);
	for (size_t i = 0; i < incident->share_count; i++)
		add_party(disclosure, incident, &incident->shares[i].holder.culprit);
	for (size_t i = 0; i < incident->suspect_count; i++)
		add_party(disclosure, incident, &incident->suspects[i]);
}

/* A stall that has not ended may yet become long enough for --longer-than. */
static bool may_pass(const struct filter *filter, const struct session *session,
		     const struct incident *incident)
{
	struct filter any_length;

	if (incident->stall.ongoing <= 0 || !filter->has_length)
		return filter_keeps_incident(filter, session, incident);
	any_length = *filter;
	any_length.has_length = false;
	return filter_keeps_incident(&any_length, session, incident);
}

static bool is_party(const struct disclosure *disclosure, int tid)
{
	return tid > 0 && hashmap_find(&disclosure->parties, HASHMAP_KEY(tid)) != HASHMAP_ABSENT;
}

/* A heartbeat is the late thread of its CPU's stalls, which do not have its tid. */
static bool is_heartbeat(const char *name)
{
	return text_starts_with(text_of(name), HEARTBEAT_NAME);
}

bool disclosure_begin_lane(struct disclosure *disclosure, const struct session *session,
			   const struct lane *lane, int stall)
{
	if (!disclosure->filter || filter_is_empty(disclosure->filter))
		return true;
	enter_session(disclosure, session);
	hashmap_free(&disclosure->parties);
	disclosure->window_count = 0;
	disclosure->has_hidden_stalls = false;
	for (size_t i = 0; i < session->incident_count; i++) {
		if (stall >= 0 && stall != (int)i)
			continue;
		if (may_pass(disclosure->filter, session, &session->incidents[i]))
			add_stall(disclosure, &session->incidents[i]);
		else
			disclosure->has_hidden_stalls = true;
	}
	if (disclosure->has_hidden_stalls && !disclosure->window_count)
		return false;
	if (lane->kind == LANE_CPU)
		return filter_keeps_cpu(disclosure->filter, lane->cpu);
	if (lane->kind == LANE_PATH || is_party(disclosure, lane->tid) || is_heartbeat(lane->name))
		return true;
	return disclosure_hides_tasks(disclosure) ?
		       passes(disclosure, lane->pid, lane->tid, lane->name) :
		       !disclosure->has_hidden_stalls;
}

static bool is_near_a_stall(const struct disclosure *disclosure, const struct span *span)
{
	for (size_t i = 0; i < disclosure->window_count; i++)
		if (span->start_ns < disclosure->windows[i].until_ns &&
		    span_end_ns(span) > disclosure->windows[i].from_ns)
			return true;
	return false;
}

static bool has_task_name(const struct lane *lane, const struct span *span)
{
	if (lane->kind == LANE_THREAD || !span->tid)
		return false;
	return span->kind == SPAN_TASK || (span->kind >= SPAN_WAITING && span->kind != SPAN_TIMER);
}

bool disclosure_edit_span(const struct disclosure *disclosure, const struct lane *lane,
			  struct span *span)
{
	const struct sampled_thread *sampled;

	if (disclosure->has_hidden_stalls && !is_near_a_stall(disclosure, span))
		return false;
	if (!disclosure_hides_tasks(disclosure) || !has_task_name(lane, span) ||
	    is_party(disclosure, span->tid) || is_heartbeat(span->name))
		return true;
	sampled = find_sampled(disclosure, span->tid);

	/* A span has no pid. That of a main thread is its tid. */
	if (!passes(disclosure, span->tid, span->tid, span->name) &&
	    !(sampled && !strcmp(sampled->name, span->name)))
		text_copy(TEXT(OTHER_TASK), span->name, sizeof(span->name));
	return true;
}

static void forget(char **string)
{
	free(*string);
	*string = NULL;
}

bool disclosure_edit_thread(struct disclosure *disclosure, const struct session *session,
			    struct thread *thread)
{
	struct sampled_thread *sampled;
	bool has_samples;

	if (!disclosure_hides_tasks(disclosure))
		return true;
	enter_session(disclosure, session);
	sampled = find_sampled(disclosure, thread->tid);
	has_samples = sampled && !sampled->has_ended;
	if (sampled)
		sampled->has_ended = true;
	if (!find_sampled(disclosure, thread->parent_tid))
		forget(&thread->created_by);
	if (passes(disclosure, thread->pid, thread->tid, thread->name))
		return true;

	/* It passed under an earlier name, and then became another program. */
	if (has_samples && strcmp(sampled->name, thread->name) != 0) {
		memcpy(thread->name, sampled->name, sizeof(thread->name));
		forget(&thread->arguments);
	}
	return has_samples;
}

bool disclosure_keeps_exec(const struct disclosure *disclosure, const struct thread_exec *exec)
{
	return !disclosure_hides_tasks(disclosure) ||
	       passes(disclosure, exec->pid, exec->tid, exec->name);
}

/* False if the task keeps its name, or had none. */
static bool remove_name(const struct disclosure *disclosure, const struct incident *incident,
			struct suspect *task)
{
	if ((!task->comm[0] && !task->thread[0]) || may_name(disclosure, incident, task))
		return false;
	text_copy(TEXT(OTHER_TASK), task->comm, sizeof(task->comm));
	task->thread[0] = task->cgroup[0] = task->container[0] = '\0';
	return true;
}

void disclosure_edit_incident(const struct disclosure *disclosure, struct incident *incident)
{
	if (!disclosure_hides_tasks(disclosure))
		return;
	for (size_t i = 0; i < incident->suspect_count; i++)
		remove_name(disclosure, incident, &incident->suspects[i]);
	for (size_t i = 0; i < incident->share_count; i++) {
		struct verdict *holder = &incident->shares[i].holder;

		if (!remove_name(disclosure, incident, &holder->culprit))
			continue;
		forget(&holder->function);
		forget(&holder->caller);
		forget(&holder->file);
		forget(&holder->stack);
		holder->unnamed = (struct unnamed_code){ 0 };
		holder->child[0] = holder->limited_cgroup[0] = '\0';
	}
}

void disclosure_free(struct disclosure *disclosure)
{
	hashmap_free(&disclosure->sampled);
	hashmap_free(&disclosure->parties);
	free(disclosure->windows);
}
