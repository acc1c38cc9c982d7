#include "ask/catalogue.h"

#include <inttypes.h>

#include "ask/answer.h"
#include "ask/meaning.h"
#include "ask/plan.h"
#include "ask/realtime/realtime.h"
#include "perf/tracefs.h"
#include "perf/trial.h"
#include "ui/nearest.h"
#include "ui/table.h"

#define ASK_CPU_INSTEAD "`poor-perf ask cpu` shows where the time goes, waiting for memory included"

/* Zen counts its level 3 outside the cores. A core counts the loads that it got from DRAM. */
#define ZEN_5_DRAM "ls_dmnd_fills_from_sys.dram_io_all"
#define ZEN_4_DRAM "ls_dmnd_fills_from_sys.dram_io_near,ls_dmnd_fills_from_sys.dram_io_far"
#define ZEN_3_DRAM "ls_dmnd_fills_from_sys.mem_io_local,ls_dmnd_fills_from_sys.mem_io_remote"
#define ZEN_2_DRAM "ls_refills_from_sys.ls_mabresp_lcl_dram,ls_refills_from_sys.ls_mabresp_rmt_dram"

/* The threshold at which Intel's top-down method calls a workload memory-bound. */
#define MEMORY_BOUND_PERCENT 20

static void conclude_cpu(const struct answer *answer, struct buffer *sentence)
{
	const struct section *busy = &answer->sections[0];

	if (busy->total.samples && answer->kernel_denied)
		buffer_printf(sentence,
			      "Only user code was sampled; the time in the kernel is not known.");
	else if (busy->total.samples)
		buffer_printf(sentence,
			      "Of the busy time, %.1f%% was in user code and %.1f%% in the kernel.",
			      100 - answer_percent(busy->kernel_weight, busy->total.weight),
			      answer_percent(busy->kernel_weight, busy->total.weight));
	else
		buffer_printf(sentence, "Nothing was found on the CPU.");
}

static void conclude_stalls(const struct answer *answer, struct buffer *sentence)
{
	const struct section *cycles = &answer->sections[1];
	double percent = answer_percent(answer->sections[0].total.weight, cycles->total.weight);

	if (cycles->total.samples)
		buffer_printf(sentence, "%s: the CPU stalled on memory in %.1f%% of its cycles.",
			      percent >= MEMORY_BOUND_PERCENT ? "Yes" : "Not much", percent);
}

static void conclude_calls(const struct answer *answer, struct buffer *sentence)
{
	uint64_t calls = answer->sections[0].total.samples;

	if (!calls && !answer->lost_samples)
		buffer_printf(sentence, "No: %s was not called.", answer->operand);
	else
		buffer_printf(sentence, "Yes: %s was called %s%" PRIu64 " time%s.", answer->operand,
			      answer->lost_samples ? "at least " : "", calls,
			      calls == 1 ? "" : "s");
}

