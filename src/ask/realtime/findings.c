#include "ask/realtime/findings.h"

#include <stdlib.h>

#include "profile/frame.h"
#include "tally/ranking.h"
#include "trace/cpu_holder.h"
#include "trace/task_tree.h"
#include "trace/wait_reason.h"

#define UNWOUND_AT_A_PLACE 2000
#define MOST_LEAD 16

struct named_stack {
	enum wait_kind lock; /* what a call of futex in it is for */
	bool unlocks;
	bool is_ignored;
};

/* Start-up and priority inheritance give some switches another, so most of the latest decide. */
struct prio_vote {
	int16_t prio;
	int64_t lead;
};

static void count_prios(struct findings *findings)
{
	const struct thread_events *events = findings->events;

	findings->prios = HASHMAP_OF(struct prio_vote);
	for (const struct thread_event *event = events->all; event < events->all + events->count;
	     event++) {
		struct prio_vote *vote;

		if (event->kind != EVENT_SLEEP && event->kind != EVENT_PREEMPTION)
			continue;
		vote = hashmap_entry(&findings->prios, HASHMAP_KEY(event->tid));
		vote->prio = (int16_t)(vote->lead ? vote->prio : event->prio);
		vote->lead = MIN(vote->lead + (vote->prio == event->prio ? 1 : -1), MOST_LEAD);
	}
}

static int16_t prio_of(void *state, int tid)
{
	struct findings *findings = state;
	const uint32_t id = hashmap_find(&findings->prios, HASHMAP_KEY(tid));
	const struct seen_thread *seen;

	if (id != HASHMAP_ABSENT)
		return ((const struct prio_vote *)hashmap_value(&findings->prios, id))->prio;
	surroundings_look_up(findings->surroundings, tid);
	seen = surroundings_thread(findings->surroundings, tid);
	return (int16_t)(seen ? suspect_prio(&seen->task) : PRIO_UNKNOWN);
}

static void describe_thread(struct findings *findings, struct thread_findings *thread)
{
	struct suspect *task = &thread->loop.figures.thread;
	const int16_t prio = prio_of(findings, task->tid);
	const struct seen_thread *seen = surroundings_thread(findings->surroundings, task->tid);
	const struct seen_process *process =
		surroundings_process(findings->surroundings, task->pid);

	if (seen && suspect_prio(&seen->task) == prio)
		task->policy = seen->task.policy;
	if (seen && !task->thread[0])
		memcpy(task->thread, seen->task.thread, sizeof(task->thread));
	task->priority = prio >= 0 && prio < PRIO_FIRST_NORMAL ? PRIO_FIRST_NORMAL - 1 - prio : 0;
	if (process && process->is_foreign)
		thread->unjudged = "its program is of another word size than poor-perf";
	else if (!thread->loop.figures.has_wait)
		thread->unjudged = "it has no usual wait, or too few cycles";
}

static void add_threads(struct findings *findings, struct loop_clocks clocks, int only_tid)
{
	const struct thread_event *event = findings->events->all,
				  *end = event + findings->events->count;
	const char *const *names = findings->surroundings->names;

	for (const struct thread_event *first = event; first < end; first = event) {
		struct thread_findings thread = { 0 };
		bool has_run = false;

		for (; event < end && event->tid == first->tid; event++)
			has_run |= event->kind != EVENT_WAKING;
		if (!has_run ||
		    (only_tid ? first->tid != only_tid :
				!names && prio_of(findings, first->tid) >= PRIO_FIRST_NORMAL))
			continue;
		loop_find(&thread.loop, first, (size_t)(event - first), clocks);
		describe_thread(findings, &thread);
		if (!names || task_is_among(first->tid, thread.loop.figures.thread.thread, names))
			*MEMORY_PUSH(findings->threads, findings->count, findings->capacity) =
				thread;
		else
			free(thread.loop.steps);
	}
}

/* A place that is new gets its stack even past the limit. */
static void want_stacks(struct findings *findings, const struct occurrences *occurrences)
{
	struct hashmap counts = HASHMAP_OF(size_t);

	for (size_t i = 0; i < occurrences->count; i++) {
		struct occurrence *occurrence = &occurrences->all[i];
		const struct thread_event *event =
			occurrence->step ? occurrence->step->stack : NULL;
		struct occurrence **first;
		size_t *count;

		if (!event)
			continue;
		count = hashmap_entry(&counts, HASHMAP_KEY(event->place));
		if ((*count)++ &&
		    (*count > UNWOUND_AT_A_PLACE || findings->wanted.count >= MOST_UNWOUND))
			continue;
		first = hashmap_entry(&findings->wanted, HASHMAP_KEY(event->time_ns));
		*first = *first ?: occurrence;
	}
	hashmap_free(&counts);
}

