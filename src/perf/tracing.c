#include "perf/tracing.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "perf/tracefs.h"
#include "profile/incident.h"
#include "profile/sample.h"
#include "sys/clock.h"
#include "sys/kallsyms.h"
#include "sys/priority.h"

/* Some 20 s of an ordinary CPU that is sampled at 997 Hz, and 2 s at the highest rate. */
#define RING_BYTES ((int64_t)8 << 20)
#define LEAST_RING_BYTES ((int64_t)1 << 20)
#define ALL_RINGS_BYTES ((int64_t)256 << 20)

#define IS_HEARTBEAT "comm ~ \"" HEARTBEAT_NAME "*\""

/* Enough to unwind from the C library, which seldom has frame pointers, to the program's code. */
#define WITH_STACK "/call-graph=dwarf,stack-size=1024/"

/* A timer that a thread sets, and not the idle task or an interrupt. */
#define SET_BY_THREAD "common_pid != 0 && !(common_flags & 24)"

/* Each appends the filter of the events that get a stack; nothing if none do. */
typedef void stack_filter(const struct tracing_plan *plan, struct buffer *filter);

/* A filter has no way to write a quote, and compares what the kernel keeps of a name. */
static void append_threads(const char *const *threads, const char *prefix, struct buffer *filter)
{
	int tid;

	for (; threads && *threads; threads++)
		if (text_to_int(text_of(*threads), &tid))
			buffer_printf(filter, " || %spid == %d", prefix, tid);
		else if (!strchr(*threads, '"'))
			buffer_printf(filter, " || %scomm ~ \"%.*s\"", prefix,
				      strpbrk(*threads, "*?[") ? INT_MAX : KERNEL_COMM_BYTES,
				      *threads);
}

/* The states 1 and 2 are S and D. A preemption gets none, which would delay whoever comes next. */
static void where_threads_wait(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, TEXT("prev_state & 2 || (prev_state & 1 && !(prev_" IS_HEARTBEAT
				   ") && (prev_prio < 100"));
	append_threads(plan->threads, "prev_", filter);
	buffer_append(filter, TEXT("))"));
}

/* In an interrupt, the stack is that of whoever has the CPU. */
static void where_threads_are_woken(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, TEXT("common_pid != 0 && (prio < 100"));
	append_threads(plan->threads, "", filter);
	buffer_append(filter, TEXT(")"));
}

static void where_owners_are_boosted(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_append(filter, TEXT("newprio < 100"));
}

static void where_timers_interrupt(const struct tracing_plan *plan, struct buffer *filter)
{
	/* The tick's handler has had these names. Older kernels use the last for something else. */
	static const char *const ticks[] = { "tick_sched_timer", "tick_nohz_highres_handler",
					     "tick_nohz_handler" };
	struct buffer kallsyms = { 0 };
	uint64_t tick = 0, timerfd = 0;

	for (size_t i = 0; plan->stacks_at_ticks && !tick && i < COUNT_OF(ticks); i++)
		tick = kallsyms_address(&kallsyms, ticks[i]);
	if (plan->stacks_at_timerfds)
		timerfd = kallsyms_address(&kallsyms, "timerfd_tmrproc");
	if (tick || timerfd)
		buffer_printf(filter,
			      "common_pid != 0 && (function == 0x%" PRIx64
			      " || function == 0x%" PRIx64 ")",
			      tick, timerfd);
	buffer_free(&kallsyms);
}

/*
 * The first is needed, and the others are taken where the kernel has them. Each costs some 40 ms
 * when perf ends, so vectors whose handlers do next to nothing are left out.
 */
