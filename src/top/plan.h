/*
 * What poor-perf top was asked to do, validated. It borrows its strings.
 */
#pragma once

#include "perf/record_spec.h"

enum top_order { ORDER_SELF, ORDER_TOTAL, ORDER_FUNCTION, ORDER_PROCESS, ORDER_COUNT };

/* What is shown of a snapshot. The screen's keys change it. */
struct top_choice {
	enum top_order order;
	const char *filter;   /* a part of the name of a process, function or file; or NULL */
	const char *function; /* to show its callers instead of the table; or NULL */
};

struct top_plan {
	struct scope scope;
	const char *perf;
	const char *event;
	int frequency_hz;
	enum call_graph call_graph;
	struct record_options options;
	bool inlined;

	int64_t interval_ns;
	int count; /* of snapshots; 0 for no limit */
	int limit; /* of the rows of a plain snapshot; likewise */
	bool plain;
	struct top_choice choice;
};
