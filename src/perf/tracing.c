#include "perf/tracing.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "perf/tracefs.h"
#include "perf/waiting_calls.h"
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
static void append_threads(const char *const *threads, const char *prefix, const char *pid,
			   struct buffer *filter)
{
	int tid;

	for (; threads && *threads; threads++)
		if (text_to_int(text_of(*threads), &tid))
			buffer_printf(filter, " || %s%s == %d", prefix, pid, tid);
		else if (!strchr(*threads, '"'))
			buffer_printf(filter, " || %scomm ~ \"%.*s\"", prefix,
				      strpbrk(*threads, "*?[") ? INT_MAX : KERNEL_COMM_BYTES,
				      *threads);
}

/*
 * The state 2 is D, and 53 is S, T, X or Z. A deadline task that yields has none. A preemption gets
 * no stack, which would delay whoever comes next.
 */
static void where_threads_wait(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter,
		      TEXT("prev_state & 2 || (prev_prio < 0 && prev_state == 0) || "
			   "(prev_state & 53 && !(prev_" IS_HEARTBEAT ") && (prev_prio < 100"));
	append_threads(plan->threads, "prev_", "pid", filter);
	buffer_append(filter, TEXT("))"));
}

/* In an interrupt, the stack is that of whoever has the CPU. */
static void where_threads_are_woken(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, TEXT("common_pid != 0 && (prio < 100"));
	append_threads(plan->threads, "", "pid", filter);
	buffer_append(filter, TEXT(")"));
}

static void where_owners_are_boosted(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_append(filter, TEXT("newprio < 100"));
}

static void where_timers_interrupt(const struct tracing_plan *plan, struct buffer *filter)
{
	/* The tick's handler has had these names. Older kernels use the third for something else.
	 */
	struct kernel_function handlers[] = { { .name = "tick_sched_timer" },
					      { .name = "tick_nohz_highres_handler" },
					      { .name = "tick_nohz_handler" },
					      { .name = "timerfd_tmrproc" } };
	uint64_t tick, timerfd;

	if (!plan->stacks_at_ticks && !plan->stacks_at_timerfds)
		return;
	kallsyms_find(handlers, COUNT_OF(handlers));
	tick = plan->stacks_at_ticks ? handlers[0].start ?:
				       handlers[1].start ?:
							   handlers[2].start :
				       0;
	timerfd = plan->stacks_at_timerfds ? handlers[3].start : 0;
	if (tick || timerfd)
		buffer_printf(filter,
			      "common_pid != 0 && (function == 0x%" PRIx64
			      " || function == 0x%" PRIx64 ")",
			      tick, timerfd);
}

static void append_calls(const int *calls, size_t count, struct buffer *filter)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(filter, "%sid == %d", i ? " || " : "", calls[i]);
}

static void append_waiting_calls(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, plan->all_polls ? TEXT("") : TEXT("("));
	append_calls(polling_calls, COUNT_OF(polling_calls), filter);
	buffer_append(filter, plan->all_polls ? TEXT(" || (") : TEXT(" || "));
	append_calls(receiving_calls, COUNT_OF(receiving_calls), filter);
	buffer_append(filter, TEXT(") && (common_pid < 0"));
	append_threads(plan->threads, "", "common_pid", filter);
	buffer_append_byte(filter, ')');
}

/* Appends a condition that holds if the field is none of those CPUs. */
static void append_outside(const char *field, const cpu_set_t *cpus, struct buffer *filter)
{
	buffer_printf(filter, "(%s >= 0", field);
	for (int first = cpus_next(cpus, -1), last; first >= 0; first = cpus_next(cpus, last)) {
		for (last = first; cpus_has(cpus, last + 1);)
			last++;
		buffer_printf(filter, " && (%s < %d || %s > %d)", field, first, field, last);
	}
	buffer_append_byte(filter, ')');
}