void findings_begin(struct findings *findings, struct loop_clocks clocks, int main_tid)
{
	const struct hazard_context context = { findings->surroundings, prio_of, findings };

	findings->wanted = HASHMAP_OF(struct occurrence *);
	findings->stacks = HASHMAP_OF(struct named_stack);
	findings->by_event = findings->by_place = HASHMAP_OF(uint32_t);
	count_prios(findings);
	add_threads(findings, clocks, 0);
	if (!findings->count && !findings->surroundings->names)
		add_threads(findings, clocks, main_tid);
	for (size_t i = 0; i < findings->count; i++) {
		struct thread_findings *thread = &findings->threads[i];

		if (!thread->unjudged)
			hazards_find(&thread->loop, &context, &thread->occurrences);
		want_stacks(findings, &thread->occurrences);
	}
}

static bool is_ignored(const struct findings *findings, struct text name)
{
	for (const char *const *pattern = findings->ignored; pattern && *pattern; pattern++)
		if (text_matches(name, *pattern))
			return true;
	return false;
}

static bool is_runtime(const struct frame *frame)
{
	const struct text file = text_basename(frame->path);

	return !frame_is_own_code(frame) || text_starts_with(file, "libstdc++") ||
	       text_starts_with(file, "libc++") || text_starts_with(file, "libm.so");
}

static uint32_t name_stack(struct findings *findings, const struct sample *sample)
{
	struct named_stack named = { .lock = wait_reason_of_futex(sample) };
	struct buffer key = { 0 }, stack = { 0 }, label = { 0 };
	uint32_t id;

	for (const struct frame *frame = sample->frames + sample->depth;
	     frame-- > sample->frames;) {
		const struct text name = frame_name_or_label(frame, &label);

		if (frame->kind != FRAME_USER || frame->address == UINT64_MAX)
			continue;
		buffer_printf(&stack, "%s%.*s", stack.length ? STACK_ARROW : "",
			      TEXT_ARGS(name.length ? name : TEXT("[unknown]")));
		if (frame->path.length && !is_runtime(frame)) {
			key.length = 0;
			buffer_append(&key, name);
		}
		named.unlocks |= text_contains(name, "mutex_unlock") ||
				 text_contains(name, "lll_lock_wake") ||
				 text_contains(name, "rwlock_unlock");
		named.is_ignored |= name.length && is_ignored(findings, name);
	}
	buffer_append_byte(&key, '\0');
	buffer_append(&key, buffer_text(&stack));
	id = hashmap_add(&findings->stacks, buffer_text(&key));
	*(struct named_stack *)hashmap_value(&findings->stacks, id) = named;
	buffer_free(&key);
	buffer_free(&stack);
	buffer_free(&label);
	return id;
}

static struct occurrence settle(struct occurrence occurrence, const struct named_stack *named)
{
	if (occurrence.doubt == LOCK_OR_WAIT && named->lock != WAIT_FUTEX) {
		occurrence.kind = HAZARD_LOCK;
		occurrence.what = named->lock == WAIT_MUTEX ?
					  "waits for a mutex without priority inheritance" :
					  "waits for a read-write lock, which lends no priority";
	} else if (occurrence.doubt == LOCK_OR_NONE && named->unlocks) {
		occurrence.kind = HAZARD_LOCK;
		occurrence.what = "shares a lock without priority inheritance";
		occurrence.ns = -1;
	}
	return occurrence;
}

const struct occurrence *findings_add_stack(struct findings *findings, const struct sample *sample)
{
	const uint32_t at = hashmap_find(&findings->wanted, HASHMAP_KEY(sample->time_ns));
	struct occurrence *occurrence;
	uint32_t id;

	if (at == HASHMAP_ABSENT)
		return NULL;
	occurrence = *(struct occurrence **)hashmap_value(&findings->wanted, at);
	if (occurrence->step->stack->tid != sample->tid)
		return NULL;
	id = name_stack(findings, sample);
	*(uint32_t *)hashmap_entry(&findings->by_event, HASHMAP_KEY(sample->time_ns)) = id;
	*(uint32_t *)hashmap_entry(&findings->by_place,
				   HASHMAP_KEY(occurrence->step->stack->place)) = id;
	*occurrence = settle(*occurrence, hashmap_value(&findings->stacks, id));
	return occurrence->kind == HAZARD_NONE ? NULL : occurrence;
}

static uint32_t stack_of(const struct findings *findings, const struct occurrence *occurrence)
{
	const struct thread_event *event = occurrence->step ? occurrence->step->stack : NULL;
	const struct hashmap *map = &findings->by_event;
	uint32_t at;

	/* The latest stack before a preemption is of some other place. */
	if (!event || occurrence->kind == HAZARD_PREEMPTED)
		return HASHMAP_ABSENT;
	at = hashmap_find(map, HASHMAP_KEY(event->time_ns));
	if (at == HASHMAP_ABSENT)
		at = hashmap_find(map = &findings->by_place, HASHMAP_KEY(event->place));
	return at == HASHMAP_ABSENT ? at : *(const uint32_t *)hashmap_value(map, at);
}

