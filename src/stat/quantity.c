#include "stat/quantity.h"

#include <math.h>
#include <strings.h>

#include "sys/memory.h"

#define CACHE_LINE_BYTES 64
#define TOPDOWN_STRIDE 3

/* Each quantity's names, separated by spaces. */
static const char *const names[QUANTITY_COUNT] = {
	[RECEIVED_BYTES] = "rx_bytes",
	[RECEIVED_PACKETS] = "rx_packets",
	[RECEIVED_DROPS] = "rx_drops",
	[SENT_BYTES] = "tx_bytes",
	[SENT_PACKETS] = "tx_packets",
	[SENT_DROPS] = "tx_drops",
	[RETRANSMITS] = "retransmits",
	[TASK_MS] = "task-clock",
	[SWITCHES] = "context-switches cs sched:sched_switch",
	[MIGRATIONS] = "cpu-migrations migrations sched:sched_migrate_task",
	[FAULTS] = "page-faults faults",
	[WAKEUPS] = "sched:sched_wakeup",
	[INTERRUPTS] = ("irq:irq_handler_entry irq_vectors:local_timer_entry "
			"irq_vectors:reschedule_entry irq_vectors:call_function_entry "
			"irq_vectors:call_function_single_entry"),
	[SOFTIRQS] = "irq:softirq_entry",
	[CYCLES] = "cycles cpu-cycles cpu_cycles",
	[INSTRUCTIONS] = "instructions",
	[BRANCHES] = "branches branch-instructions",
	[BRANCH_MISSES] = "branch-misses",
	[CACHE_REFERENCES] = "cache-references",
	[CACHE_MISSES] = "cache-misses",
	[L1_LOADS] = "L1-dcache-loads",
	[L1_MISSES] = "L1-dcache-load-misses",
	[LLC_LOADS] = "LLC-loads",
	[LLC_MISSES] = "LLC-load-misses",
	[READ_BYTES] = ("cas_count_read cas_count_read_sch0 cas_count_read_sch1 data_reads "
			"data_read unc_m_cas_count.rd umc_cas_cmd.rd"),
	[WRITE_BYTES] = ("cas_count_write cas_count_write_sch0 cas_count_write_sch1 data_writes "
			 "data_write unc_m_cas_count.wr umc_cas_cmd.wr"),
	[ALL_SLOTS] = "slots topdown.slots topdown-total-slots",
	[ISSUED_SLOTS] = "topdown-slots-issued",
	[RECOVERY_SLOTS] = "topdown-recovery-bubbles",
	[RETIRING_SLOTS] = "topdown-retiring topdown-slots-retired",
	[BAD_SPECULATION_SLOTS] = "topdown-bad-spec",
	[FRONTEND_SLOTS] = "topdown-fe-bound topdown-fetch-bubbles",
	[BACKEND_SLOTS] = "topdown-be-bound",
	[HEAVY_SLOTS] = "topdown-heavy-ops",
	[MISPREDICT_SLOTS] = "topdown-br-mispredict",
	[FETCH_LATENCY_SLOTS] = "topdown-fetch-lat",
	[MEMORY_SLOTS] = "topdown-mem-bound",

	/* Our own name comes first; it is also Intel's, after "tma_". The others are AMD's. */
	[RETIRING] = "retiring",
	[HEAVY_OPERATIONS] = "heavy_operations retiring_microcode retiring_from_microcode",
	[LIGHT_OPERATIONS] = "light_operations",
	[BAD_SPECULATION] = "bad_speculation",
	[BRANCH_MISPREDICTS] = ("branch_mispredicts bad_speculation_mispredicts "
				"bad_speculation_from_mispredicts"),
	[MACHINE_CLEARS] = "machine_clears",
	[FRONTEND_BOUND] = "frontend_bound",
	[FETCH_LATENCY] = "fetch_latency frontend_bound_latency frontend_bound_by_latency",
	[FETCH_BANDWIDTH] = "fetch_bandwidth",
	[BACKEND_BOUND] = "backend_bound",
	[MEMORY_BOUND] = "memory_bound backend_bound_memory backend_bound_by_memory",
	[CORE_BOUND] = "core_bound",
};