const struct question questions[] = {
	{
		.name = "cpu",
		.summary = "which code paths, user or kernel, are on the CPU",
		.parts = { { .title = "On the CPU",
			     .noun = "samples",
			     .source = FROM_DEFAULT_EVENT,
			     .groupings = { { "function", meaning_function } } } },
		.conclude = conclude_cpu,
	},
	{
		.name = "cache-misses",
		.summary = "which paths miss the cache, by level",
		.parts = { { .title = "Level 1 misses",
			     .noun = "samples",
			     .source = FROM_HARDWARE,
			     /* Most CPUs; Intel's small cores; ARM */
			     .events = { "L1-dcache-load-misses", "mem_load_uops_retired.l1_miss",
					 "l1d_cache_refill" },
			     .unit = UNIT_EVENTS },
			   { .title = "Level 2 misses",
			     .noun = "samples",
			     .source = FROM_HARDWARE,
			     /* Intel's big and small cores; AMD; ARM */
			     .events = { "l2_rqsts.demand_data_rd_miss",
					 "mem_load_uops_retired.l2_miss",
					 "l2_cache_req_stat.ls_rd_blk_c", "l2d_cache_refill" },
			     .unit = UNIT_EVENTS },
			   { .title = "Last-level misses",
			     .noun = "samples",
			     .source = FROM_HARDWARE,
			     /* Not "cache-misses", which is level 2 on AMD and level 1 on ARM. */
			     .events = { "LLC-load-misses", "longest_lat_cache.miss", ZEN_5_DRAM,
					 ZEN_4_DRAM, ZEN_3_DRAM, ZEN_2_DRAM, "ll_cache_miss_rd" },
			     .unit = UNIT_EVENTS } },
		.needs = "hardware counters for the caches",
		.instead = ASK_CPU_INSTEAD,
	},
	{
		.name = "memory-stalls",
		.summary = "whether, and where, the CPU stalls on memory",
		.parts = { { .title = "Cycles stalled on memory",
			     .noun = "samples",
			     .source = FROM_HARDWARE,
			     /* Intel's big cores, newest first, then its small ones; AMD; ARM */
			     .events = { "exe_activity.bound_on_loads",
					 "cycle_activity.stalls_mem_any",
					 "cycle_activity.stalls_ldm_pending",
					 "mem_bound_stalls_load.all", "mem_bound_stalls.load",
					 "ex_no_retire.load_not_complete", "stall_backend_mem" },
			     .unit = UNIT_EVENTS },
			   { .title = "All cycles",
			     .noun = "samples",
			     .source = FROM_HARDWARE,
			     .events = { "cycles", "cpu_cycles" },
			     .unit = UNIT_EVENTS,
			     .is_baseline = true } },
		.needs = "a hardware counter for memory stalls",
		.instead = ASK_CPU_INSTEAD,
		.conclude = conclude_stalls,
	},
	{
		.name = "allocations",
		.summary = "which paths allocate: kernel bytes, and user page faults",
		.parts = { { .title = "Kernel objects",
			     .noun = "allocations",
			     .source = FROM_TRACEPOINTS,
			     .events = { "kmem:kmalloc", "kmem:kmem_cache_alloc",
					 "kmem:kmalloc_node", "kmem:kmem_cache_alloc_node" },
			     .mode = SCOPE_KERNEL,
			     .unit = UNIT_BYTES,
			     .saved_as = "kernel-objects",
			     .weigh = meaning_object_bytes },
			   { .title = "Kernel pages",
			     .noun = "allocations",
			     .source = FROM_TRACEPOINTS,
			     .events = { "kmem:mm_page_alloc" },
			     .mode = SCOPE_KERNEL,
			     .unit = UNIT_BYTES,
			     .saved_as = "kernel-pages",
			     .weigh = meaning_page_bytes },
			   { .title = "User memory",
			     .noun = "faults",
			     .source = FROM_SOFTWARE,
			     .events = { "page-faults" },
			     .mode = SCOPE_USER } },
		.needs = "the kmem tracepoints",
		.instead = "--user needs only page faults",
	},
	{
		.name = "retransmits",
		.summary = "what causes TCP retransmits, and for which connections",
		.parts = { { .title = "TCP",
			     .noun = "retransmits",
			     .source = FROM_TRACEPOINTS,
			     .events = { "tcp:tcp_retransmit_skb", "tcp:tcp_retransmit_synack" },
			     .mode = SCOPE_KERNEL,
			     .groupings = { { "cause", meaning_retransmit_cause },
					    { "connection", meaning_connection } },
			     .saved_as = "retransmits",
			     .in_interrupts = true } },
		.needs = "the tcp tracepoints of Linux 4.15",
		.instead = "`ss -ti` counts each connection's retransmits",
	},
	{
		.name = "calls",
		.operand = "FUNCTION",
		.summary = "whether a function or tracepoint is hit, how often, and by whom",
		.parts = { { .title = "Calls",
			     .noun = "calls",
			     .source = FROM_OPERAND,
			     .saved_as = "calls",
			     .groupings = { { "caller", meaning_caller } } } },
		.conclude = conclude_calls,
	},
	{
		.name = "realtime",
		.summary = "what a program's real-time threads do that can make them late",
		.is_realtime = true,
	},
	{
		.name = "off-cpu",
		.summary = "why threads leave the CPU, and for how long",
		.parts = { { .title = "Off the CPU",
			     .noun = "waits",
			     .source = FROM_SWITCHES,
			     .mode = SCOPE_KERNEL,
			     .unit = UNIT_NANOSECONDS,
			     .groupings = { { "reason", meaning_wait_reason },
					    { "who woke whom", meaning_waker } } } },
	},
	{ 0 },
};

