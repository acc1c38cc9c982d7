/*
 * Seeded properties of the profile writer and of every reader.
 */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "../helpers/feed.h"
#include "perf/script/tasks.h"
#include "profile/event.h"

#define ROUNDS 300
#define SAMPLES 20
#define DEPTH 5
#define TEXT_BYTES 48

static unsigned seed;

static unsigned below(unsigned limit)
{
	return (unsigned)rand_r(&seed) % limit;
}

/* Of any magnitude. */
static uint64_t any_number(void)
{
	return ((uint64_t)below(1U << 31) << 33 | (uint64_t)below(1U << 31) << 2 | below(4)) >>
	       below(64);
}

/* Any bytes, with a leaning towards those that mean something. */
static struct text any_text(struct hashmap *store, const char *start)
{
	static const char *const pieces[] = { ";",	    "|",    "@",    "+",  "\\",
					      "\\x41",	    "\\x",  "-",    "??", "<no maps>",
					      "\n",	    "\r",   " ",    "# ", "$ ",
					      " (inlined)", "+0x1", "word", "\t" };
	struct buffer text = { 0 };
	uint32_t id;

	buffer_append(&text, text_of(start));
	for (unsigned count = below(4) ? below(3) : below(12); count && text.length < TEXT_BYTES;
	     count--) {
		if (below(3))
			buffer_append(&text, text_of(pieces[below(COUNT_OF(pieces))]));
		else
			buffer_append_byte(&text, (char)below(256));
	}
	id = hashmap_add(store, buffer_text(&text));
	buffer_free(&text);
	return hashmap_key(store, id);
}

struct expected {
	struct sample samples[SAMPLES];
	struct frame frames[SAMPLES][DEPTH];
	struct hashmap store;
	unsigned columns;
	size_t seen;
};

static void make_sample(struct expected *expected, size_t index)
{
	struct sample *sample = &expected->samples[index];
	struct frame *frames = expected->frames[index];
	struct hashmap *store = &expected->store;

	*sample = (struct sample){ .time_ns = (int64_t)(any_number() >> 1) - 1,
				   .cpu = (int)below(300) - 1,
				   .pid = 1 + (int)below(INT32_MAX),
				   .tid = (int)below(9) - 1,
				   .comm = any_text(store, ""),
				   .thread = any_text(store, ""),
				   .event = any_text(store, ""),
				   .detail = any_text(store, ""),
				   .weight = any_number(),
				   .state = below(3),
				   .frames = frames,
				   .has_stack = below(4) };
	sample->depth = sample->has_stack ? 1 + below(DEPTH) : 1;
	for (size_t i = 0; i < sample->depth; i++)
		frames[i] = (struct frame){ .path = i && below(2) ?
							    frames[i - 1].path :
							    any_text(store, below(4) ? "/" : ""),
					    .name = any_text(store, ""),
					    .address = any_number(),
					    .inlined = sample->has_stack && !below(4) };

	/* Rows that repeat take another way through the reader. */
	if (index && !below(3)) {
		sample->comm = sample[-1].comm;
		frames[0] = sample[-1].frames[0];
		frames[0].inlined = false;
	}
}

#define assert_text_equal(a, b)                                                                    \
	do {                                                                                       \
		assert_int_equal((a).length, (b).length);                                          \
		assert_true(text_equal(a, b));                                                     \
	} while (0)

static void compare_frames(const struct frame *got, const struct frame *wanted, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		assert_text_equal(got[i].path, wanted[i].path);
		assert_text_equal(got[i].name, wanted[i].name);
		assert_int_equal(got[i].address, wanted[i].address);
	}
}

static int compare_sample(void *state, const struct sample *got, struct error *error)
{
	struct expected *expected = state;
	const struct sample *wanted = &expected->samples[expected->seen++];

	(void)error;
	assert_int_equal(got->time_ns, wanted->time_ns);
	assert_int_equal(got->cpu, wanted->cpu);
	assert_int_equal(got->pid, wanted->pid);
	assert_text_equal(got->comm, wanted->comm);
	compare_frames(got->frames, wanted->frames, 1);
	if (!expected->columns)
		return 0;
	assert_int_equal(got->tid, wanted->tid);
	assert_int_equal(got->weight, wanted->weight);
	assert_int_equal(got->state, wanted->state);
	assert_text_equal(got->thread, wanted->thread);
	assert_text_equal(got->event, wanted->event);
	assert_text_equal(got->detail, wanted->detail);
	assert_int_equal(got->has_stack, wanted->has_stack);
	assert_int_equal(got->depth, wanted->depth);
	compare_frames(got->frames, wanted->frames, wanted->depth);
	for (size_t i = 0; i < wanted->depth; i++)
		assert_int_equal(got->frames[i].inlined, wanted->frames[i].inlined);
	return 0;
}

