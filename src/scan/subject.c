#include "scan/subject.h"

#include <stdlib.h>

#include "supervisor/detect/snapshot.h"
#include "sys/processes.h"
#include "ui/log.h"
#include "words/cycles.h"
#include "words/tasks.h"

/* A thread that has no cycle by then is taken to have none. */
#define START_UP_NS SECOND_NS

/* The history still has a delay that was held back for this long. */
#define LONGEST_HOLD_NS (1500 * MILLISECOND_NS)

#define SHORTEST_REALTIME_NS (20 * MILLISECOND_NS)

#define MOST_TIMES_SAID 4
#define LINES_IN_A_BURST 64
#define LINE_INTERVAL_NS (10 * SECOND_NS)

static bool has_cycles_on(const struct subject *subject)
{
	return subject->shared->rules.deadline_ns != NO_CYCLES;
}

static struct cycle_row *row_of(struct subject *subject)
{
	subject->row =
		subject->row ?:
			cycle_rows_take(&subject->shared->rows, &subject->thread, subject->seen_ns);
	return subject->row;
}

/* Its explanation waits a while for its end. */
static void say_ongoing(const struct subject *subject, const struct delay *cycle)
{
	struct buffer words = { 0 };

	task_thread_open(&subject->thread, &words);
	log_warning("%s) has been in one cycle for %s, and still is", buffer_string(&words),
		    clock_duration(cycle->late_ns).string);
	buffer_free(&words);
}

static bool is_withdrawn(const struct subject *subject, const struct cycle *cycle)
{
	return cycle->continued && cycle->outcome == CYCLE_UNFINISHED && subject->has_exited;
}

static void report_cycle(struct subject *subject, const struct cycle *cycle)
{
	const struct delay miss = { subject->thread.tid,
				    cycle->cpu,
				    cycle->start_ns,
				    cycle->end_ns,
				    cycle->end_ns - cycle->start_ns,
				    .ongoing = cycle->ongoing,
				    .continued = cycle->continued,
				    .withdrawn = is_withdrawn(subject, cycle) };
	size_t kept = 0;

	subject->last_miss =
		(struct time_range){ cycle->start_ns, cycle->ongoing ? NEVER_NS : cycle->end_ns };
	for (size_t i = 0; i < subject->held_count; i++)
		if (subject->held[i].end_ns <= cycle->start_ns ||
		    subject->held[i].start_ns >= cycle->end_ns)
			subject->held[kept++] = subject->held[i];
	subject->held_count = kept;
	if (cycle->ongoing)
		say_ongoing(subject, &miss);
	subject->misses++;
	subject->shared->report(subject->shared->context, &subject->thread, &miss, &cycle->facts);
}

static void take_cycle(void *context, const struct cycle *cycle)
{
	struct subject *subject = context;
	const struct subject_context *shared = subject->shared;

	if (cycle->start_ns < subject->judged_ns)
		return;
	if (cycle->end_ns > shared->counted_ns && row_of(subject)) {
		cycle_row_add(subject->row, cycle);
		if (is_withdrawn(subject, cycle))
			cycle_row_withdraw_miss(subject->row);
	}
	if (cycle->outcome == CYCLE_MISSED || cycle->continued)
		report_cycle(subject, cycle);
	else if (cycle->outcome == CYCLE_UNSEEN || cycle->outcome == CYCLE_MERGED)
		time_range_add(
			&shared->unseen[cycle->outcome == CYCLE_UNSEEN ? BLIND_LOST : BLIND_QUEUE],
			(struct time_range){ cycle->start_ns, cycle->end_ns });
}

/* A command's first thread was made before it was let run. */
static int64_t birth_ns(const struct subject *subject)
{
	struct process process;

	if (subject->shared->rules.is_command || !process_read(subject->thread.tid, &process))
		return subject->seen_ns;
	return MIN(subject->seen_ns,
		   clock_now_ns() - (clock_wall_ns() - clock_boot_wall_ns() - process.start_ns));
}

/* The thread may have ended since it was traced. */
static void describe(struct subject *subject, const struct thread_interval *first)
{
	struct suspect *thread = &subject->thread;
	struct process process;

	*thread = (struct suspect){ .pid = first->tid, .tid = first->tid };
	if (process_read(first->tid, &process))
		snapshot_look_up(thread, 1);
	if (thread->tid && thread->policy)
		return;
	*thread = (struct suspect){ -1, first->tid,
				    .policy = first->prio < 0 ? POLICY_DEADLINE : POLICY_UNKNOWN };
}

