#include "perf/tracing.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

#include "perf/tracefs.h"
#include "perf/waiting_calls.h"
#include "profile/incident.h"
#include "profile/sample.h"
#include "sys/clock.h"
#include "sys/idle_states.h"
#include "sys/kallsyms.h"
#include "sys/priority.h"

/* Some 20 s of an ordinary CPU that is sampled at 997 Hz, and 2 s at the highest rate. */
#define RING_BYTES ((int64_t)8 << 20)
#define LEAST_RING_BYTES ((int64_t)1 << 20)
#define ALL_RINGS_BYTES ((int64_t)256 << 20)

#define IS_HEARTBEAT "comm ~ \"" HEARTBEAT_NAME "*\""

/* Enough to unwind from the C library, which seldom has frame pointers, to the program's code. */
#define WITH_STACK "/call-graph=dwarf,stack-size=1024/"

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

static void where_any_thread_acts(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_append(filter, TEXT("common_pid != 0"));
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

/* Each appends the filter of the events that are wanted at all. False if none are. */
typedef bool event_filter(const struct tracing_plan *plan, struct buffer *filter);

static bool of_heartbeats_or_all(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, plan->depth < TRACING_THREADS ? TEXT(IS_HEARTBEAT) : TEXT(""));
	return true;
}

static bool of_threads_timers(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, text_of(plan->depth < TRACING_THREADS ? IS_HEARTBEAT : BY_THREAD));
	return true;
}

static bool of_stopping_signals(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_printf(filter, "sig == %d || sig == %d || sig == %d || sig == %d", SIGSTOP, SIGTSTP,
		      SIGTTIN, SIGTTOU);
	return true;
}

/* A counter's sample is an NMI too, and a short one. */
static bool of_long_nmis(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_append(filter, TEXT("delta_ns > 20000"));
	return true;
}

/* A wake-up of a thread on another CPU is such a call too. */
static bool of_calls_but_wakeups(const struct tracing_plan *plan, struct buffer *filter)
{
	struct kernel_function wakeup = { .name = "sched_ttwu_pending" };

	(void)plan;
	kallsyms_find(&wakeup, 1);
	buffer_printf(filter, BY_THREAD " && func != 0x%" PRIx64, wakeup.start);
	return wakeup.start;
}

/* A task that calls a function on all CPUs calls it on its own too. */
static bool of_calls_from_other_cpus(const struct tracing_plan *plan, struct buffer *filter)
{
	(void)plan;
	buffer_append(filter, TEXT("!(" BY_THREAD ")"));
	return true;
}

static bool of_deep_idle_states(const struct tracing_plan *plan, struct buffer *filter)
{
	struct idle_state state = { 0 };

	(void)plan;
	for (int number = 1; idle_state_read(number, &state); number++)
		if (state.exit_us >= DEEP_IDLE_EXIT_US)
			break;
	buffer_printf(filter, "state >= %d && state < 64", state.number);
	return state.exit_us >= DEEP_IDLE_EXIT_US;
}

static void append_calls(const int *calls, size_t count, struct buffer *filter)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(filter, "%sid == %d", i ? " || " : "", calls[i]);
}