/* Without a prefix, a tracepoint that has no field comm gives the running thread's. */
static void append_watched(const struct tracing_plan *plan, const char *prefix, const char *pid,
			   struct buffer *filter)
{
	buffer_printf(filter, " || %s" IS_HEARTBEAT, prefix);
	append_threads(plan->threads, prefix, pid, filter);
}

/*
 * Each appends the alternatives, each after " || ", by which an event stays in the trace although
 * its CPU has reduced detail. trace/detail.c relies on these.
 */
typedef void detail_filter(const struct tracing_plan *plan, const struct trace_detail *detail,
			   struct buffer *filter);

static void of_followed_switches(const struct tracing_plan *plan, const struct trace_detail *detail,
				 struct buffer *filter)
{
	buffer_append(filter, TEXT(" || (prev_prio < 100 || next_prio < 100) && "));
	append_outside("CPU", &detail->minimal, filter);
	append_watched(plan, "prev_", "pid", filter);
	append_watched(plan, "next_", "pid", filter);
}

static void of_threads_bound_for(const char *cpu, const struct tracing_plan *plan,
				 const struct trace_detail *detail, struct buffer *filter)
{
	buffer_append(filter, TEXT(" || "));
	append_outside(cpu, &detail->reduced, filter);
	buffer_append(filter, TEXT(" || prio < 100 && "));
	append_outside(cpu, &detail->minimal, filter);
	append_watched(plan, "", "pid", filter);
}

static void of_followed_wakings(const struct tracing_plan *plan, const struct trace_detail *detail,
				struct buffer *filter)
{
	of_threads_bound_for("target_cpu", plan, detail, filter);
}

static void of_followed_moves(const struct tracing_plan *plan, const struct trace_detail *detail,
			      struct buffer *filter)
{
	buffer_append(filter, TEXT(" || "));
	append_outside("orig_cpu", &detail->reduced, filter);
	of_threads_bound_for("dest_cpu", plan, detail, filter);
}

static void of_watched_threads(const struct tracing_plan *plan, const struct trace_detail *detail,
			       struct buffer *filter)
{
	(void)detail;
	append_watched(plan, "", "common_pid", filter);
}

static void of_interrupts(const struct tracing_plan *plan, const struct trace_detail *detail,
			  struct buffer *filter)
{
	buffer_append(filter, TEXT(" || "));
	append_outside("CPU", &detail->minimal, filter);
	of_watched_threads(plan, detail, filter);
}

/* Where watched threads have no names, a poll of any thread may be theirs. */
static void of_watched_calls(const struct tracing_plan *plan, const struct trace_detail *detail,
			     struct buffer *filter)
{
	(plan->all_polls ? of_interrupts : of_watched_threads)(plan, detail, filter);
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
	detail_filter *keeps; /* NULL keeps every event */
} tracepoints[] = {
	{ "sched:sched_switch", .stacks = where_threads_wait, of_followed_switches },
	{ "sched:sched_waking", .filters = { IS_HEARTBEAT }, where_threads_are_woken,
	  of_followed_wakings },
	{ "sched:sched_migrate_task", TRACING_THREADS, .keeps = of_followed_moves },
	{ "sched:sched_pi_setprio", TRACING_THREADS, .stacks = where_owners_are_boosted },
	{ "timer:hrtimer_start", .filters = { IS_HEARTBEAT, SET_BY_THREAD },
	  .keeps = of_watched_threads },
	{ "timer:hrtimer_expire_entry", .stacks = where_timers_interrupt },
	{ "irq:irq_handler_entry", .keeps = of_interrupts },
	{ "irq:irq_handler_exit", .keeps = of_interrupts },
	{ "irq:softirq_entry", .keeps = of_interrupts },
	{ "irq:softirq_exit", .keeps = of_interrupts },
	{ "csd:csd_function_entry", .keeps = of_interrupts },
	{ "raw_syscalls:sys_enter", TRACING_CALLS, .keeps = of_watched_calls },

	/* On x86 the timer and the interrupts between CPUs have no irq_handler; on ARM they do. */
	{ "irq_vectors:local_timer_entry", .keeps = of_interrupts },
	{ "irq_vectors:local_timer_exit", .keeps = of_interrupts },
	{ "irq_vectors:call_function_entry", .keeps = of_interrupts },
	{ "irq_vectors:call_function_exit", .keeps = of_interrupts },
	{ "irq_vectors:call_function_single_entry", .keeps = of_interrupts },
	{ "irq_vectors:call_function_single_exit", .keeps = of_interrupts },
};

