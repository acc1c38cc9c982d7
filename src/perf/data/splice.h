/*
 * Presents the samples of one perf and the task records of another as one perf.data, without
 * copying the samples.
 *
 * `perf record -C 1` of perf 6.1 records no fork, exec or mmap on another CPU, and no
 * history keeps those records for long. So a second perf, which samples nothing, tracks them on
 * every CPU. With the two spliced, perf script resolves and unwinds as if one had seen it all.
 */
#pragma once

#include "perf/data/datafile.h"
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
};

/* It must not move while it is open. */
struct spliced {
	struct datafile file; /* to read the chosen records from */
	bool tasks_lost;      /* some processes may lack names */

	struct datafile *sources;
	size_t source_count;
	struct buffer task_records;
	struct record_run *runs;
	size_t run_count;
	size_t run_capacity;
};

/* Shown each record as it is chosen, which spares its caller another walk. */
struct record_visitor {
	void (*visit)(void *context, const struct record *record);
	void *context;
};

/* visitor may be NULL. On failure nothing is left open. */
int splice_open(struct spliced *spliced, const struct splice *splice,
		const struct record_visitor *visitor, struct error *error);
void splice_close(struct spliced *spliced);

/*
 * Writes it as a file. If stack_tids is given, only those threads' samples keep their registers and
 * the raw bytes of their stacks.
 */
int splice_write(const struct splice *splice, const struct hashmap *stack_tids, const char *path,
		 struct error *error);