static void assert_read_back(enum feed_kind kind, struct feed feed, struct expected *expected,
			     struct postprocess *postprocess)
{
	const struct sink sink = { .sample = compare_sample, .state = expected };

	assert_int_equal(feed_into(kind, feed, &sink, postprocess), 0);
	assert_int_equal(expected->seen, SAMPLES);
	assert_int_equal(postprocess->rejected, 0);
}

static void any_bytes_in_any_field_are_read_back_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct expected expected = { .columns = round % 2 ? ALL_COLUMNS : 0 };
		struct postprocess postprocess = { 0 };
		FILE *out = open_memstream(&postprocess.rows, &postprocess.length);
		struct error error;

		seed = round;
		writer_init(&postprocess.writer, out, expected.columns);
		for (size_t i = 0; i < SAMPLES; i++) {
			make_sample(&expected, i);
			assert_int_equal(
				writer_add(&postprocess.writer, &expected.samples[i], &error), 0);
		}
		assert_int_equal(writer_finish(&postprocess.writer, &error), 0);
		fclose(out);
		assert_read_back(FEED_PROFILE,
				 (struct feed){ postprocess_rows(&postprocess), round, round },
				 &expected, &postprocess);
		hashmap_free(&expected.store);
		free(postprocess.rows);
	}
}

/* Prints a sample as perf does, and makes it what is expected back. */
static void print_as_perf(struct expected *expected, size_t index, struct buffer *out)
{
	static const char *const threads[] = {
		"dd", "a b",	  "12 34",	   "x [1]",	      "a: b:", "1/2",
		"#1", "(sd-pam)", "1 1.000000: x", "fifteen-letters", "a\nb",  "ab\nc\nd"
	};
	static const char *const names[] = {
		"",	    "add",     "f(int (*)(char))", "a (b)::operator()",
		"p.(*T).M", "L/a;::b", "js (/a.js:1)"
	};
	static const char *const paths[] = { "",       "/a",	"/a b/c (1)/d", "/a (deleted)",
					     "[vdso]", "/odd)", "/odd(" };
	static const char *const events[] = { "cycles:u", "sched:sched_switch", "cpu/event=0x3c/" };
	struct sample *sample = &expected->samples[index];
	struct frame *frames = expected->frames[index];

	make_sample(expected, index);
	sample->time_ns = (int64_t)(any_number() >> 2);
	sample->cpu = (int)below(300);
	sample->tid = sample->pid;
	sample->weight >>= 2;
	sample->state = SAMPLE_RUNNING;
	/* A name can hold a newline only once it is clear that heads have times. */
	sample->comm = sample->thread = text_of(threads[index ? below(COUNT_OF(threads)) : 0]);
	sample->event = text_of(events[below(COUNT_OF(events))]);
	sample->detail = text_of(below(2) ? "" : "a=1 b=(c) 12 ==> d: ff");
	buffer_printf(out, "%*s %5d/%-5d [%03d] %5" PRId64 ".%09" PRId64 ": %10" PRIu64 " %s: %s%s",
		      sample->has_stack ? 0 : 16, sample->thread.bytes, sample->pid, sample->tid,
		      sample->cpu, sample->time_ns / SECOND_NS, sample->time_ns % SECOND_NS,
		      sample->weight, sample->event.bytes, sample->detail.bytes,
		      sample->has_stack ? "\n" : "");
	for (size_t i = 0; i < sample->depth; i++) {
		frames[i] = (struct frame){ .name = text_of(names[below(COUNT_OF(names))]),
					    .path = text_of(paths[below(COUNT_OF(paths))]),
					    .address = any_number() };
		buffer_printf(out, "%c%16" PRIx64 " %s%s (%s)\n", sample->has_stack ? '\t' : ' ',
			      frames[i].address,
			      frames[i].name.length ? frames[i].name.bytes : "[unknown]",
			      frames[i].name.length && below(2) ? "+0x1f" : "",
			      frames[i].path.length ? frames[i].path.bytes : "[unknown]");
	}
	buffer_printf(out, "%s", sample->has_stack ? "\n" : "");
}

static void what_perf_prints_is_read_back_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct expected expected = { .columns = ALL_COLUMNS };
		struct buffer text = { 0 };
		struct postprocess postprocess;

		seed = round;
		for (size_t i = 0; i < SAMPLES; i++)
			print_as_perf(&expected, i, &text);
		assert_read_back(FEED_SCRIPT, (struct feed){ buffer_text(&text), round, round },
				 &expected, &postprocess);
		hashmap_free(&expected.store);
		buffer_free(&text);
	}
}