static const struct {
	const char *unit;
	double scale;
	bool bytes;
} units[] = {
	/* Where the kernel gives a controller's event a unit, perf has already multiplied by 64. */
	{ "", CACHE_LINE_BYTES, true }, { "Bytes", 1, true },	  { "B", 1, true },
	{ "KiB", 1 << 10, true },	{ "MiB", 1 << 20, true }, { "MB", 1e6, true },
	{ "GiB", 1 << 30, true },	{ "msec", 1, false },	  { "", 1, false },
	{ "ns", 1e-6, false },
};

/* In place of a scale: result = 100 * (divisor - dividend) / divisor. */
#define HIT_RATE 0

/* result = scale * dividend / divisor, unless it is known already. */
static const struct ratio {
	enum quantity result, dividend, divisor;
	double scale;
} ratios[] = {
	{ UTILISATION_PERCENT, BUSY_MS, CAPACITY_MS, 100 },
	{ UTILISATION_PERCENT, TASK_MS, SECONDS, 0.1 },
	{ PRESSURE_PERCENT, PRESSURE_MS, SECONDS, 0.1 },
	{ IPC, INSTRUCTIONS, CYCLES, 1 },
	{ BRANCH_MISS_PERCENT, BRANCH_MISSES, BRANCHES, 100 },
	{ L1_HIT_PERCENT, L1_MISSES, L1_LOADS, HIT_RATE },
	{ LLC_HIT_PERCENT, LLC_MISSES, LLC_LOADS, HIT_RATE },
	{ MISSES_PER_THOUSAND, CACHE_MISSES, INSTRUCTIONS, 1000 },
	{ READ_MB_PER_SECOND, READ_BYTES, SECONDS, 1e-6 },
	{ WRITE_MB_PER_SECOND, WRITE_BYTES, SECONDS, 1e-6 },
	{ RETIRING, RETIRING_SLOTS, ALL_SLOTS, 100 },
	{ BAD_SPECULATION, BAD_SPECULATION_SLOTS, ALL_SLOTS, 100 },
	{ FRONTEND_BOUND, FRONTEND_SLOTS, ALL_SLOTS, 100 },
	{ BACKEND_BOUND, BACKEND_SLOTS, ALL_SLOTS, 100 },
	{ HEAVY_OPERATIONS, HEAVY_SLOTS, ALL_SLOTS, 100 },
	{ BRANCH_MISPREDICTS, MISPREDICT_SLOTS, ALL_SLOTS, 100 },
	{ FETCH_LATENCY, FETCH_LATENCY_SLOTS, ALL_SLOTS, 100 },
	{ MEMORY_BOUND, MEMORY_SLOTS, ALL_SLOTS, 100 },
};

static bool equal_ignoring_case(struct text a, struct text b)
{
	return a.length == b.length && (!a.length || !strncasecmp(a.bytes, b.bytes, a.length));
}

enum quantity quantity_of(struct text name)
{
	text_skip(&name, "tma_");
	for (enum quantity quantity = NO_QUANTITY; quantity < QUANTITY_COUNT; quantity++)
		for (struct text rest = text_of(names[quantity]); rest.length;)
			if (equal_ignoring_case(text_word(&rest), name))
				return quantity;
	return NO_QUANTITY;
}

struct text quantity_name(enum quantity quantity)
{
	struct text all = text_of(names[quantity]);

	return text_word(&all);
}

static bool is_bytes(enum quantity quantity)
{
	return quantity == READ_BYTES || quantity == WRITE_BYTES;
}

bool quantity_is_sum(enum quantity quantity)
{
	return quantity == INTERRUPTS || is_bytes(quantity);
}

