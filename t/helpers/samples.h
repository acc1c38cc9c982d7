/*
 * For unit tests of the readers: random samples, and the assertion that a reader gives them back.
 */
#pragma once

#include <inttypes.h>

#include "feed.h"
#include "unit.h"

#define SAMPLES 20
#define DEPTH 5
#define TEXT_BYTES 48

/* Any bytes, but mostly those that are special in a profile. */
static inline struct text random_text(struct hashmap *store, const char *start)
{
	static const char *const pieces[] = { ";",	    "|",    "@",    "+",  "\\",
					      "\\x41",	    "\\x",  "-",    "??", "<no maps>",
					      "\n",	    "\r",   " ",    "# ", "$ ",
					      " (inlined)", "+0x1", "word", "\t" };
	struct buffer text = { 0 };
	uint32_t id;

	buffer_append(&text, text_of(start));
	for (unsigned count = random_below(4) ? random_below(3) : random_below(12);
	     count && text.length < TEXT_BYTES; count--) {
		if (random_below(3))
			buffer_append(&text, text_of(pieces[random_below(COUNT_OF(pieces))]));
		else
			buffer_append_byte(&text, (char)random_below(256));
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

static inline void make_sample(struct expected *expected, size_t index)
{
	struct sample *sample = &expected->samples[index];
	struct frame *frames = expected->frames[index];
	struct hashmap *store = &expected->store;

	*sample = (struct sample){ .time_ns = (int64_t)(random_number() >> 1) - 1,
				   .cpu = (int)random_below(300) - 1,
				   .pid = 1 + (int)random_below(INT32_MAX),
				   .tid = (int)random_below(9) - 1,
				   .comm = random_text(store, ""),
				   .thread = random_text(store, ""),
				   .event = random_text(store, ""),
				   .detail = random_text(store, ""),
				   .weight = random_number(),
				   .state = random_below(3),
				   .frames = frames,
				   .has_stack = random_below(4) };
	sample->depth = sample->has_stack ? 1 + random_below(DEPTH) : 1;
	for (size_t i = 0; i < sample->depth; i++)
		frames[i] = (struct frame){ .path = i && random_below(2) ?
							    frames[i - 1].path :
							    random_text(store,
									random_below(4) ? "/" : ""),
					    .name = random_text(store, ""),
					    .address = random_number(),
					    .inlined = sample->has_stack && !random_below(4) };

	/* Rows that repeat take the reader's cached path. */
	if (index && !random_below(3)) {
		sample->comm = sample[-1].comm;
		frames[0] = sample[-1].frames[0];
		frames[0].inlined = false;
	}
}

static inline void compare_frames(const struct frame *got, const struct frame *wanted, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		assert_text_equal(got[i].path, wanted[i].path);
		assert_text_equal(got[i].name, wanted[i].name);
		assert_int_equal(got[i].address, wanted[i].address);
	}
}

static inline int compare_sample(void *state, const struct sample *got, struct error *error)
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

static inline void assert_read_back(enum feed_kind kind, struct feed feed,
				    struct expected *expected, struct feed_output *output)
{
	const struct sink sink = { .sample = compare_sample, .state = expected };

	assert_int_equal(feed_into(kind, feed, &sink, output), 0);
	assert_int_equal(expected->seen, SAMPLES);
	assert_int_equal(output->rejected, 0);
}

/* Prints a sample as perf does, and makes it what is expected back. */
static inline void print_as_perf(struct expected *expected, size_t index, struct buffer *out)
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
	sample->time_ns = (int64_t)(random_number() >> 2);
	sample->cpu = (int)random_below(300);
	sample->tid = sample->pid;
	sample->weight >>= 2;
	sample->state = SAMPLE_RUNNING;
	/* A name can hold a newline only once it is clear that heads have times. */
	sample->comm = sample->thread =
		text_of(threads[index ? random_below(COUNT_OF(threads)) : 0]);
	sample->event = text_of(events[random_below(COUNT_OF(events))]);
	sample->detail = text_of(random_below(2) ? "" : "a=1 b=(c) 12 ==> d: ff");
	buffer_printf(out, "%*s %5d/%-5d [%03d] %5" PRId64 ".%09" PRId64 ": %10" PRIu64 " %s: %s%s",
		      sample->has_stack ? 0 : 16, sample->thread.bytes, sample->pid, sample->tid,
		      sample->cpu, sample->time_ns / SECOND_NS, sample->time_ns % SECOND_NS,
		      sample->weight, sample->event.bytes, sample->detail.bytes,
		      sample->has_stack ? "\n" : "");
	for (size_t i = 0; i < sample->depth; i++) {
		frames[i] = (struct frame){ .name = text_of(names[random_below(COUNT_OF(names))]),
					    .path = text_of(paths[random_below(COUNT_OF(paths))]),
					    .address = random_number() };
		buffer_printf(out, "%c%16" PRIx64 " %s%s (%s)\n", sample->has_stack ? '\t' : ' ',
			      frames[i].address,
			      frames[i].name.length ? frames[i].name.bytes : "[unknown]",
			      frames[i].name.length && random_below(2) ? "+0x1f" : "",
			      frames[i].path.length ? frames[i].path.bytes : "[unknown]");
	}
	buffer_printf(out, "%s", sample->has_stack ? "\n" : "");
}
