#include "trace/cycles.h"

#include <stdlib.h>

#include "trace/delays.h"

/* The history no longer has the start of a cycle that is older. */
#define OLDEST_EXPLAINED_NS (2 * SECOND_NS)

/* While no usual wait is known, so many marks stay however old they are. */
#define LEAST_MARKS 64
#define MOST_MARKS 32768

/* A thread that has passed a wait, and has not slept in it after this long, is working. */
#define PASSED_NS MILLISECOND_NS

/* The mean piece of work may take so many times as long as the median. */
#define WORK_SPREAD 2

#define WAITS_TO_MOVE 3
#define INTERVALS_AHEAD 3

/* What a mark is to the cycle that is going on. */
enum meaning { INSIDE, USUAL, NOT_YET_KNOWN };

int64_t cycles_deadline_ns(const struct cycles *cycles)
{
	int64_t period_ns = cycles->usual.period.ns;

	if (cycles->deadline_ns)
		return cycles->deadline_ns;
	return period_ns && cycles->now.realtime ? MAX(period_ns, cycles->least_deadline_ns) : 0;
}

static bool is_late(const struct cycles *cycles, int64_t end_ns)
{
	int64_t deadline_ns = cycles_deadline_ns(cycles);

	return deadline_ns && end_ns - cycles->now.start_ns > deadline_ns + cycles->now.excused_ns;
}

static int64_t usual_of(const struct cycles *cycles, const int64_t ring_ns[USUAL_CYCLES])
{
	int64_t times_ns[USUAL_CYCLES];

	memcpy(times_ns, ring_ns, sizeof(times_ns));
	return cycles->met ? median_ns(times_ns, MIN(cycles->met, USUAL_CYCLES)) : -1;
}

static void add_feeding(struct open_cycle *now, struct thread_activity fed, int64_t wait_ns)
{
	now->fed.ran_ns += fed.ran_ns;
	now->fed.sleeps += fed.sleeps;
	now->longest_wait_ns = MAX(now->longest_wait_ns, wait_ns);
}

/*
 * A thread takes work from a queue without a system call for as long as there is some. So a long
 * cycle may be many short ones, if its producers were active enough to have queued them. Each time
 * that a producer runs, beyond once in a period, counts as one piece of work.
 */
static bool may_be_merged(const struct cycles *cycles, const struct open_cycle *now, int64_t end_ns)
{
	int64_t length_ns = end_ns - now->start_ns, period_ns = cycles->usual.period.ns;
	int64_t pieces = now->fed.sleeps - 1 - (period_ns ? length_ns / period_ns : 0);
	int64_t deadline_ns = cycles_deadline_ns(cycles);

	if (cycles->usual.by_timer || cycles->usual.call || now->longest_wait_ns > deadline_ns)
		return false;
	if (!period_ns && now->fed.ran_ns > length_ns / 2)
		return true;
	return pieces > 0 && WORK_SPREAD * usual_of(cycles, cycles->lengths_ns) >=
				     (length_ns - deadline_ns) / pieces;
}

static struct cycle describe(const struct cycles *cycles, int64_t end_ns,
			     enum cycle_outcome outcome)
{
	const struct open_cycle *now = &cycles->now;
	struct cycle cycle = {
		now->start_ns,
		MAX(end_ns, now->reported_ns),
		now->reported_ns && outcome != CYCLE_UNFINISHED ? CYCLE_MISSED : outcome,
		{ cycles->usual.period.ns ?: -1, cycles_deadline_ns(cycles) ?: -1, -1, -1 },
		.cpu = cycles->next < cycles->marks.count ? cycles->marks.all[cycles->next].cpu :
							    cycles->marks.cpu,
		.continued = now->reported_ns,
		.pushed_back = now->is_behind
	};

	if (cycle.outcome == CYCLE_MISSED) {
		cycle.facts.usual_ns = usual_of(cycles, cycles->lengths_ns);
		cycle.facts.usual_asleep_ns = usual_of(cycles, cycles->asleep_ns);
	}
	return cycle;
}

static void end_cycle(struct cycles *cycles, int64_t end_ns, enum cycle_outcome outcome)
{
	const struct cycle cycle = describe(cycles, end_ns, outcome);
	struct open_cycle *now = &cycles->now;

	if (cycle.outcome == CYCLE_MET) {
		cycles->lengths_ns[cycles->met % USUAL_CYCLES] = end_ns - now->start_ns;
		cycles->asleep_ns[cycles->met++ % USUAL_CYCLES] = now->asleep_ns;
	}
	now->is_open = false;
	now->was_missed = cycle.outcome == CYCLE_MISSED;
	now->reported_ns = 0;
	cycles->visit(cycles->context, &cycle);
}