struct subject *subject_new(struct subject_context *shared, const struct thread_interval *first,
			    const char *name)
{
	struct subject *subject = memory_alloc(1, sizeof(*subject));

	*subject = (struct subject){
		shared, .seen_ns = first->start_ns ?: first->end_ns,
		.cycles = { shared->rules.deadline_ns, shared->rules.least_deadline_ns, take_cycle,
			    .context = subject, .marks.states = shared->states }
	};
	describe(subject, first);
	if (!subject->thread.thread[0])
		text_copy(text_of(name), subject->thread.thread, sizeof(subject->thread.thread));
	if (shared->rules.warm_up_ns)
		subject->judged_ns = birth_ns(subject) + shared->rules.warm_up_ns;
	return subject;
}

void subject_add_event(struct subject *subject, const struct trace_event *event)
{
	struct process process;

	if (event->pid > 0 && !subject->has_process) {
		subject->thread.pid = event->pid;
		subject->has_process = true;
		if (process_read(event->pid, &process))
			text_copy(text_of(process.name), subject->thread.comm,
				  sizeof(subject->thread.comm));
	}
	if (event->kind == TRACE_SWITCH && event->exits) {
		/* A thread that has given up its real-time policy exits without a stack. */
		subject->has_exited = event->has_stack ? !event->killed : subject->ended_ns != 0;
		subject->is_dead = true;
		subject->ended_ns = subject->ended_ns ?: event->time_ns;
	}
	if (!has_cycles_on(subject) || subject->ended_ns)
		return;
	wait_marks_add_event(&subject->cycles.marks, event);
	if (event->kind == TRACE_SWITCH && cpus_has(subject->shared->minimal, event->cpu))
		subject->shed_ns = subject->shed_ns ?: event->time_ns;
}

/* A thread becomes real-time after it has been made, and may give that up before it ends. */
static void note_priority(struct subject *subject, int prio)
{
	struct suspect *thread = &subject->thread;
	int priority = prio < 0 ? 0 : PRIO_FIRST_NORMAL - 1 - prio;
	int policy;

	if (prio >= PRIO_FIRST_NORMAL ||
	    (prio < 0 ? thread->policy == POLICY_DEADLINE : thread->priority == priority))
		return;
	policy = sched_getscheduler(thread->tid) & ~SCHED_RESET_ON_FORK;
	thread->priority = priority;
	thread->policy = prio < 0	      ? POLICY_DEADLINE :
			 policy == SCHED_FIFO ? POLICY_FIFO :
			 policy == SCHED_RR   ? POLICY_RR :
						POLICY_UNKNOWN;
}

void subject_add_interval(struct subject *subject, const struct thread_interval *interval,
			  const char *name)
{
	memcpy(subject->name, name, sizeof(subject->name));
	note_priority(subject, interval->prio);
	if (interval->prio < PRIO_FIRST_NORMAL)
		time_range_add(&subject->realtime,
			       (struct time_range){ interval->end_ns, interval->end_ns });
	if (has_cycles_on(subject))
		wait_marks_add_interval(&subject->cycles.marks, interval);
}

bool subject_was_realtime(const struct subject *subject)
{
	return subject->realtime.until_ns - subject->realtime.from_ns >= SHORTEST_REALTIME_NS;
}

bool subject_awaits_exit(const struct subject *subject, int64_t now_ns)
{
	return !subject->is_dead && subject->last_miss.until_ns == NEVER_NS &&
	       now_ns < subject->ended_ns + ONGOING_NS;
}

void subject_add_delay(struct subject *subject, const struct delay *delay)
{
	if (delay->doubtful && delay->place && delay->place == subject->cycles.usual.place)
		return;
	if (delay->start_ns >= subject->judged_ns &&
	    (delay->end_ns <= subject->last_miss.from_ns ||
	     delay->start_ns >= subject->last_miss.until_ns))
		*MEMORY_PUSH(subject->held, subject->held_count, subject->held_capacity) = *delay;
}

static bool has_start_up(const struct subject *subject)
{
	return subject->shared->rules.pids[0] && has_cycles_on(subject);
}

