#include "stat/set.h"

#include <math.h>
#include <stdio.h>

#include "perf/perf.h"
#include "perf/tracefs.h"
#include "perf/trial.h"
#include "stat/series.h"
#include "ui/log.h"
#include "ui/nearest.h"

/* The kernel accepts these only in a group whose leader is slots. */
#define TOPDOWN_1(pmu, end)                                                                        \
	pmu "slots" end "," pmu "topdown-retiring" end "," pmu "topdown-bad-spec" end "," pmu      \
	    "topdown-fe-bound" end "," pmu "topdown-be-bound" end
#define TOPDOWN_2(pmu, end)                                                                        \
	TOPDOWN_1(pmu, end)                                                                        \
	"," pmu "topdown-heavy-ops" end "," pmu "topdown-br-mispredict" end "," pmu                \
	"topdown-fetch-lat" end "," pmu "topdown-mem-bound" end

static const struct figure cpu_figures[] = {
	{ "utilisation_percent", "busy%", UTILISATION_PERCENT, 1 },
	{ "cpu_ms", "cpu-ms", BUSY_MS, 2 },
	{ "context_switches", "switches", SWITCHES, 0 },
	{ "migrations", "migrations", MIGRATIONS, 0 },
	{ "page_faults", "faults", FAULTS, 0 },
	{ "cycles", "cycles", CYCLES, 0 },
	{ "instructions", "instructions", INSTRUCTIONS, 0 },
	{ "ipc", "IPC", IPC, 2 },
	{ "branch_misses", "branch-misses", BRANCH_MISSES, 0 },
	{ "branch_miss_percent", "missed%", BRANCH_MISS_PERCENT, 2 },
	{ 0 },
};

static const struct event_list cpu_events[] = {
	{ "-e", "page-faults,cycles,instructions,branches,branch-misses" },
	{ 0 },
};

static const struct figure cache_figures[] = {
	{ "cache_references", "references", CACHE_REFERENCES, 0 },
	{ "cache_misses", "misses", CACHE_MISSES, 0 },
	{ "l1_hit_percent", "L1-hit%", L1_HIT_PERCENT, 2 },
	{ "llc_hit_percent", "LLC-hit%", LLC_HIT_PERCENT, 2 },
	{ "instructions", "instructions", INSTRUCTIONS, 0 },
	{ "misses_per_1000_instructions", "MPKI", MISSES_PER_THOUSAND, 2 },
	{ 0 },
};

