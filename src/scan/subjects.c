#include "scan/subjects.h"

#include "sys/priority.h"
#include "trace/task_tree.h"

static bool is_main(const struct subjects *subjects, int tid)
{
	for (const int *pid = subjects->shared.rules.pids; *pid; pid++)
		if (*pid == tid)
			return true;
	return false;
}

static bool is_wanted(const struct subjects *subjects, int tid, bool is_named, bool is_realtime)
{
	const struct thread_rules *rules = &subjects->shared.rules;

	if (rules->pids[0] && !descendants_have(&subjects->family, tid))
		return false;
	if (!rules->by_policy)
		return is_named;
	return is_realtime || (!subjects->has_realtime && is_main(subjects, tid));
}

static bool accepts(void *context, int tid, bool is_named)
{
	const struct subjects *subjects = context;

	return is_wanted(subjects, tid, is_named,
			 descendants_have(&subjects->family, tid) && priority_is_realtime(tid));
}

void subjects_init(struct subjects *subjects)
{
	for (const int *pid = subjects->shared.rules.pids; *pid; pid++)
		descendants_add(&subjects->family, *pid);
	subjects->threads.accepts = accepts;
	subjects->threads.context = subjects;
	subjects_refresh(subjects);
}

struct subject *subjects_find(const struct subjects *subjects, int tid)
{
	uint32_t id = hashmap_find(&subjects->by_tid, HASHMAP_KEY(tid));

	return id == HASHMAP_ABSENT ? NULL :
				      *(struct subject **)hashmap_value(&subjects->by_tid, id);
}

static void set_subject(struct subjects *subjects, int tid, struct subject *subject)
{
	*(struct subject **)hashmap_entry(&subjects->by_tid, HASHMAP_KEY(tid)) = subject;
}

/*
 * The trace names a thread only at a switch or a wake-up, and /proc only while it lives. A poller
 * may have neither, and the trace then lacks its priority too.
 */
static bool is_watched(struct subjects *subjects, const struct thread_interval *interval,
		       const char *name)
{
	bool by_policy = subjects->shared.rules.by_policy;
	bool by_trace = is_wanted(
		subjects, interval->tid,
		!by_policy && task_is_among(interval->tid, name, subjects->threads.patterns),
		interval->prio < PRIO_FIRST_NORMAL);

	if (interval->state == THREAD_RUNNING)
		watched_threads_notice(&subjects->threads, interval->tid, by_trace, interval->cpu,
				       interval->end_ns);
	if (by_trace || (by_policy && interval->prio != PRIO_UNKNOWN && !interval->open))
		return by_trace;
	return watched_threads_has(&subjects->threads, interval->tid, interval->end_ns);
}

void subjects_add_interval(struct subjects *subjects, const struct thread_interval *interval,
			   const char *name)
{
	struct subject *subject = subjects_find(subjects, interval->tid);
	bool is_awake = interval->state > THREAD_UNKNOWN && interval->state != THREAD_ASLEEP;

	if (subject && subject->ended_ns) {
		if (subject_awaits_exit(subject, interval->end_ns) &&
		    (interval->state != THREAD_RUNNING || !is_watched(subjects, interval, name)))
			return;
		set_subject(subjects, interval->tid, NULL);
		subject = NULL;
	}
	if (subject ? interval->state == THREAD_RUNNING : is_awake && !interval->exited) {
		bool watched = is_watched(subjects, interval, name);

		if (subject && !watched)
			subject->ended_ns = interval->end_ns;
		if (!subject && watched) {
			subject = subject_new(&subjects->shared, interval, name);
			set_subject(subjects, interval->tid, subject);
			/* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
			*MEMORY_PUSH(subjects->all, subjects->count, subjects->capacity) = subject;
		}
	}
	if (subject)
		subject_add_interval(subject, interval, name);
}

/* A main thread that was watched only for want of a real-time one. */
static bool is_replaced(const struct subjects *subjects, const struct subject *subject)
{
	return subjects->shared.rules.by_policy && subjects->has_realtime &&
	       !subject_was_realtime(subject);
}

static void advance(struct subjects *subjects, int64_t now_ns, bool is_last)
{
	size_t kept = 0;

	for (size_t i = 0; i < subjects->count; i++)
		subjects->has_realtime |= subject_was_realtime(subjects->all[i]);
	for (size_t i = 0; i < subjects->count; i++) {
		struct subject *subject = subjects->all[i];
		int tid = subject->thread.tid;

		if (!is_last && !is_replaced(subjects, subject) &&
		    (!subject->ended_ns || subject_awaits_exit(subject, now_ns))) {
			if (!subject->ended_ns)
				subject_advance(subject, now_ns);
			subjects->all[kept++] = subject;
			continue;
		}
		if (subjects_find(subjects, tid) == subject)
			set_subject(subjects, tid, NULL);
		if (is_replaced(subjects, subject))
			subject_drop(subject);
		else
			subject_finish(subject, subject->ended_ns ?: now_ns);
	}
	subjects->count = kept;
}

void subjects_advance(struct subjects *subjects, int64_t now_ns)
{
	advance(subjects, now_ns, false);
}

void subjects_finish(struct subjects *subjects, int64_t now_ns)
{
	advance(subjects, now_ns, true);
}

void subjects_refresh(struct subjects *subjects)
{
	hashmap_free(&subjects->by_tid);
	subjects->by_tid = HASHMAP_OF(struct subject *);
	for (size_t i = 0; i < subjects->count; i++)
		set_subject(subjects, subjects->all[i]->thread.tid, subjects->all[i]);
	watched_threads_search(&subjects->threads);
}
