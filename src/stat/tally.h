/*
 * Adds up perf stat's counts by row (a CPU, a socket, a cgroup) and by counter, for the current
 * interval and in total. Its size depends on the rows and counters, never on the intervals.
 */
#pragma once

#include "perf/stat_line.h"
#include "stat/quantity.h"
#include "sys/error.h"
#include "sys/hashmap.h"

#define TALLY_COUNTERS_MAX 256
#define TALLY_ROWS_MAX 8192

/* An event or a metric. On a hybrid CPU, one counter covers all kinds of core. */
struct counter {
	enum quantity quantity;
	double scale;
	char unit[16];
	bool supported;
	bool metric; /* a percentage, which is averaged and not summed */
};

struct count {
	double value;
	double counted_percent;
	unsigned cores; /* as for quantity_derive() */
};

/* One row's numbers for an interval, or in total. Its texts are the tally's. */
struct result {
	struct text place;
	struct text cgroup;
	double values[QUANTITY_COUNT];
	struct count counts[TALLY_COUNTERS_MAX];
	double counted_percent; /* the least of any counter */
};

struct tally {
	struct hashmap counters; /* by name */
	struct hashmap rows;
	struct hashmap sources;
	struct hashmap pmus; /* of a hybrid CPU */
	int64_t interval;    /* how many have been closed */
	double total_seconds;
	bool watches_cpus; /* rather than following threads */
	int64_t repeats;   /* lines left out, because the interval had them already */
};

void tally_init(struct tally *tally);
void tally_free(struct tally *tally);
int tally_add(struct tally *tally, const struct stat_line *line, struct error *error);

struct tally_listener {
	/* May set BUSY_MS, CAPACITY_MS and PRESSURE_MS, before anything is derived. */
	void (*complete)(void *state, struct result *result);
	void (*show)(void *state, const struct result *result);
	void *state;
};

/* Ends the interval, and shows each row that it had. seconds may be NAN. */
void tally_close(struct tally *tally, double seconds, const struct tally_listener *listener);

void tally_total(const struct tally *tally, size_t row, struct result *result);

/* Sets each value to a number if the supported counters can yield it, and to NAN if not. */
void tally_possible(const struct tally *tally, double values[QUANTITY_COUNT]);
