/*
 * What a perf.data says of where and when it was made, of its processes and of their mappings.
 */
#pragma once

#include "perf/data/losses.h"
#include "perf/data/splice.h"
#include "perf/names/runtimes.h"
#include "symbols/build_id.h"
#include "sys/clock.h"

struct recorded_process {
	int64_t start_ns;	 /* 0 if it was there before */
	int64_t first_sample_ns; /* of its own or of a descendant's; NEVER_NS if there is none */
	bool of_command;
	enum runtime runtime;
};

struct recorded_mapping {
	struct mapping_head head;
	struct text path;
	struct build_id id;
	int64_t time_ns; /* at which it surely existed */
	bool of_kernel;
	bool listed; /* perf read it in /proc */
	const char *record;
	uint32_t alias; /* for the caller */
};

struct recording_facts {
	struct datafile file;
	struct spliced spliced; /* owns the file, if that is a splice */
	bool compressed;
	bool has_auxtrace;
	bool cut_off; /* in the pipe format */
	struct losses losses;

	bool same_host;
	bool same_boot;
	struct text release;
	int64_t wall_offset_ns; /* from the samples' clock */
	int64_t first_ns;
	int64_t last_ns;

	struct hashmap processes; /* by pid */
	struct hashmap ids;	  /* by path, as perf listed them at the end */

	/* In the file's order; of the kernel, and of the processes that have samples. */
	struct recorded_mapping *mappings;
	size_t mapping_count;
	size_t mapping_capacity;
};

/*
 * Reads the splice, or the file at path if that is NULL. own says that we have just recorded it.
 * command is the pid of the command that we started, or 0.
 */
int recording_facts_read(struct recording_facts *facts, const char *path,
			 const struct splice *splice, bool own, int command, struct error *error);

/* NULL if the recording has nothing of it. */
const struct recorded_process *recording_process(const struct recording_facts *facts, int pid);

/* Empty if perf listed none. */
struct build_id recording_listed_id(const struct recording_facts *facts, struct text path);

/* A file's time on the samples' clock. */
int64_t recording_time_ns(const struct recording_facts *facts, struct timespec wall);

void recording_facts_free(struct recording_facts *facts);