static void name_other(struct findings *findings, const struct thread_findings *thread,
		       const struct occurrence *occurrence, struct hazard *hazard)
{
	const int16_t prio = prio_of(findings, occurrence->other);
	const struct seen_thread *seen =
		surroundings_thread(findings->surroundings, occurrence->other);

	hazard->other = occurrence->other;
	hazard->other_ranks_lower =
		prio != PRIO_UNKNOWN && thread->loop.prio < MIN(prio, PRIO_FIRST_NORMAL);
	text_copy(text_of(occurrence->kind == HAZARD_PREEMPTED ?
				  occurrence->step->event->other_name :
			  seen ? seen->task.thread :
				 NULL),
		  hazard->other_name, sizeof(hazard->other_name));
}

static void add_occurrence(struct findings *findings, const struct thread_findings *thread,
			   struct occurrence occurrence, struct hashmap *hazards)
{
	const uint32_t id = stack_of(findings, &occurrence);
	const struct named_stack *named =
		id == HASHMAP_ABSENT ? NULL : hashmap_value(&findings->stacks, id);
	const char *function = named ? hashmap_key(&findings->stacks, id).bytes : "";
	const int64_t cycle = occurrence.step ? occurrence.step->cycle : 0;
	struct buffer key = { 0 };
	struct hazard *hazard;
	bool ignored;

	occurrence = named ? settle(occurrence, named) : occurrence;
	if (occurrence.kind == HAZARD_NONE)
		return;
	ignored = (named && named->is_ignored) ||
		  is_ignored(findings, text_of(hazard_words[occurrence.kind].name));
	buffer_printf(&key, "%d %d %s %s", ignored, occurrence.kind, function,
		      occurrence.kind == HAZARD_PREEMPTED ? occurrence.step->event->other_name :
		      occurrence.kind == HAZARD_LOCK	  ? "" :
							    occurrence.what);
	hazard = hashmap_entry(hazards, buffer_text(&key));
	buffer_free(&key);
	if (!hazard->times++ || occurrence.ns > hazard->longest_ns) {
		hazard->kind = occurrence.kind;
		hazard->what = occurrence.what;
		hazard->call = occurrence.call;
		hazard->function = *function ? function : NULL;
		hazard->stack = named ? function + strlen(function) + 1 : NULL;
		hazard->longest_ns = occurrence.ns;
		hazard->signal =
			occurrence.kind == HAZARD_SIGNAL ? occurrence.step->event->number : 0;
		hazard->is_ignored = ignored;
	}
	if (occurrence.other > 0 && (!hazard->other || occurrence.ns >= hazard->longest_ns))
		name_other(findings, thread, &occurrence, hazard);
	hazard->total_ns += MAX(occurrence.ns, 0);
	hazard->cycles += cycle != hazard->last_cycle;
	hazard->last_cycle = cycle;
}

static int worst_first(const struct hashmap *hazards, uint32_t left, uint32_t right)
{
	const struct hazard *a = hashmap_value(hazards, left), *b = hashmap_value(hazards, right);

	return (a->kind > HAZARD_LOWER_WAKER) - (b->kind > HAZARD_LOWER_WAKER)		 ?:
		       (a->longest_ns < b->longest_ns) - (a->longest_ns > b->longest_ns) ?:
		       (int)a->kind - (int)b->kind;
}

void findings_finish(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct thread_findings *thread = &findings->threads[i];
		struct hashmap hazards = HASHMAP_OF(struct hazard);
		uint32_t *ids;

		for (size_t j = 0; j < thread->occurrences.count; j++)
			add_occurrence(findings, thread, thread->occurrences.all[j], &hazards);
		ids = ranking_sort(&hazards, worst_first, NULL);
		thread->hazards = memory_alloc(hazards.count + 1, sizeof(*thread->hazards));
		for (; thread->hazard_count < hazards.count; thread->hazard_count++)
			thread->hazards[thread->hazard_count] = *(struct hazard *)hashmap_value(
				&hazards, ids[thread->hazard_count]);
		free(ids);
		hashmap_free(&hazards);
	}
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->threads[i].loop.steps);
		free(findings->threads[i].occurrences.all);
		free(findings->threads[i].hazards);
	}
	free(findings->threads);
	hashmap_free(&findings->prios);
	hashmap_free(&findings->wanted);
	hashmap_free(&findings->stacks);
	hashmap_free(&findings->by_event);
	hashmap_free(&findings->by_place);
}
