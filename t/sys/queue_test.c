/*
 * The bounded queue, alone and between two threads.
 */
#include "sys/queue.h"
#include "sys/thread.h"

#include "../helpers/unit.h"

#define ITEMS 200000

static void a_full_queue_refuses_the_newest_and_keeps_the_rest(void **state)
{
	int next_in = 0, next_out = 0, item;
	struct queue queue;

	(void)state;
	queue_init(&queue, 7, sizeof(int));
	for (int round = 0; round < 10000; round++) {
		int length = next_in - next_out;

		assert_int_equal(queue_room(&queue), 7 - length);
		assert_null(queue_at(&queue, next_in));
		if (random_below(2)) {
			assert_int_equal(queue_push(&queue, &next_in), length < 7);
			next_in += length < 7;
		} else if (length) {
			assert_int_equal(*(int *)queue_at(&queue, next_in - 1), next_in - 1);
			assert_true(queue_pop(&queue, &item));
			assert_null(queue_at(&queue, next_out));
			assert_int_equal(item, next_out++);
		} else {
			assert_false(queue_pop(&queue, &item));
		}
	}
	queue_free(&queue);
}

static void *push_all(void *queue)
{
	for (int64_t i = 0; i < ITEMS; i++)
		while (!queue_push(queue, (int64_t[]){ i, -i }))
			sched_yield();
	return NULL;
}

static void items_pass_between_threads_whole_and_in_order(void **state)
{
	struct queue queue;
	pthread_t thread;
	int64_t item[2];

	(void)state;
	queue_init(&queue, 1000, sizeof(item));
	assert_int_equal(
		thread_start(&thread, &(struct thread_plan){ .run = push_all, .context = &queue }),
		0);
	for (int64_t i = 0; i < ITEMS; i++) {
		while (!queue_pop(&queue, item))
			sched_yield();
		assert_true(item[0] == i && item[1] == -i);
	}
	pthread_join(thread, NULL);
	queue_free(&queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_queue_refuses_the_newest_and_keeps_the_rest),
		cmocka_unit_test(items_pass_between_threads_whole_and_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