static void adopt(struct cycles *cycles, const struct usual_wait *usual, size_t first_mark)
{
	cycles->usual = *usual;
	cycles->next = first_mark;
	cycles->found_ns = 0;
	cycles->met = 0;
	cycles->now = (struct open_cycle){ 0 };
}

/*
 * A cycle seems long if the thread has gone on to another loop. But a retry or a timed wait for a
 * lock is a loop too, so that is believed only if an absolute timer paces it, or once it has lasted
 * a second, or longer than the old loop had.
 */
static bool has_left_loop(struct cycles *cycles, size_t end_mark, int64_t end_ns)
{
	const struct open_cycle *now = &cycles->now;
	size_t first_mark = now->reported_ns ? cycles->next : now->first_mark;
	struct usual_wait found;

	if (!usual_wait_find(cycles->marks.all + now->first_mark, end_mark - now->first_mark,
			     &found) ||
	    (found.place ? found.place == cycles->usual.place : found.call == cycles->usual.call))
		return false;
	if (!(found.period.ns && found.period.is_absolute) &&
	    end_ns - now->start_ns <= MIN(now->start_ns - cycles->found_ns, ONGOING_NS))
		return false;
	if (now->reported_ns)
		end_cycle(cycles, now->reported_ns, CYCLE_MISSED);
	adopt(cycles, &found, first_mark);
	return true;
}

static bool is_at_place(const struct cycles *cycles, const struct wait_mark *mark)
{
	return mark->kind == MARK_SLEEP && mark->key && mark->key == cycles->usual.place;
}

/*
 * A cycle that is longer than the period is no miss if the period has just grown. A thread that
 * skips the periods that it has missed keeps to the old ones, and sleeps for less than one.
 * Returns the new period, 0 if there is none, or -1 if the next waits must tell.
 */
static int64_t longer_period_ns(const struct cycles *cycles, size_t index)
{
	const struct period *period = &cycles->usual.period;
	int64_t start_ns = cycles->now.start_ns, first_ns = 0;
	int intervals = 0;

	for (; index < cycles->marks.count; index++) {
		const struct wait_mark *mark = &cycles->marks.all[index];
		int64_t interval_ns, asleep_ns, off_ns;

		if (mark->kind == MARK_TIMER)
			return 0;
		if (!is_at_place(cycles, mark))
			continue;
		if (mark_is_open(mark))
			break;
		interval_ns = mark->end_ns - start_ns;
		asleep_ns = mark->end_ns - mark->start_ns;
		off_ns = (interval_ns + period->ns / 2) % period->ns - period->ns / 2;
		first_ns = first_ns ?: interval_ns;
		if (!asleep_ns || llabs(interval_ns - first_ns) > first_ns / 10)
			return 0;
		if (asleep_ns <= period->ns + period->ns / 5 &&
		    (period_matches(period, off_ns, 0) || (mark->by_timer && !period->is_exact)))
			return 0;
		if (++intervals == INTERVALS_AHEAD)
			return interval_ns;
		start_ns = mark->end_ns;
	}
	return -1;
}

/* The thread is back in its usual wait. False if the mark is to be looked at again. */
static bool arrive(struct cycles *cycles, int64_t end_ns, int64_t now_ns, bool is_final)
{
	const struct wait_mark *mark = &cycles->marks.all[cycles->next];
	struct open_cycle whole = cycles->now, *now = &whole;
	int64_t period_ns;

	add_feeding(&whole, mark->fed, mark->held_ns);
	if (is_late(cycles, end_ns) && has_left_loop(cycles, cycles->next, end_ns))
		return true;
	if (is_late(cycles, end_ns) && !cycles->deadline_ns && !now->reported_ns) {
		period_ns = longer_period_ns(cycles, cycles->next);
		if (period_ns < 0 && !is_final && now_ns - now->start_ns < ONGOING_NS)
			return false;
		if (period_ns > 0)
			period_set(&cycles->usual.period, period_ns);
	}
	if (!is_late(cycles, end_ns))
		end_cycle(cycles, end_ns, CYCLE_MET);
	else if (now->has_hole ||
		 cycles->advanced_ns - now->start_ns > OLDEST_EXPLAINED_NS + cycles->deadline_ns)
		end_cycle(cycles, end_ns, CYCLE_UNSEEN);
	else
		end_cycle(cycles, end_ns,
			  may_be_merged(cycles, now, end_ns) ? CYCLE_MERGED : CYCLE_MISSED);
	cycles->now.has_arrived = true;
	return true;
}