static void damaged_text_gives_the_same_result_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		enum feed_kind kind = round % 3;
		struct expected expected = { 0 };
		struct postprocess rows, whole, chunked;
		struct buffer text = { 0 };

		seed = round;
		for (size_t i = 0; i < SAMPLES; i++) {
			if (kind == FEED_FOLDED)
				buffer_printf(&text, "p;f%u;g_[k] %u\n", below(9), below(99));
			else
				print_as_perf(&expected, i, &text);
		}
		rows = feed_digest(FEED_SCRIPT, (struct feed){ .rest = buffer_text(&text) });
		if (kind == FEED_PROFILE) {
			text.length = 0;
			buffer_append(&text, postprocess_rows(&rows));
		}
		for (int i = 0; i < 5; i++)
			text.bytes[100 + below((unsigned)text.length - 100)] =
				(char)(below(2) ? '\n' : below(256));
		text.length -= below(40);
		whole = feed_digest(kind, (struct feed){ .rest = buffer_text(&text) });
		chunked = feed_digest(kind, (struct feed){ buffer_text(&text), 1 + round, round });
		assert_true(whole.writer.rows > 0);
		assert_true(postprocess_equal(&whole, &chunked));
		free(rows.rows);
		free(whole.rows);
		free(chunked.rows);
		hashmap_free(&expected.store);
		buffer_free(&text);
	}
}

static uint64_t offset_in(struct tasks *tasks, int pid, uint64_t address)
{
	struct frame frame = { .path = TEXT("/a"), .address = address };
	struct sample sample = { .pid = pid, .tid = pid, .frames = &frame, .depth = 1 };

	tasks_complete(tasks, &sample, &frame, true);
	return frame.address;
}

static void a_mapping_replaces_what_it_covers(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct tasks tasks = { 0 };
		uint64_t model[64];

		seed = round;
		for (size_t address = 0; address < COUNT_OF(model); address++)
			model[address] = address;
		for (int i = 0; i < 12; i++) {
			struct mapping mapping = { below(48), 1 + below(16), 1000 + below(1000) };

			tasks_map(&tasks, 1, mapping, TEXT("/a"));
			for (uint64_t at = 0; at < mapping.length; at++)
				model[mapping.start + at] = mapping.offset + at;
			for (size_t address = 0; address < COUNT_OF(model); address++)
				assert_int_equal(offset_in(&tasks, 1, address), model[address]);
		}
		tasks_free(&tasks);
	}
}

static void a_quiet_process_outlives_a_million_that_exit(void **state)
{
	struct tasks tasks = { 0 };

	(void)state;
	tasks_map(&tasks, 1, (struct mapping){ 0x5000, 0x1000, 0 }, TEXT("/a"));
	tasks_map(&tasks, 2, (struct mapping){ 0x7000, 0x1000, 0 }, TEXT("/a"));
	for (int pid = 3; pid < 1000000; pid++) {
		struct task_event event = { TASK_FORK, 1, 0, pid, pid, 2, 2, TEXT("") };

		tasks_follow(&tasks, &event, TEXT("sh"));
		assert_int_equal(offset_in(&tasks, pid, 0x7010), 0x10);
		event.kind = TASK_EXIT;
		tasks_follow(&tasks, &event, TEXT("sh"));
	}
	assert_true(tasks.by_tid.count < 100000);
	assert_int_equal(offset_in(&tasks, 1, 0x5010), 0x10);
	tasks_free(&tasks);
}

static void spellings_of_one_event_have_one_name(void **state)
{
	static const char *const cases[][2] = {
		{ "cycles:uppp", "cycles" },
		{ "cpu_core/cycles/", "cycles" },
		{ "cpu_atom/cycles/P", "cycles" },
		{ "cpu_atom/cycles:Pu/", "cycles" },
		{ "cpu/cycles,period=9/", "cycles" },
		{ "armv8_cortex_a53/cycles/", "cycles" },
		{ "cpu-clock/overwrite/", "cpu-clock" },
		{ "cpu-clock/freq=99/u", "cpu-clock" },
		{ "cpu_core/event=0x3c,umask=1/", "event=0x3c,umask=1" },
		{ "sched:sched_switch", "sched:sched_switch" },
		{ "msr/tsc/u", "msr/tsc" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_text_equal(event_plain_name(text_of(cases[i][0])), text_of(cases[i][1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_in_any_field_are_read_back_from_any_chunks),
		cmocka_unit_test(what_perf_prints_is_read_back_from_any_chunks),
		cmocka_unit_test(damaged_text_gives_the_same_result_from_any_chunks),
		cmocka_unit_test(a_mapping_replaces_what_it_covers),
		cmocka_unit_test(a_quiet_process_outlives_a_million_that_exit),
		cmocka_unit_test(spellings_of_one_event_have_one_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