const struct question *catalogue_find(const char *name, struct error *error)
{
	struct nearest nearest = { .typed = text_of(name) };

	for (const struct question *question = questions; question->name; question++) {
		if (!strcmp(question->name, name))
			return question;
		nearest_consider(&nearest, "", text_of(question->name));
	}
	error_usage(error, "there is no question '%s'; `poor-perf ask` lists them", name);
	nearest_advise(&nearest, error);
	return NULL;
}

enum ability { UNABLE, PARTLY_ABLE, ABLE };

static const struct {
	const char *word;
	enum style style;
} abilities[] = {
	[UNABLE] = { "no", STYLE_RED },
	[PARTLY_ABLE] = { "partly", STYLE_YELLOW },
	[ABLE] = { "yes", STYLE_GREEN },
};

static enum ability probe_ability(struct error *why)
{
	if (!tracefs_find(why))
		return UNABLE;
	if (probe_check(PROBE_USER, why) < 0)
		error_prefix(why, "not for BINARY:FUNCTION");
	else if (probe_check(PROBE_KERNEL, why) < 0)
		error_prefix(why, "not for kernel functions");
	else
		return ABLE;
	return PARTLY_ABLE;
}

/* Makes the plan that asking would make, so that the list cannot disagree with an answer. */
static enum ability question_ability(const struct question *question, const char *perf,
				     bool sees_machine, struct error *why)
{
	static const char *const command[] = { "true", NULL };
	const struct request request = { .question = question,
					 .perf = perf,
					 .scope.command = sees_machine ? NULL : command };
	enum ability ability = UNABLE;
	struct plan plan;

	if (question->is_realtime)
		return realtime_check(why) < 0 ? UNABLE : ABLE;
	if (question->operand)
		return probe_ability(why);
	if (plan_make(&plan, &request, why) == 0) {
		ability = plan.omissions.length || !sees_machine ? PARTLY_ABLE : ABLE;
		error_set(why, "%s%s%s",
			  sees_machine ? "" : "only of a command, or of your own processes; ",
			  plan.kernel_denied ? "only in user mode; " : "",
			  buffer_string(&plan.omissions));
	}
	plan_free(&plan);
	return ability;
}

void catalogue_print(const char *perf)
{
	static const struct table_column columns[] = { { .heading = "question" },
						       { .heading = "here" },
						       { .heading = "answers" } };
	struct buffer counted = { 0 };
	struct error perf_error;
	bool sees_machine = trial_run(perf, "-e", "cpu-clock", true, &counted, &perf_error) > 0;
	bool perf_works = sees_machine || trial_event(perf, "cpu-clock:u", &perf_error) > 0;
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (const struct question *question = questions; question->name; question++) {
		struct error why = perf_error;
		enum ability ability =
			perf_works ? question_ability(question, perf, sees_machine, &why) : UNABLE;

		table_printf(&table, "%s%s%s", question->name, question->operand ? " " : "",
			     question->operand ? question->operand : "");
		table_add(&table, text_of(abilities[ability].word));
		table_style(&table, abilities[ability].style);
		table_add(&table, text_of(question->summary));
		for (struct text rest = text_of(why.message); ability != ABLE && rest.length;) {
			struct text clause = text_trim(text_cut(&rest, ';'));

			if (!clause.length)
				continue;
			table_add(&table, TEXT(" "));
			table_add(&table, TEXT(" "));
			table_printf(&table, "  %.*s", TEXT_ARGS(clause));
			table_style(&table, STYLE_DIM);
		}
	}
	table_finish(&table, stdout);
	buffer_free(&counted);
}