/* Without a trace of its calls, the work that a late waker has left cannot be told apart. */
static int64_t piled_up_ns(const struct cycles *cycles, const struct wait_mark *mark)
{
	int64_t period_ns = cycles->usual.period.ns;
	int64_t periods = period_ns ? (mark->end_ns - cycles->now.start_ns) / period_ns : 0;
	int64_t usual_ns;

	if (periods < 2 || cycles->usual.by_timer || cycles->usual.call || !cycles->met ||
	    cycles->now.was_missed)
		return 0;

	/* More arrives while the thread works that off. */
	usual_ns = MIN(usual_of(cycles, cycles->lengths_ns), period_ns - period_ns / 10);
	return (int64_t)((double)(periods * usual_ns) / (1 - (double)usual_ns / (double)period_ns));
}

/* The next cycle begins at the mark's end. */
static void leave(struct cycles *cycles, const struct wait_mark *mark)
{
	const struct open_cycle last = cycles->now;
	struct usual_wait *usual = &cycles->usual;
	bool has_slept = mark->end_ns > mark->start_ns;

	if (has_slept && last.follows_sleep && !last.was_missed && !last.has_hole)
		period_add(&usual->period, mark->end_ns - last.start_ns,
			   mark->by_timer && usual->by_timer);
	cycles->now = (struct open_cycle){
		.is_open = true,
		.first_mark = cycles->next,
		.start_ns = mark->end_ns,
		.due_ns = mark->kind == MARK_TIMER ? mark->due_ns : mark->end_ns,
		.expected_ns = last.due_ns + usual->period.ns,
		.excused_ns = last.start_ns ? piled_up_ns(cycles, mark) : 0,
		.realtime = mark->realtime,
		.follows_sleep = has_slept,
		.is_behind = !has_slept && (last.was_missed || last.is_behind),
	};
	if (mark->kind == MARK_SLEEP && !has_slept && last.due_ns)
		cycles->now.due_ns = MIN(cycles->now.expected_ns, mark->end_ns);
	cycles->found_ns = cycles->found_ns ?: mark->end_ns;
	cycles->first_ns = cycles->first_ns ?: mark->end_ns;
}

static bool has_same_code(uint64_t place, uint64_t other_place)
{
	return place >> 32 == other_place >> 32;
}

/*
 * A loop may wait at two places by turns, and a runtime that compiles it moves its stack. A sleep
 * that ends when the usual one would have is as good as that.
 */
static bool is_on_time(const struct cycles *cycles, const struct wait_mark *sleep)
{
	const struct usual_wait *usual = &cycles->usual;

	return usual->period.ns && sleep->by_timer == usual->by_timer &&
	       has_same_code(sleep->key, usual->place) &&
	       period_matches(&usual->period, sleep->end_ns - cycles->now.due_ns, usual->period.ns);
}

static enum meaning meaning_of_sleep(const struct cycles *cycles, const struct wait_mark *sleep,
				     int64_t now_ns)
{
	const struct usual_wait *usual = &cycles->usual;
	const struct open_cycle *now = &cycles->now;
	int64_t due_ns = now->due_ns + usual->period.ns;

	/* A very busy CPU's trace has no places. That may hide a miss, but makes none up. */
	if (!sleep->key)
		return usual->call ? INSIDE : USUAL;
	if (sleep->key != usual->place && !now->is_open)
		return INSIDE;
	if (sleep->key != usual->place && mark_is_open(sleep))
		return NOT_YET_KNOWN;
	if (sleep->key != usual->place)
		return is_on_time(cycles, sleep) ? USUAL : INSIDE;
	if (!usual->halfway_ns || !now->is_open || now->is_halfway)
		return USUAL;
	if (mark_is_open(sleep))
		return now_ns < due_ns ? NOT_YET_KNOWN : USUAL;
	return sleep->end_ns - sleep->start_ns < usual->halfway_ns &&
			       sleep->end_ns < due_ns - usual->period.ns / 10 ?
		       INSIDE :
		       USUAL;
}

