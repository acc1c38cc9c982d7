/*
 * The critical path, by example and on seeded random threads with any wakers at all.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "offcpu/critical_path.h"

#include <cmocka.h>

#define ROUNDS 2000
#define THREADS 6

static void add_wait(struct critical_path *path, int tid, int64_t from_ns, int64_t to_ns,
		     struct waker waker)
{
	const struct sample wait = { .time_ns = from_ns,
				     .tid = tid,
				     .weight = to_ns - from_ns,
				     .state = SAMPLE_BLOCKED,
				     .waker = waker.tid ? &waker : NULL };

	critical_path_add_wait(path, &wait, TEXT("wait"), tid);
}

static void end_thread(struct critical_path *path, int tid, int parent, int64_t from_ns,
		       int64_t to_ns, int64_t ran_ns, const char *function)
{
	critical_path_add_running(path, &(struct sample){ .tid = tid, .weight = ran_ns },
				  text_of(function));
	critical_path_end_thread(path, &(struct thread){ tid, tid, parent, parent,
							 .start_ns = from_ns, .end_ns = to_ns });
}

static int64_t time_in(const struct critical_path *path, const char *function)
{
	int64_t ns = 0;

	for (size_t id = 0; id < path->places.count; id++)
		if (text_ends_with(hashmap_key(&path->places, id), function))
			ns += (int64_t)ranking_totals(&path->places, id)->weight;
	return ns;
}

/* The main thread works until 100, and then wakes and joins a thread that has idled since 10. */
static void an_idle_thread_that_is_joined_holds_up_only_the_join(void **state)
{
	struct critical_path path = { 0 };
	int64_t delays_ns[3] = { 0 };

	(void)state;
	add_wait(&path, 2, 10, 102, (struct waker){ 100, 1 });
	end_thread(&path, 2, 1, 5, 110, 13, "pool");
	add_wait(&path, 1, 101, 112, (struct waker){ 112, 2 });
	end_thread(&path, 1, -1, 0, 120, 109, "work");
	critical_path_find(&path, 1, 0, 120);
	critical_path_find_delays(&path, 1, delays_ns);
	assert_int_equal(time_in(&path, "work"), 108);
	assert_int_equal(time_in(&path, "pool"), 8);
	assert_int_equal(time_in(&path, "[woken]"), 2);
	assert_int_equal(time_in(&path, "[exit]"), 2);
	assert_int_equal(path.lane.count, 4);
	assert_true(path.lane.spans[1].tid == 2 && path.lane.spans[1].kind == SPAN_WAITING &&
		    path.lane.spans[1].woken_ns == 100 && path.lane.spans[1].waker_tid == 1);
	assert_true(path.lane.spans[3].start_ns == 112 && path.lane.spans[3].waker_tid == 2);
	assert_int_equal(delays_ns[1], 11);
	assert_int_equal(delays_ns[2], 1);
	critical_path_free(&path);
}

static void the_path_is_as_long_as_the_run_whoever_wakes_whom(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct critical_path path = { 0 };
		unsigned seed = round;
		int64_t end_ns = 0;

		for (int tid = 1; tid <= THREADS; tid++) {
			int64_t start_ns = tid > 1 ? rand_r(&seed) % 20 : 0, now_ns = start_ns,
				ran_ns = 1;

			for (int count = rand_r(&seed) % 8; count--;) {
				int64_t run_ns = rand_r(&seed) % 3, wait_ns = 1 + rand_r(&seed) % 9;

				ran_ns += run_ns;
				now_ns += run_ns + wait_ns;
				add_wait(&path, tid, now_ns - wait_ns, now_ns,
					 (struct waker){ now_ns - rand_r(&seed) % 2,
							 rand_r(&seed) % (THREADS + 2) });
			}
			end_thread(&path, tid, rand_r(&seed) % THREADS, start_ns, now_ns + 1,
				   ran_ns, "work");
			end_ns = now_ns + 1 > end_ns ? now_ns + 1 : end_ns;
		}
		critical_path_find(&path, 1, 0, end_ns);
		assert_int_equal(time_in(&path, ""), end_ns);
		for (size_t i = path.lane.count; i--;) {
			assert_int_equal(span_end_ns(&path.lane.spans[i]), end_ns);
			end_ns = path.lane.spans[i].start_ns;
		}
		assert_true(end_ns <= 0);
		critical_path_free(&path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_idle_thread_that_is_joined_holds_up_only_the_join),
		cmocka_unit_test(the_path_is_as_long_as_the_run_whoever_wakes_whom),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
