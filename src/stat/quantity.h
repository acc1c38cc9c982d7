/*
 * The quantities behind every figure: which of perf's events measures each, and how the rest follow
 * from those. One that is not known is NAN, and so is all that depends on it.
 */
#pragma once

#include "sys/text.h"

enum quantity {
	NO_QUANTITY,
	SECONDS,

	/* From kernel_stats */
	BUSY_MS,
	CAPACITY_MS,
	PRESSURE_MS,

	/* From net_counters */
	RECEIVED_BYTES,
	RECEIVED_PACKETS,
	RECEIVED_DROPS,
	SENT_BYTES,
	SENT_PACKETS,
	SENT_DROPS,
	RETRANSMITS,

	/* From perf */
	TASK_MS,
	SWITCHES,
	MIGRATIONS,
	FAULTS,
	WAKEUPS,
	INTERRUPTS,
	SOFTIRQS,
	CYCLES,
	INSTRUCTIONS,
	BRANCHES,
	BRANCH_MISSES,
	CACHE_REFERENCES,
	CACHE_MISSES,
	L1_LOADS,
	L1_MISSES,
	LLC_LOADS,
	LLC_MISSES,
	READ_BYTES,
	WRITE_BYTES,
	ALL_SLOTS,
	ISSUED_SLOTS,
	RECOVERY_SLOTS,
	RETIRING_SLOTS,
	BAD_SPECULATION_SLOTS,
	FRONTEND_SLOTS,
	BACKEND_SLOTS,
	HEAVY_SLOTS,
	MISPREDICT_SLOTS,
	FETCH_LATENCY_SLOTS,
	MEMORY_SLOTS,

	/* Percentages of the slots: perf's metrics, or derived. Each level 1 has two parts. */
	RETIRING,
	HEAVY_OPERATIONS,
	LIGHT_OPERATIONS,
	BAD_SPECULATION,
	BRANCH_MISPREDICTS,
	MACHINE_CLEARS,
	FRONTEND_BOUND,
	FETCH_LATENCY,
	FETCH_BANDWIDTH,
	BACKEND_BOUND,
	MEMORY_BOUND,
	CORE_BOUND,

	/* Derived */
	BOTTLENECK, /* one of the twelve above */
	UTILISATION_PERCENT,
	PRESSURE_PERCENT,
	IPC,
	BRANCH_MISS_PERCENT,
	L1_HIT_PERCENT,
	LLC_HIT_PERCENT,
	MISSES_PER_THOUSAND,
	READ_MB_PER_SECOND,
	WRITE_MB_PER_SECOND,
	TOTAL_MB_PER_SECOND,

	QUANTITY_COUNT
};

/* name is an event or a metric, without its PMU and its modifiers. */
enum quantity quantity_of(struct text name);

/* The first of its names. */
struct text quantity_name(enum quantity quantity);

static inline bool quantity_is_topdown(enum quantity quantity)
{
	return quantity >= RETIRING && quantity <= CORE_BOUND;
}

/* Whether its events are to be added up. Otherwise they are different names for one count. */
bool quantity_is_sum(enum quantity quantity);

/* The factor from a count in perf's unit to the quantity; NAN if the unit does not fit. */
double quantity_scale(enum quantity quantity, struct text unit);

/*
 * Fills in whatever follows from the values that are known. cores has a bit for each kind of core
 * that a value covers, or 0 if that is not known; values of different kinds have no ratio.
 */
void quantity_derive(double values[QUANTITY_COUNT], unsigned cores[QUANTITY_COUNT]);

/* "backend_bound", for a value of BOTTLENECK. */
struct text quantity_bottleneck_name(double bottleneck);

/* Whether result is source, or is derived from it. */
bool quantity_is_input_of(enum quantity source, enum quantity result);