static enum meaning meaning_of(const struct cycles *cycles, const struct wait_mark *mark,
			       int64_t now_ns)
{
	const struct usual_wait *usual = &cycles->usual;
	bool passes;

	if (mark->kind == MARK_SLEEP)
		return meaning_of_sleep(cycles, mark, now_ns);
	if (mark->kind == MARK_CALL)
		passes = mark->key == usual->call;
	else if (mark->kind == MARK_TIMER)
		passes = usual->by_timer && !usual->call &&
			 mark->due_ns >=
				 cycles->now.due_ns + usual->period.ns - usual->period.ns / 10;
	else
		return mark_is_open(mark) ? NOT_YET_KNOWN : INSIDE;
	if (!passes)
		return INSIDE;
	return mark == &cycles->marks.all[cycles->marks.count - 1] &&
			       now_ns - mark->start_ns < PASSED_NS ?
		       NOT_YET_KNOWN :
		       USUAL;
}

/* The sleep in the wait that the mark has entered; or else the mark itself. */
static const struct wait_mark *sleep_of(const struct cycles *cycles, const struct wait_mark *mark)
{
	const struct wait_mark *next = mark + 1;
	uint64_t place = cycles->usual.place;

	if (mark->kind == MARK_SLEEP || next == cycles->marks.all + cycles->marks.count)
		return mark;

	/* A call with a timeout sets its timer before it sleeps. */
	if (mark->kind == MARK_CALL && next->kind == MARK_TIMER &&
	    next + 1 < cycles->marks.all + cycles->marks.count)
		next++;
	if (mark->kind == MARK_CALL && is_at_place(cycles, next))
		return next;
	if (next->kind != MARK_SLEEP || next->start_ns - mark->start_ns >= CALL_TO_SLEEP_NS)
		return mark;
	if (mark->kind == MARK_TIMER)
		return next->end_ns == next->start_ns ? next : mark;
	return !next->key || !place || has_same_code(next->key, place) ? next : mark;
}

static void follow_place(struct cycles *cycles, const struct wait_mark *sleep)
{
	struct usual_wait *usual = &cycles->usual;

	if (sleep->kind != MARK_SLEEP || !sleep->key)
		return;
	cycles->new_place_waits = sleep->key == cycles->new_place ? cycles->new_place_waits + 1 : 1;
	cycles->new_place = sleep->key;
	if (cycles->new_place_waits >= WAITS_TO_MOVE)
		usual->place = sleep->key;
	if (sleep->key == usual->place && sleep > cycles->marks.all && mark_follows_call(sleep))
		usual->call = sleep[-1].key;
}

static void take_inside(struct cycles *cycles, const struct wait_mark *mark)
{
	struct open_cycle *now = &cycles->now;

	/* The signal that stops a thread also wakes it, before its cycle was due. */
	if (mark->kind == MARK_STOP && mark == &cycles->marks.all[now->first_mark] &&
	    cycles->usual.by_timer && !now->reported_ns)
		now->start_ns = MAX(now->start_ns, MIN(now->expected_ns, mark->end_ns));
	add_feeding(now, mark->fed, MAX(mark->held_ns, mark->end_ns - mark->start_ns));
	now->has_hole |= mark->kind == MARK_HOLE;
	now->is_halfway |= is_at_place(cycles, mark);
	now->asleep_ns += mark->kind == MARK_HOLE ? 0 : mark->end_ns - mark->start_ns;
}

/* Takes marks for as long as their meaning is known. False if the thread's last cycle has ended. */
static bool take_marks(struct cycles *cycles, int64_t now_ns, bool is_final)
{
	while (cycles->next < cycles->marks.count) {
		const struct wait_mark *mark = &cycles->marks.all[cycles->next];
		enum meaning meaning =
			cycles->now.has_arrived ? USUAL : meaning_of(cycles, mark, now_ns);

		if (meaning == NOT_YET_KNOWN)
			return true;
		if (meaning == INSIDE && mark_is_open(mark))
			return true;
		if (meaning == INSIDE) {
			take_inside(cycles, mark);
			cycles->next++;
		} else if (cycles->now.is_open) {
			if (!arrive(cycles, mark->start_ns, now_ns, is_final))
				return false;
		} else if (mark_is_open(mark = sleep_of(cycles, mark))) {
			return false;
		} else {
			cycles->next = (size_t)(mark - cycles->marks.all) + 1;
			follow_place(cycles, mark);
			leave(cycles, mark);
		}
	}
	return true;
}