static bool must_hold(const struct subject *subject, const struct delay *delay, int64_t now_ns)
{
	const struct cycles *cycles = &subject->cycles;

	if (!cycles_have_wait(cycles))
		return has_start_up(subject) && now_ns < subject->seen_ns + START_UP_NS;
	return cycles->now.is_open && cycles_deadline_ns(cycles) &&
	       delay->end_ns > cycles->now.start_ns && now_ns < delay->start_ns + LONGEST_HOLD_NS;
}

static void release_delays(struct subject *subject, int64_t now_ns)
{
	size_t kept = 0;

	for (const struct delay *delay = subject->held; delay < subject->held + subject->held_count;
	     delay++) {
		if (must_hold(subject, delay, now_ns)) {
			subject->held[kept++] = *delay;
		} else if (!has_start_up(subject) || delay->ongoing || delay->continued ||
			   delay->end_ns > subject->cycles.first_ns) {
			subject->misses++;
			subject->shared->report(subject->shared->context, &subject->thread, delay,
						NULL);
		}
	}
	subject->held_count = kept;
}

static bool is_about(int64_t ns, int64_t other_ns)
{
	return llabs(ns - other_ns) <= llabs(other_ns) / 5;
}

static void say_learnt(struct subject *subject, int64_t now_ns)
{
	const struct cycles *cycles = &subject->cycles;
	const struct cycle_figures *said = &subject->said;
	struct subject_context *shared = subject->shared;
	struct cycle_figures learnt = { subject->thread, .has_wait = cycles_have_wait(cycles),
					.period_ns = cycles->usual.period.ns ?: -1,
					.deadline_ns = cycles_deadline_ns(cycles) ?: -1 };
	struct buffer words = { 0 };

	if (subject->times_said == MOST_TIMES_SAID ||
	    (learnt.period_ns < 0 && now_ns < subject->seen_ns + START_UP_NS) ||
	    shared->log_ns > now_ns + LINES_IN_A_BURST * LINE_INTERVAL_NS ||
	    (subject->times_said && learnt.has_wait == said->has_wait &&
	     is_about(learnt.deadline_ns, said->deadline_ns) &&
	     (shared->rules.deadline_ns || is_about(learnt.period_ns, said->period_ns))))
		return;
	subject->said = learnt;
	subject->times_said++;
	shared->log_ns = MAX(shared->log_ns, now_ns) + LINE_INTERVAL_NS;
	cycles_words_learnt(&learnt, shared->threshold_ns, &words);
	log_info("%s", buffer_string(&words));
	buffer_free(&words);
}

static void update(struct subject *subject, int64_t now_ns)
{
	const struct cycles *cycles = &subject->cycles;
	const struct subject_context *shared = subject->shared;

	if (subject->name[0])
		memcpy(subject->thread.thread, subject->name, sizeof(subject->name));
	if (subject->thread.tid == subject->thread.pid)
		memcpy(subject->thread.comm, subject->thread.thread, sizeof(subject->thread.comm));
	if (subject->shed_ns && !cycles->usual.call && cycles_deadline_ns(cycles))
		time_range_add(&shared->unseen[BLIND_SHED],
			       (struct time_range){ subject->shed_ns, now_ns });
	subject->shed_ns = 0;
	if (subject->row)
		cycle_row_update(subject->row, cycles, &subject->thread, now_ns);
}

void subject_advance(struct subject *subject, int64_t now_ns)
{
	cycles_advance(&subject->cycles, now_ns);
	release_delays(subject, now_ns);
	if (now_ns >= subject->seen_ns + START_UP_NS)
		row_of(subject);
	update(subject, now_ns);
	if (has_cycles_on(subject))
		say_learnt(subject, now_ns);
}

static void free_subject(struct subject *subject, bool keeps_row)
{
	if (subject->row)
		cycle_rows_leave(&subject->shared->rows, subject->row, keeps_row);
	cycles_free(&subject->cycles);
	free(subject->held);
	free(subject);
}

void subject_finish(struct subject *subject, int64_t now_ns)
{
	const struct thread_rules *rules = &subject->shared->rules;

	cycles_finish(&subject->cycles, now_ns);
	release_delays(subject, NEVER_NS);
	if (rules->pids[0] && (!rules->by_policy || subject->thread.tid == rules->pids[0] ||
			       subject_was_realtime(subject)))
		row_of(subject);
	update(subject, now_ns);
	free_subject(subject, true);
}

void subject_drop(struct subject *subject)
{
	free_subject(subject, subject->misses);
}
