/*
 * A perf.data file, mapped for reading: only as much of its layout as is needed to copy records
 * from one file to another. The layout is the kernel's ABI and perf's perf.data-file-format.txt.
 */
#pragma once

#include <linux/perf_event.h>

#include "sys/buffer.h"
#include "sys/hashmap.h"

/* The magic, and this size. */
#define PIPED_HEADER_BYTES 16

/* The first type of the records that perf writes itself, rather than the kernel. */
#define RECORD_FIRST_OF_PERF 64

enum {
	RECORD_ATTR = RECORD_FIRST_OF_PERF,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED,
	RECORD_COMPRESSED2 = 83,
};

/* In the misc of a PERF_RECORD_MMAP2. Headers before Linux 5.12 lack it. */
#define MAPPING_HAS_BUILD_ID (1 << 14)

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct datafile_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size;
	struct file_section attrs;
	struct file_section data; /* a section for each feature follows it */
	struct file_section unused;
	uint64_t features[4];
};

/* Records that lie one after another in memory. */
struct record_run {
	uint64_t offset; /* among all the records */
	struct text bytes;
	struct text mapping; /* the mapped file that holds them; or empty */
};

struct datafile {
	struct text bytes;
	struct datafile_header header;
	uint64_t sample_type; /* of the first event, which perf assumes for all */
	bool mapped;	      /* the bytes are a file's */
	bool piped;	      /* all but the first 16 bytes is records */
	bool has_user_stacks; /* some event copies the stack, for the dwarf unwinder */
	bool has_fp_stacks;   /* some event has the kernel follow a program's frame pointers */

	/* By id, of the events whose samples differ from the first's. */
	struct hashmap sample_types;
	struct hashmap software_events; /* by id, their PERF_COUNT_SW_ numbers */

	/* If there are any, the records are these, and the file gives only their layout. */
	const struct record_run *runs;
	size_t run_count;
};

struct record {
	struct perf_event_header header;
	struct text body; /* without the header, and without the trailer of a non-sample */
	struct text whole;
	uint64_t sample_type;
	uint64_t task;	 /* pid and tid */
	int64_t time_ns; /* 0 if perf synthesised it from /proc */
	int cpu;
};

/* The start of a PERF_RECORD_MMAP2, which the file's name follows. A PERF_RECORD_MMAP has less. */
struct mapping_head {
	int32_t pid, tid;
	uint64_t start, length, file_offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t id_length, reserved[3];
			char id[20];
		};
	};
	uint32_t protection, flags;
};

int datafile_open(struct datafile *file, const char *path, struct error *error);

/* A pipe's RECORD_ATTR holds an event's attributes, and then its ids. False for any other. */
bool datafile_split_attr(const struct record *record, struct text *attributes, struct text *ids);

/* Adds to the layout, if the record is of that type. A zeroed file has no event yet. */
void datafile_learn_event(struct datafile *file, const struct record *record);

/* The time of its last sample, if it has grown to that size; otherwise 0. */
int64_t datafile_cut_off_ns(const char *path, int64_t limit_bytes);

void datafile_close(struct datafile *file);

/* Empty if it does not lie in the file. */
struct text datafile_section(const struct datafile *file, struct file_section section);

struct text datafile_records(const struct datafile *file);

/* Steps through the records. *offset starts at 0. */
bool datafile_next(const struct datafile *file, size_t *offset, struct record *record);

/* The same through other bytes, which are laid out as the file's records are. */
bool datafile_next_in(const struct datafile *file, struct text bytes, size_t *offset,
		      struct record *record);

/* False if the record is of no mapping. The name lies in the record. */
bool datafile_mapping(const struct record *record, struct mapping_head *head, struct text *name);

/* Whether a sample's call chain has an address in that range. */
bool datafile_chain_has(const struct record *record, uint64_t start, uint64_t end);

/* How much of a sample's body comes before its registers and its copy of the user stack. */
size_t datafile_bytes_before_stack(const struct record *record);

/* The one at that index among a sample's user registers; 0 if it has none. */
uint64_t datafile_user_register(const struct record *record, size_t index);

/* Which software event a sample is of, in a file whose events differ in layout; or -1. */
int datafile_software_event(const struct datafile *file, const struct record *record);

/* The raw payload of a tracepoint's sample; empty if there is none. */
struct text datafile_payload(const struct record *record);

/* Appends a non-sample record with the trailer that sample_type calls for. */
void datafile_encode(const struct record *record, uint64_t sample_type, struct buffer *out);