static bool goes_on_merged(struct cycles *cycles, int64_t now_ns)
{
	struct wait_marks *marks = &cycles->marks;
	struct open_cycle so_far = cycles->now;

	wait_marks_follow_producers(marks, now_ns);
	add_feeding(&so_far, marks->fed, marks->held_ns);
	if (cycles->next < marks->count) {
		const struct wait_mark *sleep = &marks->all[cycles->next];

		add_feeding(&so_far, sleep->fed, MAX(sleep->held_ns, now_ns - sleep->start_ns));
	}
	return may_be_merged(cycles, &so_far, now_ns);
}

/* What cannot be judged is given up a second at a time. */
static void begin_again(struct cycles *cycles, int64_t now_ns, enum cycle_outcome outcome)
{
	struct open_cycle *now = &cycles->now;

	end_cycle(cycles, now_ns, outcome);
	now->is_open = true;
	now->has_hole = outcome == CYCLE_UNSEEN;
	now->start_ns = now_ns;
	now->first_mark = cycles->next;
	now->fed = cycles->marks.fed = (struct thread_activity){ 0 };
}

/* Returns whether the thread has gone on to another loop. */
static bool look_at_long_cycle(struct cycles *cycles, int64_t now_ns)
{
	struct open_cycle *now = &cycles->now;
	const struct wait_mark *last = &cycles->marks.all[cycles->marks.count - 1];
	struct cycle so_far;
	bool has_hole;

	if (cycles->searched != cycles->marks.count &&
	    has_left_loop(cycles, cycles->marks.count, now_ns))
		return true;
	cycles->searched = cycles->marks.count;
	if (now->reported_ns || now_ns - now->start_ns <= ONGOING_NS || !is_late(cycles, now_ns))
		return false;
	has_hole = now->has_hole || (cycles->marks.count && last->kind == MARK_HOLE);
	if (has_hole || goes_on_merged(cycles, now_ns)) {
		begin_again(cycles, now_ns, has_hole ? CYCLE_UNSEEN : CYCLE_MERGED);
		return false;
	}
	so_far = describe(cycles, now_ns, CYCLE_MISSED);
	so_far.ongoing = true;
	now->reported_ns = now_ns;
	cycles->visit(cycles->context, &so_far);
	return false;
}

static void drop_marks(struct cycles *cycles, int64_t now_ns)
{
	const struct wait_marks *marks = &cycles->marks;
	struct open_cycle *now = &cycles->now;
	size_t count = marks->count > MOST_MARKS ? marks->count - MOST_MARKS : 0;

	if (cycles_have_wait(cycles))
		count = MIN(MAX(count, now->is_open ? now->first_mark : cycles->next),
			    cycles->next);
	while (!cycles_have_wait(cycles) && count + LEAST_MARKS < marks->count &&
	       marks->all[count].start_ns < now_ns - OLDEST_EXPLAINED_NS)
		count++;
	wait_marks_drop(&cycles->marks, count);
	cycles->next -= MIN(count, cycles->next);
	cycles->searched -= MIN(count, cycles->searched);
	now->first_mark -= MIN(count, now->first_mark);
}

static void take_all(struct cycles *cycles, int64_t now_ns, bool is_final)
{
	struct usual_wait found;

	if (!cycles_have_wait(cycles) && cycles->searched != cycles->marks.count &&
	    usual_wait_find(cycles->marks.all, cycles->marks.count, &found))
		adopt(cycles, &found, 0);
	if (!cycles_have_wait(cycles)) {
		cycles->searched = cycles->marks.count;
		return;
	}
	while (take_marks(cycles, now_ns, is_final) && cycles->now.is_open &&
	       look_at_long_cycle(cycles, now_ns))
		;
}

void cycles_advance(struct cycles *cycles, int64_t now_ns)
{
	take_all(cycles, now_ns, false);
	drop_marks(cycles, now_ns);
	cycles->advanced_ns = now_ns;
}

void cycles_finish(struct cycles *cycles, int64_t now_ns)
{
	take_all(cycles, now_ns, true);
	if (cycles->now.is_open)
		end_cycle(cycles, now_ns, CYCLE_UNFINISHED);
}

void cycles_free(struct cycles *cycles)
{
	wait_marks_free(&cycles->marks);
}