static const struct event_list cache_events[] = {
	{ "-e", "cache-references,cache-misses,instructions,"
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses" },
	{ "-e", "cache-references,cache-misses,instructions" },
	{ 0 },
};

static const struct figure memory_figures[] = {
	{ "read_mb_per_second", "read-MB/s", READ_MB_PER_SECOND, 1 },
	{ "write_mb_per_second", "write-MB/s", WRITE_MB_PER_SECOND, 1 },
	{ "total_mb_per_second", "total-MB/s", TOTAL_MB_PER_SECOND, 1 },
	{ "read_bytes", "read-bytes", READ_BYTES, 0 },
	{ "write_bytes", "write-bytes", WRITE_BYTES, 0 },
	{ 0 },
};

static const struct event_list memory_events[] = {
	/* Xeon; Xeon 6, with two sub-channels; Core to the 10th generation; later Core; Zen 4 on */
	{ "-e", "uncore_imc/cas_count_read/,uncore_imc/cas_count_write/" },
	{ "-e", "uncore_imc/cas_count_read_sch0/,uncore_imc/cas_count_read_sch1/,"
		"uncore_imc/cas_count_write_sch0/,uncore_imc/cas_count_write_sch1/" },
	{ "-e", "uncore_imc/data_reads/,uncore_imc/data_writes/" },
	{ "-e", "uncore_imc_free_running/data_read/,uncore_imc_free_running/data_write/" },
	{ "-e", "umc_cas_cmd.rd,umc_cas_cmd.wr" },
	{ 0 },
};

static const struct figure topdown_figures[] = {
	{ "retiring_percent", "retiring%", RETIRING, 1 },
	{ "bad_speculation_percent", "bad-spec%", BAD_SPECULATION, 1 },
	{ "frontend_bound_percent", "frontend%", FRONTEND_BOUND, 1 },
	{ "backend_bound_percent", "backend%", BACKEND_BOUND, 1 },
	{ "heavy_operations_percent", "heavy%", HEAVY_OPERATIONS, 1 },
	{ "light_operations_percent", "light%", LIGHT_OPERATIONS, 1 },
	{ "branch_mispredicts_percent", "mispred%", BRANCH_MISPREDICTS, 1 },
	{ "machine_clears_percent", "clears%", MACHINE_CLEARS, 1 },
	{ "fetch_latency_percent", "latency%", FETCH_LATENCY, 1 },
	{ "fetch_bandwidth_percent", "bandwidth%", FETCH_BANDWIDTH, 1 },
	{ "memory_bound_percent", "memory%", MEMORY_BOUND, 1 },
	{ "core_bound_percent", "core%", CORE_BOUND, 1 },
	{ "bottleneck", "bottleneck", BOTTLENECK, 0 },
	{ 0 },
};

static const struct event_list topdown_events[] = {
	/* Intel's hybrid CPUs, Sapphire Rapids and Ice Lake; AMD and ARM; Intel before Ice Lake */
	{ "-e", "{" TOPDOWN_2("cpu_core/", "/") "}" },
	{ "-e", "{" TOPDOWN_2("", "") "}" },
	{ "-e", "{" TOPDOWN_1("", "") "}" },
	{ "-M", "PipelineL1,PipelineL2" },
	{ "-M", "TopdownL1,TopdownL2" },
	{ "-M", "TopdownL1" },
	{ "-e", "{topdown-total-slots,topdown-slots-retired,topdown-recovery-bubbles,"
		"topdown-fetch-bubbles,topdown-slots-issued}" },
	{ 0 },
};

static const struct figure sched_figures[] = {
	{ "context_switches", "switches", SWITCHES, 0 },
	{ "wakeups", "wake-ups", WAKEUPS, 0 },
	{ "migrations", "migrations", MIGRATIONS, 0 },
	{ "interrupts", "interrupts", INTERRUPTS, 0 },
	{ "softirqs", "softirqs", SOFTIRQS, 0 },
	{ "pressure_percent", "pressure%", PRESSURE_PERCENT, 1 },
	{ 0 },
};

static const struct event_list sched_events[] = { { "-e", "context-switches,cpu-migrations" },
						  { 0 } };

/* On x86, irq_handler_entry misses the local timer and inter-processor interrupts. */
static const char *const sched_tracepoints[] = {
	"sched:sched_wakeup",
	"irq:softirq_entry",
	"irq:irq_handler_entry",
	"irq_vectors:local_timer_entry",
	"irq_vectors:reschedule_entry",
	"irq_vectors:call_function_entry",
	"irq_vectors:call_function_single_entry",
	NULL,
};

static const struct figure net_figures[] = {
	{ "rx_bytes", "rx-bytes", RECEIVED_BYTES, 0 },
	{ "rx_packets", "rx-packets", RECEIVED_PACKETS, 0 },
	{ "rx_drops", "rx-drops", RECEIVED_DROPS, 0 },
	{ "tx_bytes", "tx-bytes", SENT_BYTES, 0 },
	{ "tx_packets", "tx-packets", SENT_PACKETS, 0 },
	{ "tx_drops", "tx-drops", SENT_DROPS, 0 },
	{ "retransmits", "retransmits", RETRANSMITS, 0 },
	{ 0 },
};

const struct set sets[] = {
	{ .name = "cpu",
	  .summary = "utilisation, switches, migrations, faults, IPC and branch misses",
	  .figures = cpu_figures,
	  .event_lists = cpu_events,
	  .kernel_events = "context-switches,cpu-migrations" },
	{ .name = "cache",
	  .summary = "references, misses, hit rates, misses per thousand instructions",
	  .figures = cache_figures,
	  .event_lists = cache_events,
	  .required = CACHE_MISSES,
	  .needs = "hardware counters for the caches",
	  .instead = "`poor-perf stat cpu` counts page faults, and `poor-perf ask cpu` shows "
		     "where the time goes" },
	{ .name = "memory",
	  .summary = "read and write bandwidth of each socket's memory controllers",
	  .figures = memory_figures,
	  .event_lists = memory_events,
	  .required = READ_BYTES,
	  .needs = "hardware counters in the memory controllers (uncore_imc or amd_umc)",
	  .instead = "`poor-perf stat cpu` counts page faults, and `poor-perf ask allocations` "
		     "shows who takes memory",
	  .per_socket = true },
	{ .name = "topdown",
	  .summary = "retiring, bad speculation, front-end or back-end bound",
	  .figures = topdown_figures,
	  .event_lists = topdown_events,
	  .required = BOTTLENECK,
	  .needs = "hardware counters for pipeline slots",
	  .instead = "`poor-perf stat cpu` shows utilisation, and `poor-perf ask cpu` where the "
		     "time goes" },
	{ .name = "sched",
	  .summary = "switches, wake-ups, migrations, interrupts, softirqs, CPU pressure",
	  .figures = sched_figures,
	  .event_lists = sched_events,
	  .tracepoints = sched_tracepoints,
	  .kernel_only = true },
	{ .name = "net",
	  .summary = "bytes, packets, drops and retransmits of each container's network",
	  .figures = net_figures,
	  .of_network = true },
	{ 0 },
};

const struct set *set_find(const char *name, struct error *error)
{
	struct nearest nearest = { .typed = text_of(name) };

	for (const struct set *set = sets; set->name; set++) {
		if (!strcmp(set->name, name))
			return set;
		nearest_consider(&nearest, "", text_of(set->name));
	}
	error_usage(error, "there is no set '%s'; choose %s", name, sets->name);
	for (const struct set *set = sets + 1; set->name; set++) {
		size_t used = strlen(error->message);

		snprintf(error->message + used, sizeof(error->message) - used, "%s %s",
			 set[1].name ? "," : " or", set->name);
	}
	nearest_advise(&nearest, error);
	return NULL;
}

bool set_uses(const struct set *set, enum quantity quantity)
{
	for (const struct figure *figure = set->figures; quantity && figure->key; figure++)
		if (quantity_is_input_of(quantity, figure->quantity))
			return true;
	return false;
}

const struct set *set_guess(const struct tally *tally)
{
	double possible[QUANTITY_COUNT];
	const struct set *best = NULL;
	int most = 0;

	tally_possible(tally, possible);
	for (const struct set *set = sets; set->name; set++) {
		int shown = 0;

		for (const struct figure *figure = set->figures; figure->key; figure++)
			shown += !isnan(possible[figure->quantity]);
		if (shown > most) {
			most = shown;
			best = set;
		}
	}
	return best;
}

static bool supports_all(const struct tally *tally)
{
	for (size_t i = 0; i < tally->counters.count; i++)
		if (!((struct counter *)hashmap_value(&tally->counters, i))->supported)
			return false;
	return true;
}

/*
 * 1 if the list works, 0 if not, -1 if perf cannot run. perf's exit status is not enough: it is 0
 * on "<not supported>", and perf 6.1 counts its default events in place of an unknown metric.
 */
static int try_event_list(const struct set *set, const struct event_list *candidate,
			  const char *perf, struct error *error)
{
	double possible[QUANTITY_COUNT];
	struct buffer output = { 0 };
	int result = trial_run(perf, candidate->option, candidate->events, set->per_socket, &output,
			       error);
	struct series series;

	series_init(&series);
	if (result > 0)
		result = series_feed(&series, buffer_text(&output), error) < 0 ? -1 : 1;

	/* A metric's name is printed even if it has no value, for lack of an event or only of time.
	 */
	if (result > 0 && !strcmp(candidate->option, "-M"))
		result = supports_all(&series.tally);
	tally_possible(&series.tally, possible);
	series_free(&series);
	buffer_free(&output);
	return result > 0 ? !isnan(possible[set->required]) : result;
}

static void add_tracepoints(const struct set *set, struct args *args)
{
	struct buffer list = { 0 };
	struct error error;

	if (!tracefs_find(&error)) {
		log_warning("some figures will be missing: %s", error.message);
		return;
	}
	for (const char *const *name = set->tracepoints; *name; name++)
		if (tracefs_has_event(*name))
			buffer_printf(&list, "%s%s", list.length ? "," : "", *name);
	if (list.length)
		args_add(args, "-e", buffer_string(&list));
	buffer_free(&list);
}

int set_add_events(const struct set *set, const char *perf, bool user_only, struct args *args,
		   struct error *error)
{
	if (set->of_network)
		return error_usage(error, "the set '%s' is only for poor-perf stat", set->name);
	if (set->kernel_events && !user_only)
		args_add(args, "-e", set->kernel_events);
	for (const struct event_list *candidate = set->event_lists; candidate->events;
	     candidate++) {
		int works = set->required ? try_event_list(set, candidate, perf, error) : 1;

		if (works < 0)
			return -1;
		if (!works)
			continue;
		args_add(args, candidate->option, candidate->events);
		if (set->tracepoints)
			add_tracepoints(set, args);
		return 0;
	}
	if (perf_check(perf, NULL, error) < 0)
		return -1;
	return error_set(error, "the set '%s' needs %s, and perf finds none here (%s); %s",
			 set->name, set->needs, "virtual machines seldom have them", set->instead);
}
