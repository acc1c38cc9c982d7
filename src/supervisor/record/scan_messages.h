/*
 * What the supervisor and poor-perf-scan tell each other, on a socket that is the scanner's
 * standard input. The scanner does nothing but on an order, and answers each with one or more
 * reports.
 *
 * An order says which bytes to read and which to free, so a scanner can be replaced at any time.
 */
#pragma once

#include "profile/blind.h"
#include "supervisor/detect/trigger.h"
#include "supervisor/detect/watched_threads.h"
#include "supervisor/record/job.h"
#include "supervisor/settings.h"

/* The converter is the scanner under this name. Then come its release, and the watched threads. */
#define SCANNER_NAME PACKAGE_NAME "-scan"

#define SCAN_MOST_DISCARDS 64
#define SCAN_MOST_MISSES 32

struct scan_order {
	struct stream_order {
		int serial; /* of the part to read; 0 for none */
		struct excerpt excerpt;
		int64_t flushed_ns;
	} streams[JOB_PERFS];
	cpu_set_t traced;
	int64_t threshold_ns;
	int64_t most_events_hz; /* of one CPU */
	int64_t stop_ns; /* once the trace is read until then, no miss is to be held back; or 0 */
	struct thread_rules rules;
	int table_fd; /* of the cycles' figures */
	int log_fd;
	int64_t reported_ns; /* an earlier scanner has reported the misses until then */

	size_t discard_count;
	struct byte_range discards[SCAN_MOST_DISCARDS];
};

struct thread_miss {
	struct trigger trigger;
	struct cycle_facts cycle;
	bool is_ours; /* without our own processes it would not have been one */

	/* In case the thread ends before it is looked up. */
	enum policy policy;
	char cgroup[CGROUP_BYTES];
};

struct scan_report {
	bool is_last; /* for its order */
	struct stream_report {
		int serial;
		int64_t head_end;
		int64_t offset;
		int64_t newest_ns;
		int64_t complete_ns; /* perf's rounds show that no earlier record is to come */
		bool is_outdated;    /* a new perf would know more */
	} streams[JOB_PERFS];
	int64_t read_ns; /* every miss that had ended a second before has been reported */
	struct thread_places places;

	/* Since the report before. */
	struct time_range unseen[BLIND_REASON_COUNT]; /* zeroed where there was no such time */
	bool has_rates;				      /* a second of the trace has been measured */
	cpu_set_t busy;
	int64_t highest_hz;
	size_t miss_count;
	struct thread_miss misses[SCAN_MOST_MISSES];
};