static const struct tracepoint {
	const char *name;
	enum tracing_depth least_depth;
	const char *filters[2]; /* for heartbeats, and for threads */
	stack_filter *stacks;
} tracepoints[] = {
	{ "sched:sched_switch", .stacks = where_threads_wait },
	{ "sched:sched_waking", .filters = { IS_HEARTBEAT }, .stacks = where_threads_are_woken },
	{ "sched:sched_migrate_task", .least_depth = TRACING_THREADS },
	{ "sched:sched_pi_setprio", TRACING_THREADS, .stacks = where_owners_are_boosted },
	{ "timer:hrtimer_start", .filters = { IS_HEARTBEAT, SET_BY_THREAD } },
	{ "timer:hrtimer_expire_entry", .stacks = where_timers_interrupt },
	{ .name = "irq:irq_handler_entry" },
	{ .name = "irq:irq_handler_exit" },
	{ .name = "irq:softirq_entry" },
	{ .name = "irq:softirq_exit" },
	{ .name = "csd:csd_function_entry" },

	/* On x86 the timer and the interrupts between CPUs have no irq_handler; on ARM they do. */
	{ .name = "irq_vectors:local_timer_entry" },
	{ .name = "irq_vectors:local_timer_exit" },
	{ .name = "irq_vectors:call_function_entry" },
	{ .name = "irq_vectors:call_function_exit" },
	{ .name = "irq_vectors:call_function_single_entry" },
	{ .name = "irq_vectors:call_function_single_exit" },
};

/* A stack costs several times what an event does, so the tracepoint is split by a filter. */
static void add_tracepoint(struct record_spec *spec, const struct tracepoint *tracepoint,
			   const struct tracing_plan *plan)
{
	struct buffer stacked = { 0 };
	char *name, *rest;

	if (tracepoint->stacks && plan->depth >= TRACING_STACKS)
		tracepoint->stacks(plan, &stacked);
	if (!stacked.length) {
		record_spec_add_event(spec, tracepoint->name,
				      tracepoint->filters[plan->depth >= TRACING_THREADS]);
		return;
	}
	name = memory_format("%s" WITH_STACK, tracepoint->name);
	rest = memory_format("!(%s)", buffer_string(&stacked));
	record_spec_add_event(spec, tracepoint->name, rest);
	record_spec_add_event(spec, name, buffer_string(&stacked));
	buffer_free(&stacked);
	free(name);
	free(rest);
}

int tracing_check(struct error *error)
{
	if (priority_in_pid_namespace())
		return error_set(error,
				 "tracepoints give the host's pids, and this is a PID namespace");
	if (!tracefs_find(error))
		return -1;
	if (!tracefs_has_event(tracepoints[0].name))
		return error_set(error, "this kernel has no tracepoint %s", tracepoints[0].name);
	return 0;
}

void tracing_describe(struct buffer *words)
{
	struct buffer lacking = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		if (tracefs_has_event(tracepoints[i].name))
			count++;
		else
			buffer_printf(&lacking, "%s %s", lacking.length ? "," : "; it does without",
				      tracepoints[i].name);
	buffer_printf(words, "the kernel has %zu of the %zu that the trace can use%s", count,
		      COUNT_OF(tracepoints), buffer_string(&lacking));
	buffer_free(&lacking);
}

int tracing_prepare(struct tracing *tracing, const char *perf, const struct tracing_plan *plan,
		    struct error *error)
{
	struct record_spec *spec = &tracing->spec;

	if (tracing_check(error) < 0)
		return -1;
	*spec = (struct record_spec){ perf, .every_occurrence = true, .names_last = true };
	spec->without_names = record_spec_can_omit_names(perf);
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		if (plan->depth >= tracepoints[i].least_depth &&
		    tracefs_has_event(tracepoints[i].name))
			add_tracepoint(spec, &tracepoints[i], plan);
	return 0;
}

void tracing_formats(struct buffer *formats)
{
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		tracefs_format(tracepoints[i].name, formats);
}

struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus)
{
	struct record_spec spec = tracing->spec;

	spec.scope.cpus = *cpus;
	spec.ring_bytes = LEAST_RING_BYTES;
	spec.events = (struct args){ 0 };
	args_add_all(&spec.events, (const char *const *)tracing->spec.events.argv);
	return spec;
}

int64_t tracing_ring_bytes(const cpu_set_t *cpus)
{
	int64_t bytes = RING_BYTES;

	while (bytes > LEAST_RING_BYTES && bytes * CPU_COUNT(cpus) > ALL_RINGS_BYTES)
		bytes /= 2;
	return bytes;
}
