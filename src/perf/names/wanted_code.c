#include "perf/names/wanted_code.h"

#include <stdlib.h>

#include "sys/memory.h"

/* With fewer, the busiest may only have run first after a hog that perf was too late for. */
#define ENOUGH_SAMPLES 3

struct want {
	struct stall stall;
	int pid;
};

/* The memory in which one process has generated code. */
struct generated {
	struct mapping_head *mappings;
	size_t count;
	size_t capacity;
};

void wanted_code_add(struct wanted_code *wanted, const struct stall *stall, int pid)
{
	*MEMORY_PUSH(wanted->wants, wanted->count, wanted->capacity) = (struct want){ *stall, pid };
}

static bool next_sample(const struct datafile *file, size_t *offset, struct record *record,
			int *pid)
{
	while (datafile_next(file, offset, record)) {
		memcpy(pid, &record->task, sizeof(*pid));
		if (record->header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

static bool is_busiest(const struct datafile *file, const struct stall *stall, int pid)
{
	struct hashmap samples = HASHMAP_OF(int64_t);
	int64_t most = ENOUGH_SAMPLES, own;
	struct record record;
	int sampled;

	for (size_t offset = 0; next_sample(file, &offset, &record, &sampled);) {
		if (sampled && stall_contains(stall, record.cpu, record.time_ns)) {
			int64_t *count = hashmap_entry(&samples, HASHMAP_KEY(sampled));

			++*count;
			most = MAX(most, *count);
		}
	}
	own = *(int64_t *)hashmap_entry(&samples, HASHMAP_KEY(pid));
	hashmap_free(&samples);
	return own == most;
}

static struct generated find_generated(const struct aliases *aliases, int pid)
{
	const struct recording_facts *facts = aliases->facts;
	struct generated code = { 0 };

	for (size_t i = 0; i < facts->mapping_count; i++) {
		const struct recorded_mapping *mapping = &facts->mappings[i];

		if (mapping->head.pid == pid && mapping->alias != NO_ALIAS &&
		    aliases_find(aliases, aliases_name(aliases, mapping->alias))->kind == ALIAS_JIT)
			*MEMORY_PUSH(code.mappings, code.count, code.capacity) = mapping->head;
	}
	return code;
}

/*
 * Each frame is a word of the sample: its address, or in its call chain or its copy of the stack.
 */
static bool points_into(const struct record *sample, const struct generated *code)
{
	uint64_t word;

	for (size_t at = 0; at + sizeof(word) <= sample->body.length; at += sizeof(word)) {
		memcpy(&word, sample->body.bytes + at, sizeof(word));
		for (size_t i = 0; i < code->count; i++)
			if (word - code->mappings[i].start < code->mappings[i].length)
				return true;
	}
	return false;
}

static bool ran_in(const struct datafile *file, const struct stall *stall, int pid,
		   const struct generated *code)
{
	struct record record;
	int sampled;

	for (size_t offset = 0; next_sample(file, &offset, &record, &sampled);)
		if (sampled == pid && stall_contains(stall, record.cpu, record.time_ns) &&
		    points_into(&record, code))
			return true;
	return false;
}

bool wanted_code_is_generated(const struct wanted_code *wanted, const struct aliases *aliases,
			      int pid)
{
	const struct datafile *file = &aliases->facts->file;
	struct generated code = find_generated(aliases, pid);
	bool found = false;

	for (size_t i = 0; i < wanted->count && !found; i++) {
		const struct want *want = &wanted->wants[i];

		if (want->pid == pid ||
		    (want->pid == WANTED_BUSIEST && is_busiest(file, &want->stall, pid)))
			found = ran_in(file, &want->stall, pid, &code);
	}
	free(code.mappings);
	return found;
}

void wanted_code_free(struct wanted_code *wanted)
{
	free(wanted->wants);
	*wanted = (struct wanted_code){ 0 };
}
