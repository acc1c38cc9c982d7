/*
 * Makes one perf.data from the samples of one perf and the task records of another.
 *
 * `perf record -C 1` of perf 6.1 records no fork, exec or mmap on another CPU, and no
 * perf keeps those records in a ring. So a second perf, which samples nothing, tracks them on
 * every CPU. With the two spliced, perf script resolves and unwinds as if one had seen it all.
 */
#pragma once

#include "sys/args.h"
#include "sys/cpus.h"
#include "sys/hashmap.h"

/* A process as /proc showed it, for one that is gone before the tracking perf has started. */
struct process_maps {
	int pid;
	const char *comm;
	struct text maps;
};

struct splice {
	const struct args *samples; /* paths: one perf's successive files, at least one */
	const struct args *tasks;   /* the tracker's files; may be empty */
	const struct process_maps *processes;
	size_t process_count;

	/* The samples to keep. */
	cpu_set_t cpus;
	int64_t from_ns;
	int64_t until_ns;
	const struct hashmap *times; /* only those with one of these; or NULL */

	/* That perf recorded nothing but these files, so its summary of losses is about them. */
	bool is_whole_recording;

	/* Without unwinding, they would only give names to the garbage in broken stacks. */
	bool drops_data_mappings;

	/* Set by splice_write(): some processes may lack names. */
	bool tasks_lost;
};

int splice_write(struct splice *splice, const char *path, struct error *error);
