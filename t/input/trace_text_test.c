/*
 * Seeded random schedules, written in each spelling and read back; and then damaged at random.
 */
#include "../helpers/unit.h"

#include "../helpers/imported.h"

#define ROUNDS 60
#define THREADS 5
#define SWITCHES 40

enum spelling { KERNEL, TRACE_CMD, PERF, PERF_PLUGIN, SPELLINGS };

static const char *const names[THREADS + 1] = { "swapper/0", "a b",	    "x ==> y:1 [2]",
						"pid=7",     "kworker/0:1", "n prev_prio=3" };

static void write_head(struct buffer *out, enum spelling spelling, int tid, int64_t us,
		       const char *event)
{
	if (spelling >= PERF)
		buffer_printf(out, "%16s %5d [000] %5d.%06d: sched:%s: ", names[tid], tid,
			      (int)(us / 1000000), (int)(us % 1000000), event);
	else
		buffer_printf(out, "%16s-%-5d [000] %s %5d.%06d: %s: ", names[tid], tid,
			      spelling == KERNEL ? "d..2." : "", (int)(us / 1000000),
			      (int)(us % 1000000), event);
}

/* Each thread is woken, waits, runs and sleeps. Returns the sum of the waits. */
static int64_t write_schedule(struct buffer *out, enum spelling spelling)
{
	const bool is_short = spelling == TRACE_CMD || spelling == PERF_PLUGIN;
	int64_t us = 1000000, waited_us = 0;

	for (int turn = 0, tid = 1; turn < SWITCHES; turn++) {
		int next = 1 + (tid + (int)random_below(THREADS - 1)) % THREADS;
		int wait_us = 1 + (int)random_below(5000);

		write_head(out, spelling, tid, us += 1 + random_below(900), "sched_wakeup");
		buffer_printf(out,
			      is_short ? "%s:%d [120] CPU:000\n" :
					 "comm=%s pid=%d prio=120 target_cpu=000\n",
			      names[next], next);
		write_head(out, spelling, tid, us += wait_us, "sched_switch");
		buffer_printf(out,
			      is_short ? "%s:%d [120] S ==> %s:%d [120]\n" :
					 "prev_comm=%s prev_pid=%d prev_prio=120 prev_state=S ==> "
					 "next_comm=%s next_pid=%d next_prio=120\n",
			      names[tid], tid, names[next], next);
		waited_us += wait_us;
		tid = next;
	}
	return waited_us * 1000;
}

static void every_wait_is_found_in_every_spelling(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct buffer text = { 0 };
		const int64_t waited_ns = write_schedule(&text, round % SPELLINGS);
		const struct imported_sums sums =
			import_text(buffer_text(&text), round % SPELLINGS >= PERF);

		assert_int_equal(sums.stalls, SWITCHES);
		assert_int_equal(sums.length_ns, waited_ns);
		assert_int_equal(sums.shares_ns, waited_ns);
		buffer_free(&text);
	}
}

static void shares_add_up_whatever_is_damaged(void **state)
{
	static const char bytes[] = "0123456789:=[] \n.-R";

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct buffer text = { 0 };
		struct imported_sums sums;

		write_schedule(&text, round % SPELLINGS);
		for (int i = 0; i < 30; i++)
			text.bytes[random_below((unsigned)text.length)] =
				bytes[random_below(sizeof(bytes) - 1)];
		sums = import_text(buffer_text(&text), round % SPELLINGS >= PERF);
		assert_int_equal(sums.shares_ns, sums.length_ns);
		buffer_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_wait_is_found_in_every_spelling),
		cmocka_unit_test(shares_add_up_whatever_is_damaged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