/* Either condition may be empty. */
static void add_event(struct record_spec *spec, const char *name, const char *one,
		      const char *other)
{
	char *both = memory_format("(%s) && (%s)", one, other);

	record_spec_add_event(spec, name,
			      *one && *other ? both :
			      *one	     ? one :
			      *other	     ? other :
					       NULL);
	free(both);
}

/* A stack costs several times what an event does, so the tracepoint is split by a filter. */
static void add_tracepoint(struct record_spec *spec, const struct tracing *tracing, size_t index,
			   const struct trace_detail *detail)
{
	const struct tracepoint *tracepoint = &tracepoints[index];
	struct buffer kept = { 0 }, stacked = { 0 };
	char *name, *rest;

	if (tracepoint->keeps && CPU_COUNT(&detail->reduced)) {
		append_outside("CPU", &detail->reduced, &kept);
		tracepoint->keeps(&tracing->plan, detail, &kept);
	}
	if (!*tracing->stacked[index]) {
		struct buffer wanted = { 0 };

		if (tracepoint->least_depth == TRACING_CALLS)
			append_waiting_calls(&tracing->plan, &wanted);
		add_event(spec, tracepoint->name, buffer_string(&kept),
			  tracepoint->filters[tracing->plan.depth >= TRACING_THREADS] ?:
				  buffer_string(&wanted));
		buffer_free(&kept);
		buffer_free(&wanted);
		return;
	}
	buffer_printf(&stacked, "(%s)", tracing->stacked[index]);
	if (CPU_COUNT(&detail->minimal)) {
		buffer_append(&stacked, TEXT(" && "));
		append_outside("CPU", &detail->minimal, &stacked);
	}
	name = memory_format("%s" WITH_STACK, tracepoint->name);
	rest = memory_format("!(%s)", buffer_string(&stacked));
	add_event(spec, tracepoint->name, buffer_string(&kept), rest);
	add_event(spec, name, buffer_string(&kept), buffer_string(&stacked));
	buffer_free(&kept);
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
	tracing->plan = *plan;
	tracing->stacked = memory_alloc(COUNT_OF(tracepoints), sizeof(*tracing->stacked));
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++) {
		struct buffer stacked = { 0 };

		if (plan->depth < tracepoints[i].least_depth ||
		    !tracefs_has_event(tracepoints[i].name))
			continue;
		if (tracepoints[i].stacks && plan->depth >= TRACING_STACKS)
			tracepoints[i].stacks(plan, &stacked);
		tracing->stacked[i] = text_duplicate(buffer_text(&stacked));
		buffer_free(&stacked);
	}
	return 0;
}

struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus,
				const struct trace_detail *detail)
{
	struct record_spec spec = tracing->spec;

	spec.scope.cpus = *cpus;
	spec.ring_bytes = LEAST_RING_BYTES;
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		if (tracing->stacked[i])
			add_tracepoint(&spec, tracing, i, detail);
	return spec;
}

int64_t tracing_ring_bytes(const cpu_set_t *cpus)
{
	int64_t bytes = RING_BYTES;

	while (bytes > LEAST_RING_BYTES && bytes * CPU_COUNT(cpus) > ALL_RINGS_BYTES)
		bytes /= 2;
	return bytes;
}
