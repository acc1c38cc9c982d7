/*
 * A capture is read back as it was written, and a damaged trace is explained without a fault.
 */
#include "explain/replay.h"

#include "../helpers/unit.h"

static struct buffer lines_of(const struct events *events)
{
	struct buffer lines = { 0 };
	char *bytes;
	size_t length;
	FILE *out = open_memstream(&bytes, &length);

	events_write(events, out);
	fclose(out);
	buffer_append(&lines, (struct text){ bytes, length });
	free(bytes);
	return lines;
}

static void random_trace(struct events *events)
{
	int64_t time_ns = 1;

	for (int left = (int)random_below(20); left; left--) {
		struct trace_event event = { .kind = random_below(TRACE_BOOST + 1) };
		struct known_task task = { .pid = left, .parent = (int)random_below(5) };

		event.time_ns = time_ns += random_below(3);
		event.cpu = (int)random_below(CPUS_MAX);
		event.tid = (int)random_below(4) - 1;
		event.prio = (int16_t)(random_below(141) - 1);
		event.other_tid = (int)random_below(1U << 22);
		event.in_interrupt = random_below(2);
		if (event.kind == TRACE_HANDLER)
			event.address = random_number();
		else if (event.kind != TRACE_SLEEP)
			random_string(event.name, sizeof(event.name));
		*MEMORY_PUSH(events->events, events->count, events->capacity) = event;
		random_string(task.name, sizeof(task.name));
		events_add_task(events, left, &task);
	}
}

static void any_trace_is_read_back_whole(void **state)
{
	(void)state;
	for (int round = 0; round < 500; round++) {
		struct events written = { 0 }, read = { 0 };
		struct buffer first, second;

		random_trace(&written);
		first = lines_of(&written);
		for (struct text rest = buffer_text(&first); rest.length;)
			assert_null(events_read(&read, text_cut(&rest, '\n')));
		second = lines_of(&read);
		assert_text_equal(buffer_text(&first), buffer_text(&second));
		assert_int_equal(read.count, written.count);
		for (size_t i = 0; i < written.count && i < read.count; i++) {
			const struct trace_event *ours = &written.events[i];

			assert_int_equal(read.events[i].kind, ours->kind);
			assert_int_equal(read.events[i].time_ns, ours->time_ns);
			assert_int_equal(read.events[i].tid, ours->tid);
			if (ours->kind == TRACE_SWITCH)
				assert_string_equal(read.events[i].name, ours->name);
			if (ours->kind == TRACE_HANDLER)
				assert_int_equal(read.events[i].address, ours->address);
		}
		events_free(&written);
		events_free(&read);
		buffer_free(&first);
		buffer_free(&second);
	}
}

static void any_machine_is_read_back_whole(void **state)
{
	(void)state;
	for (int round = 0; round < 500; round++) {
		struct suspect thread = { .tid = 7, .nice = (int)random_below(40) - 20 };
		struct cgroup_facts cgroup = { "/", .quota.quota_us = (int)random_below(99999) };
		struct machine written = { 0 }, read = { 0 };
		uint64_t address = random_number();
		struct buffer lines = { 0 };

		random_string(thread.thread, sizeof(thread.thread));
		random_string(cgroup.path + 1, sizeof(cgroup.path) - 1);
		machine_add_thread(&written, &thread);
		machine_add_cgroup(&written, &cgroup);
		*machine_add_function(&written, address) = strdup(cgroup.path);
		machine_write(&written, &lines);
		for (struct text rest = buffer_text(&lines); rest.length;)
			assert_null(machine_read(&read, text_cut(&rest, '\n')));
		assert_string_equal(machine_thread(&read, 7)->thread, thread.thread);
		assert_int_equal(machine_thread(&read, 7)->nice, thread.nice);
		assert_int_equal(machine_cgroup(&read, text_of(cgroup.path))->quota.quota_us,
				 cgroup.quota.quota_us);
		assert_string_equal(machine_function(&read, address), cgroup.path);
		machine_free(&written);
		machine_free(&read);
		buffer_free(&lines);
	}
}

/* As if events had been lost without a word, or belonged to another thread or CPU. */
static void damage(struct events *trace)
{
	for (int left = 1 + (int)random_below(20); left; left--) {
		struct trace_event *event = &trace->events[random_below(trace->count)];
		const struct trace_event other = trace->events[random_below(trace->count)];
		int64_t time_ns = event->time_ns;

		switch (random_below(4)) {
		case 0:
			*event = other;
			event->time_ns = time_ns;
			break;
		case 1:
			event->tid = other.tid;
			break;
		case 2:
			event->cpu = (int)random_below(3);
			break;
		default:
			event->kind = TRACE_HOLE;
		}
	}
}

static void whatever_a_trace_lacks_the_shares_add_up_to_the_stall(void **state)
{
	static const char *const scenes[] = { "two-tasks", "inversion", "inheritance-across",
					      "quota",	   "priority",	"slack" };
	int explained = 0;

	(void)state;
	for (size_t round = 0; round < 120; round++) {
		char *prefix =
			memory_format(CAPTURES "/%s.capture/", scenes[round % COUNT_OF(scenes)]);
		struct explanation explanation = { 0 };
		struct capture capture;
		struct error error;

		assert_int_equal(capture_read(&capture, prefix, &error), 0);
		damage(&capture.trace);
		explain_stalls(&explanation, &capture);
		if (explain_stacks(&explanation))
			assert_int_equal(explain_samples(&explanation, NULL, &error), 0);
		for (size_t i = 0; i < explanation.session.incident_count; i++) {
			const struct incident *incident = &explanation.session.incidents[i];
			int64_t sum_ns = 0;

			for (size_t j = 0; j < incident->share_count; j++)
				sum_ns += incident->shares[j].ns;
			if (incident->share_count)
				assert_int_equal(sum_ns, stall_length_ns(&incident->stall));
			explained += incident->share_count > 0;
		}
		explanation_free(&explanation);
		capture_free(&capture);
		free(prefix);
	}
	assert_in_range(explained, 100, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_trace_is_read_back_whole),
		cmocka_unit_test(any_machine_is_read_back_whole),
		cmocka_unit_test(whatever_a_trace_lacks_the_shares_add_up_to_the_stall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
