/*
 * Thread times against a simulated scheduler: exact totals when every record arrives, and whole
 * lifetimes even when many do not.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "offcpu/thread_time.h"
#include "sys/clock.h"

#define SEEDS 200
#define STEPS 2000
#define THREADS 40
#define STATES 3
#define BEGIN_NS SECOND_NS

struct simulated {
	bool alive;
	enum sample_state state;
	int64_t true_ns[STATES];
	int64_t row_ns[STATES];
	int64_t unreported_ns;
};

struct world {
	struct simulated threads[THREADS + 1];
	int count;
	int64_t now_ns;
	unsigned seed;
	int lost_percent;
	struct thread_time thread_time;
};

static int pick(struct world *world, int choices)
{
	return rand_r(&world->seed) % choices;
}

static int on_row(void *state, const struct sample *row, struct error *error)
{
	struct world *world = state;

	(void)error;
	assert_true(text_is(row->event, WALL_CLOCK_EVENT) && row->weight && row->depth);
	assert_in_range(row->time_ns, BEGIN_NS, world->now_ns - (int64_t)row->weight);
	world->threads[row->tid].row_ns[row->state] += (int64_t)row->weight;
	world->threads[row->tid].unreported_ns += (int64_t)row->weight;
	return 0;
}

static int on_message(void *state, const struct message_form *form, const void *object,
		      struct error *error)
{
	const struct thread *thread = object;
	struct world *world = state;

	(void)error;
	assert_ptr_equal(form, &thread_form);
	assert_int_equal(world->threads[thread->tid].unreported_ns,
			 thread->end_ns - thread->start_ns);
	assert_int_equal(thread->running_ns + thread->preempted_ns + thread->blocked_ns,
			 thread->end_ns - thread->start_ns);
	world->threads[thread->tid].unreported_ns = 0;
	return 0;
}

static void record_task(struct world *world, enum task_event_kind kind, int tid, int parent)
{
	const struct task_event event = { kind, world->now_ns, 0, 1, tid, 1, parent, TEXT("") };
	const struct sink sink = thread_time_sink(&world->thread_time);
	struct error error;

	if (pick(world, 100) >= world->lost_percent)
		assert_int_equal(sink.task(sink.state, &event, &error), 0);
}

static void record_sample(struct world *world, const char *event, int tid)
{
	const struct frame frame = { .name = TEXT("f"), .address = 1 };
	const struct sample sample = { .time_ns = world->now_ns,
				       .pid = 1,
				       .tid = tid,
				       .event = text_of(event),
				       .frames = &frame,
				       .depth = 1 };
	const struct sink sink = thread_time_sink(&world->thread_time);
	struct error error;

	if (pick(world, 100) >= world->lost_percent)
		assert_int_equal(sink.sample(sink.state, &sample, &error), 0);
}

static void act(struct world *world, int tid)
{
	struct simulated *thread = &world->threads[tid];
	int choice = pick(world, 100);

	if (thread->state != SAMPLE_RUNNING) {
		thread->state = SAMPLE_RUNNING;
		record_task(world, TASK_SWITCH_IN, tid, 0);
	} else if (choice < 40) {
		thread->state = choice % 2 ? SAMPLE_BLOCKED : SAMPLE_PREEMPTED;
		record_sample(world, WAITS_SWITCH_EVENT, tid);
		record_task(world, choice % 2 ? TASK_SWITCH_BLOCKED : TASK_SWITCH_PREEMPTED, tid,
			    0);
	} else if (choice < 45 && world->count < THREADS) {
		world->threads[++world->count] = (struct simulated){ true, SAMPLE_PREEMPTED };
		record_task(world, TASK_FORK, world->count, tid);
	} else if (choice == 45 && tid > 1) {
		thread->alive = false;
		record_task(world, TASK_EXIT, tid, 0);
	} else {
		record_sample(world, RUNNING_EVENT, tid);
	}
}

static void simulate(struct world *world)
{
	const struct thread_time_output output = { on_row, on_message, world };
	const struct existing_thread first = { .pid = 1, .tid = 1 };
	const int64_t step_ns = 1 + pick(world, (int)MILLISECOND_NS);
	const struct thread_time_rules rules = { .begin_ns = BEGIN_NS,
						 .end_ns = BEGIN_NS + STEPS * step_ns,
						 .period_ns = MILLISECOND_NS,
						 .min_wait_ns = step_ns * pick(world, 30),
						 .user_only = pick(world, 2) };
	struct error error;

	world->threads[1] = (struct simulated){ true, SAMPLE_BLOCKED };
	world->count = 1;
	thread_time_init(&world->thread_time, NULL, &rules, &output);
	thread_time_add_existing(&world->thread_time, &first);
	for (world->now_ns = BEGIN_NS; world->now_ns < rules.end_ns;) {
		int tid = 1 + pick(world, world->count);

		world->now_ns += step_ns;
		for (struct simulated *each = world->threads; each <= &world->threads[THREADS];
		     each++)
			each->true_ns[each->state] += each->alive ? step_ns : 0;
		if (world->threads[tid].alive)
			act(world, tid);
	}
	assert_int_equal(thread_time_finish(&world->thread_time, &error), 0);
	thread_time_free(&world->thread_time);
	for (int tid = 1; tid <= world->count; tid++)
		assert_int_equal(world->threads[tid].unreported_ns, 0);
}

static void each_state_gets_its_exact_time(void **unused)
{
	(void)unused;
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct world world = { .seed = seed };

		simulate(&world);
		for (int tid = 1; tid <= world.count; tid++)
			assert_memory_equal(world.threads[tid].row_ns, world.threads[tid].true_ns,
					    sizeof(world.threads[tid].true_ns));
	}
}

static void rows_fill_each_lifetime_though_records_are_lost(void **unused)
{
	(void)unused;
	for (unsigned seed = 0; seed < SEEDS; seed++)
		simulate(&(struct world){ .seed = seed, .lost_percent = 1 + (int)seed % 60 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_state_gets_its_exact_time),
		cmocka_unit_test(rows_fill_each_lifetime_though_records_are_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