double quantity_scale(enum quantity quantity, struct text unit)
{
	if (!is_bytes(quantity) && quantity != TASK_MS)
		return 1;
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (units[i].bytes == is_bytes(quantity) &&
		    equal_ignoring_case(unit, text_of(units[i].unit)))
			return units[i].scale;
	return NAN;
}

static double divide(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

/* Multiplexed counts are estimates, so a part can exceed its whole. */
static double remainder_of(double whole, double part)
{
	return part > whole ? 0 : whole - part;
}

static void set_if_unknown(double *value, double fallback)
{
	if (isnan(*value))
		*value = fallback;
}

static void derive_slots(double *values, unsigned *cores)
{
	double sum = values[RETIRING_SLOTS] + values[BAD_SPECULATION_SLOTS] +
		     values[FRONTEND_SLOTS] + values[BACKEND_SLOTS];

	/* Ice Lake and later give eight-bit fractions, which need not add up to the slots. */
	if (!isnan(sum)) {
		values[ALL_SLOTS] = sum;
		cores[ALL_SLOTS] = cores[RETIRING_SLOTS];
	}
	set_if_unknown(&values[BAD_SPECULATION_SLOTS],
		       remainder_of(values[ISSUED_SLOTS] + values[RECOVERY_SLOTS],
				    values[RETIRING_SLOTS]));
	set_if_unknown(&values[BACKEND_SLOTS],
		       remainder_of(values[ALL_SLOTS], values[RETIRING_SLOTS] +
							       values[FRONTEND_SLOTS] +
							       values[BAD_SPECULATION_SLOTS]));
}

/* The largest of the four, or the larger part of it where level 2 is known. */
static void derive_bottleneck(double *values)
{
	int largest = RETIRING;
	double sum = 0;

	for (int top = RETIRING; top <= BACKEND_BOUND; top += TOPDOWN_STRIDE) {
		set_if_unknown(&values[top + 2], remainder_of(values[top], values[top + 1]));
		sum += values[top];
		if (values[top] > values[largest])
			largest = top;
	}
	if (largest != RETIRING && !isnan(values[largest + 1]))
		largest += values[largest + 1] >= values[largest + 2] ? 1 : 2;
	values[BOTTLENECK] = isnan(sum) ? (double)NAN : (double)largest;
}

static double ratio_value(const struct ratio *ratio, const double *values)
{
	double dividend = values[ratio->dividend];
	double divisor = values[ratio->divisor];

	if (ratio->scale == HIT_RATE)
		return 100 * divide(remainder_of(divisor, dividend), divisor);
	return ratio->scale * divide(dividend, divisor);
}

static bool is_of_same_cores(const struct ratio *ratio, const unsigned *cores)
{
	return !cores[ratio->dividend] || !cores[ratio->divisor] ||
	       cores[ratio->dividend] == cores[ratio->divisor];
}

void quantity_derive(double values[QUANTITY_COUNT], unsigned cores[QUANTITY_COUNT])
{
	derive_slots(values, cores);
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
		if (is_of_same_cores(ratio, cores))
			set_if_unknown(&values[ratio->result], ratio_value(ratio, values));
	derive_bottleneck(values);
	set_if_unknown(&values[BUSY_MS], values[TASK_MS]);
	values[TOTAL_MB_PER_SECOND] = values[READ_MB_PER_SECOND] + values[WRITE_MB_PER_SECOND];
}

struct text quantity_bottleneck_name(double bottleneck)
{
	struct text rest = text_of(names[(int)bottleneck]);

	return text_word(&rest);
}

bool quantity_is_input_of(enum quantity source, enum quantity result)
{
	if (source == result ||
	    (source >= ALL_SLOTS && source <= CORE_BOUND && result == BOTTLENECK))
		return true;
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
		if (ratio->result == result &&
		    (ratio->dividend == source || ratio->divisor == source))
			return true;
	return false;
}