static bool of_waiting_calls(const struct tracing_plan *plan, struct buffer *filter)
{
	buffer_append(filter, plan->all_polls ? TEXT("") : TEXT("("));
	append_calls(polling_calls, COUNT_OF(polling_calls), filter);
	buffer_append(filter, plan->all_polls ? TEXT(" || (") : TEXT(" || "));
	append_calls(receiving_calls, COUNT_OF(receiving_calls), filter);
	buffer_append(filter, TEXT(") && (common_pid < 0"));
	append_threads(plan->threads, "", "common_pid", filter);
	buffer_append_byte(filter, ')');
	return true;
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
	event_filter *wanted; /* NULL wants every event */
	stack_filter *stacks;
	detail_filter *keeps; /* NULL keeps every event */
} tracepoints[] = {
	{ "sched:sched_switch", .stacks = where_threads_wait, of_followed_switches },
	{ "sched:sched_waking", .wanted = of_heartbeats_or_all, where_threads_are_woken,
	  of_followed_wakings },
	{ "sched:sched_wakeup_new", TRACING_THREADS, .stacks = where_any_thread_acts,
	  of_followed_wakings },
	{ "sched:sched_migrate_task", TRACING_THREADS, .keeps = of_followed_moves },
	{ "sched:sched_pi_setprio", TRACING_THREADS, .stacks = where_owners_are_boosted },
	{ "timer:hrtimer_start", .wanted = of_threads_timers, .keeps = of_watched_threads },
	{ "timer:hrtimer_expire_entry", .stacks = where_timers_interrupt },
	{ "irq:irq_handler_entry", .keeps = of_interrupts },
	{ "irq:irq_handler_exit", .keeps = of_interrupts },
	{ "irq:softirq_entry", .keeps = of_interrupts },
	{ "irq:softirq_exit", .keeps = of_interrupts },
	{ "csd:csd_function_entry", .wanted = of_calls_from_other_cpus, .keeps = of_interrupts },
	{ "raw_syscalls:sys_enter", TRACING_CALLS, of_waiting_calls, .keeps = of_watched_calls },

	/* These tell who or what acted, and a healthy cycle has none of them. */
	{ "signal:signal_generate", TRACING_STACKS, of_stopping_signals,
	  .stacks = where_any_thread_acts },
	{ "block:block_bio_queue", TRACING_STACKS, .keeps = of_watched_threads },
	{ "csd:csd_queue_cpu", TRACING_STACKS, of_calls_but_wakeups, .keeps = of_interrupts },
	{ "nmi:nmi_handler", TRACING_STACKS, .wanted = of_long_nmis },
	{ "power:cpu_idle", TRACING_STACKS, of_deep_idle_states, .keeps = of_watched_threads },

	/* On x86 the timer and the interrupts between CPUs have no irq_handler; on ARM they do. */
	{ "irq_vectors:local_timer_entry", .keeps = of_interrupts },
	{ "irq_vectors:local_timer_exit", .keeps = of_interrupts },
	{ "irq_vectors:reschedule_entry", TRACING_STACKS, .keeps = of_interrupts },
	{ "irq_vectors:call_function_entry", .keeps = of_interrupts },
	{ "irq_vectors:call_function_exit", .keeps = of_interrupts },
	{ "irq_vectors:call_function_single_entry", .keeps = of_interrupts },
	{ "irq_vectors:call_function_single_exit", .keeps = of_interrupts },
};

/* Either condition may be empty. */
static char *both_of(const char *one, const char *other)
{
	return memory_format(*one && *other ? "(%s) && (%s)" : "%s%s", one, other);
}

static void add_event(struct record_spec *spec, const char *name, const char *one,
		      const char *other)
{
	char *both = both_of(one, other);

	record_spec_add_event(spec, name, *both ? both : NULL);
	free(both);
}

/* A stack costs several times what an event does, so the tracepoint is split by a filter. */
static void add_tracepoint(struct record_spec *spec, const struct tracing *tracing, size_t index,
			   const struct trace_detail *detail)
{
	const struct tracepoint *tracepoint = &tracepoints[index];
	const struct tracing_filters *filters = &tracing->filters[index];
	struct buffer kept = { 0 }, stacked = { 0 };
	char *name, *rest;

	if (tracepoint->keeps && CPU_COUNT(&detail->reduced)) {
		append_outside("CPU", &detail->reduced, &kept);
		tracepoint->keeps(&tracing->plan, detail, &kept);
	}
	if (*filters->wanted) {
		char *both = both_of(buffer_string(&kept), filters->wanted);

		kept.length = 0;
		buffer_append(&kept, text_of(both));
		free(both);
	}
	if (!*filters->stacked) {
		add_event(spec, tracepoint->name, buffer_string(&kept), "");
		buffer_free(&kept);
		return;
	}
	buffer_printf(&stacked, "(%s)", filters->stacked);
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
	tracing->filters = memory_alloc(COUNT_OF(tracepoints), sizeof(*tracing->filters));
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++) {
		const struct tracepoint *tracepoint = &tracepoints[i];
		struct buffer wanted = { 0 }, stacked = { 0 };

		if (plan->depth >= tracepoint->least_depth && tracefs_has_event(tracepoint->name) &&
		    (!tracepoint->wanted || tracepoint->wanted(plan, &wanted))) {
			if (tracepoint->stacks && plan->depth >= TRACING_STACKS)
				tracepoint->stacks(plan, &stacked);
			tracing->filters[i] =
				(struct tracing_filters){ text_duplicate(buffer_text(&wanted)),
							  text_duplicate(buffer_text(&stacked)) };
		}
		buffer_free(&wanted);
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
		if (tracing->filters[i].wanted)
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
