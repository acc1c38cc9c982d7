#include "ask/meaning.h"

#include <unistd.h>

#include "offcpu/wakers.h"
#include "profile/fold.h"
#include "profile/frame.h"
#include "trace/wait_reason.h"

#define PAGE_ORDER_MAX 30

/* A prefix of a kernel function's name, and what it means to find it on the stack. */
struct stack_pattern {
	const char *function;
	const char *meaning;
};

/* Frames of tracing and of kernel entry. Every path has them, so they are left out. */
static const char *const boilerplate[] = {
	"perf_trace_",	  "__traceiter_",     "trace_",	       "__schedule", "entry_SYSCALL",
	"do_syscall_",	  "x64_sys_call",     "asm_",	       "el0",	     "do_el0_svc",
	"invoke_syscall", "ret_fast_syscall", "ret_from_fork",
};

/* The first that is anywhere on the stack wins. */
static const struct stack_pattern retransmit_patterns[] = {
	{ "tcp_send_loss_probe", "tail loss probe: the last segments were not acknowledged" },
	{ "tcp_retransmit_timer", "timeout: no acknowledgement came at all" },
	{ "tcp_write_timer", "timeout: no acknowledgement came at all" },
	{ "tcp_simple_retransmit", "the path's MTU shrank" },
	{ "tcp_xmit_retransmit_queue", "fast retransmit: later segments were acknowledged" },
	{ "tcp_ack", "fast retransmit: later segments were acknowledged" },
	{ 0 },
};

static const char *match_stack(const struct stack_pattern *patterns, const struct sample *sample,
			       const char *otherwise)
{
	for (; patterns->function; patterns++)
		for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++)
			if (text_starts_with(sample->frames[i].name, patterns->function))
				return patterns->meaning;
	return otherwise;
}

bool meaning_is_perf_overhead(const struct sample *sample)
{
	static const struct stack_pattern patterns[] = { { "perf_event_", "perf" }, { 0 } };

	return match_stack(patterns, sample, NULL);
}

static bool is_boilerplate(const struct frame *frame)
{
	for (size_t i = 0; frame->kind != FRAME_USER && i < COUNT_OF(boilerplate); i++)
		if (text_starts_with(frame->name, boilerplate[i]))
			return true;
	return false;
}

/* The name that the views use, without the ';' that fold_frame() puts before it. */
static void append_frame(const struct sample *sample, size_t index, struct buffer *name)
{
	size_t start = name->length;

	fold_frame(name, sample, &sample->frames[index], FOLD_LABELS);
	if (name->length == start)
		buffer_append(name, TEXT(";[unknown]"));
	memmove(name->bytes + start, name->bytes + start + 1, --name->length - start);
}

void meaning_path(const struct sample *sample, size_t depth, bool kernel_only, struct buffer *name)
{
	size_t shown[2] = { 0, kernel_only ? depth + 1 : 0 };
	size_t start = name->length;

	for (size_t i = 0; i < sample->depth; i++) {
		const struct frame *frame = &sample->frames[i];
		size_t *count = &shown[frame->kind == FRAME_USER];

		if (*count > depth || (is_boilerplate(frame) && sample->depth > 1))
			continue;
		if (name->length > start)
			buffer_append(name, TEXT(" < "));
		if ((*count)++ == depth)
			buffer_append(name, TEXT("..."));
		else
			append_frame(sample, i, name);
	}
}

void meaning_function(const struct sample *sample, struct buffer *name)
{
	append_frame(sample, 0, name);
	if (sample->frames->kind != FRAME_USER && sample->frames->name.length)
		buffer_append(name, TEXT(" [kernel]"));
}

/* The frame after the function that holds the probe or the tracepoint. */
void meaning_caller(const struct sample *sample, struct buffer *name)
{
	size_t seen = 0;

	for (size_t i = 0; i < sample->depth; i++)
		if (!is_boilerplate(&sample->frames[i]) && seen++) {
			append_frame(sample, i, name);
			return;
		}
	buffer_append(name, TEXT("[unknown]"));
}

void meaning_wait_reason(const struct sample *sample, struct buffer *name)
{
	buffer_append(name, text_of(sample->state == SAMPLE_PREEMPTED ?
					    "preempted: ready to run, and waiting for a CPU" :
					    wait_reason_words(wait_reason_in_kernel(sample))));
}

void meaning_waker(const struct sample *sample, struct buffer *name)
{
	const struct text function = sample_own_function(sample);

	if (sample->state == SAMPLE_PREEMPTED) {
		buffer_append(name, TEXT("(preempted)"));
		return;
	}
	buffer_printf(name, "%.*s%s%.*s, woken by ", TEXT_ARGS(sample->thread),
		      function.length ? " in " : "", TEXT_ARGS(function));
	if (sample->waker)
		waker_describe(sample->waker, name);
	else
		buffer_append(name, TEXT("an interrupt, or from outside the scope"));
}

/* The value of "key=value" in a tracepoint's payload; key holds the "=". */
static struct text payload_field(const struct sample *sample, const char *key)
{
	struct text rest = sample->detail;

	for (struct text word; (word = text_word(&rest)).length;)
		if (text_skip(&word, key))
			return word;
	return TEXT("");
}

void meaning_retransmit_cause(const struct sample *sample, struct buffer *name)
{
	const char *cause = match_stack(retransmit_patterns, sample, "other: see the code paths");
	struct text state = payload_field(sample, "state=");

	/* perf prints the number where the kernel has not resolved the states' names. */
	if (text_contains(sample->event, "synack"))
		cause = "handshake: our SYN-ACK was not answered";
	else if (text_is(state, "TCP_SYN_SENT") || text_is(state, "0x2"))
		cause = "handshake: our SYN was not answered";
	buffer_append(name, text_of(cause));
}

/* Reads the IPv6 field, which every kernel prints, and where IPv4 is mapped as ::ffff:a.b.c.d. */
static void append_endpoint(const struct sample *sample, const char *address_key,
			    const char *port_key, struct buffer *name)
{
	struct text address = payload_field(sample, address_key);
	struct text port = payload_field(sample, port_key);

	if (!address.length)
		buffer_append(name, TEXT("[unknown]"));
	else if (text_contains(address, ".") && text_skip(&address, "::ffff:"))
		buffer_printf(name, "%.*s:%.*s", TEXT_ARGS(address), TEXT_ARGS(port));
	else
		buffer_printf(name, "[%.*s]:%.*s", TEXT_ARGS(address), TEXT_ARGS(port));
}

void meaning_connection(const struct sample *sample, struct buffer *name)
{
	append_endpoint(sample, "saddrv6=", "sport=", name);
	buffer_append(name, TEXT(" -> "));
	append_endpoint(sample, "daddrv6=", "dport=", name);
}

uint64_t meaning_object_bytes(const struct sample *sample)
{
	int64_t bytes;

	if (!text_to_int64(payload_field(sample, "bytes_alloc="), &bytes) || bytes < 0)
		return MEANING_UNREADABLE;
	return (uint64_t)bytes;
}

uint64_t meaning_page_bytes(const struct sample *sample)
{
	int order;

	if (!text_to_int(payload_field(sample, "order="), &order) || order < 0 ||
	    order > PAGE_ORDER_MAX)
		return MEANING_UNREADABLE;
	/* The tracepoint also fires for an allocation that failed. */
	if (text_is(payload_field(sample, "pfn="), "0x0"))
		return 0;
	return (uint64_t)sysconf(_SC_PAGESIZE) << order;
}
