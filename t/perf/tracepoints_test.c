/*
 * Tracepoints' payloads, in the layouts of 64-bit and 32-bit kernels.
 */
#include "perf/data/tracepoints.h"
#include "sys/buffer.h"

#include "../helpers/unit.h"

#define FIELD(declaration, offset, size)                                                           \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, id, fields)                                                                   \
	"name: " name "\nID: " #id                                                                 \
	"\nformat:\n" FIELD("int common_pid", 4, 4) "\n" fields "\nprint fmt: \"\"\n"

/* clang-format off */
static const char formats[] =
	"\0\0name: cut off"
	FORMAT("sched_switch", 1, FIELD("char prev_comm[16]", 8, 16) FIELD("int prev_prio", 28, 4)
	       FIELD("long prev_state", 32, 8) FIELD("pid_t next_pid", 56, 4) FIELD("int next_prio", 60, 4))
	FORMAT("sched_switch", 2, FIELD("char prev_comm[16]", 8, 16) FIELD("int prev_prio", 28, 4)
	       FIELD("long prev_state", 32, 4) FIELD("pid_t next_pid", 52, 4) FIELD("int next_prio", 56, 4))
	FORMAT("irq_handler_entry", 3, FIELD("int irq", 8, 4) FIELD("__data_loc char[] name", 12, 4))
	FORMAT("local_timer_exit", 4, FIELD("int vector", 8, 4))
	FORMAT("softirq_entry", 5, FIELD("unsigned int vec", 8, 4))
	FORMAT("hrtimer_start", 6, FIELD("s64 expires", 8, 8) FIELD("s64 softexpires", 16, 8)
	       FIELD("void * hrtimer", 24, 4) FIELD("void * function", 28, 4))
	FORMAT("mm_shrink_slab_entry", 7, FIELD("int nid", 8, 4));
/* clang-format on */

static bool decode(const int32_t *words, size_t bytes, struct trace_event *event)
{
	struct tracepoints tracepoints = { 0 };
	char *exact = memcpy(memory_alloc(bytes ?: 1, 1), words, bytes);
	bool known;

	*event = (struct trace_event){ 0 };
	tracepoints_learn(&tracepoints, BYTES_OF(formats));
	known = tracepoints_decode(&tracepoints, (struct text){ exact, bytes }, event);
	tracepoints_free(&tracepoints);
	free(exact);
	return known;
}

static void a_switch_is_read_in_either_layout_whatever_the_name_holds(void **state)
{
	int32_t wide[16] = { 1, 77, [7] = 49, 0x100, [14] = 88, 120 };
	int32_t narrow[16] = { 2, 77, [7] = -1, 1, [13] = 88, 120 };
	struct trace_event event;

	(void)state;
	memcpy(&wide[2], "==> prev_pid=\n1", 16);
	assert_true(decode(wide, sizeof(wide), &event));
	assert_string_equal(event.name, "==> prev_pid=\n1");
	assert_true(event.kind == TRACE_SWITCH && event.tid == 77 && event.prio == 49 &&
		    event.preempted);
	assert_true(event.other_tid == 88 && event.other_prio == 120);
	assert_true(decode(narrow, sizeof(narrow), &event));
	assert_true(event.prio == -1 && !event.preempted && event.other_tid == 88);
}

static void interrupts_have_their_names(void **state)
{
	int32_t irq[8] = { 3, 0, 34, 10 << 16 | 16 };
	struct trace_event event;

	(void)state;
	memcpy(&irq[4], "eth0-rx-0", 10);
	assert_true(decode(irq, sizeof(irq), &event));
	assert_string_equal(event.name, "34 (eth0-rx-0)");
	assert_true(decode((int32_t[]){ 4, 0, 236 }, 12, &event));
	assert_true(event.kind == TRACE_LEAVE && !event.soft);
	assert_string_equal(event.name, "local_timer");
	assert_true(decode((int32_t[]){ 5, 0, 3 }, 12, &event));
	assert_true(event.kind == TRACE_ENTER && event.soft);
	assert_string_equal(event.name, "NET_RX");
	assert_false(decode((int32_t[]){ 7, 0, 0 }, 12, &event));
}

static void a_timer_has_its_time_and_its_slack(void **state)
{
	struct trace_event event;

	(void)state;
	assert_true(decode((int32_t[]){ 6, 0, 501, 0, 500, 0, 77, 9 }, 32, &event));
	assert_int_equal(event.due_ns, 500);
	assert_int_equal(event.slack_ns, 1);
	assert_int_equal(event.timer, 77);
}

static void any_payload_gives_a_terminated_name_or_nothing(void **state)
{
	(void)state;
	for (int round = 0; round < 5000; round++) {
		int32_t words[16] = { (int32_t)random_below(9) };
		size_t bytes = random_below(sizeof(words) + 1);
		struct trace_event event;

		for (size_t i = 1; i < COUNT_OF(words); i++)
			words[i] = (int32_t)random_number();
		if (decode(words, bytes, &event))
			assert_in_range(words[0], 1, 6);
		assert_non_null(memchr(event.name, '\0', sizeof(event.name)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_switch_is_read_in_either_layout_whatever_the_name_holds),
		cmocka_unit_test(interrupts_have_their_names),
		cmocka_unit_test(a_timer_has_its_time_and_its_slack),
		cmocka_unit_test(any_payload_gives_a_terminated_name_or_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
