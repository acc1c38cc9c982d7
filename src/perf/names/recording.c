#include "perf/names/recording.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "perf/data/features.h"
#include "sys/clock.h"

/* In the misc of an entry of the table of build ids. */
#define ENTRY_HAS_LENGTH (1 << 15)

struct id_entry {
	int32_t pid;
	char id[20];
	uint8_t length, reserved[3];
};

/* The start of a PERF_RECORD_FORK. */
struct fork {
	int32_t pid, parent_pid;
};

struct scan {
	struct recording_facts *facts;
	struct fork *forks;
	size_t fork_count;
	size_t fork_capacity;
	bool samples_lack_pids;
};

static struct recorded_process *process_of(struct recording_facts *facts, int pid)
{
	size_t known = facts->processes.count;
	struct recorded_process *process = hashmap_entry(&facts->processes, HASHMAP_KEY(pid));

	if (facts->processes.count > known)
		process->first_sample_ns = NEVER_NS;
	return process;
}

static int pid_of(const struct record *record)
{
	int32_t pid;

	memcpy(&pid, &record->task, sizeof(pid));
	return pid;
}

static void add_listed_id(struct recording_facts *facts, const struct record *record)
{
	struct text rest = text_from(record->whole, sizeof(record->header));
	struct id_entry entry;

	if (rest.length < sizeof(entry))
		return;
	memcpy(&entry, rest.bytes, sizeof(entry));
	rest = text_from(rest, sizeof(entry));
	if (!(record->header.misc & ENTRY_HAS_LENGTH) || entry.length > sizeof(entry.id))
		entry.length = sizeof(entry.id);
	*(struct build_id *)hashmap_entry(&facts->ids, text_cut(&rest, '\0')) =
		build_id_of_bytes((struct text){ entry.id, entry.length });
}

static void add_sample(struct scan *scan, const struct record *record)
{
	struct recording_facts *facts = scan->facts;
	struct recorded_process *process = process_of(facts, pid_of(record));
	int64_t time_ns = MAX(MIN(record->time_ns, NEVER_NS / 4), 0);

	scan->samples_lack_pids |= !(record->sample_type & PERF_SAMPLE_TID);
	process->first_sample_ns = MIN(process->first_sample_ns, time_ns);
	facts->first_ns = MIN(facts->first_ns, time_ns);
	facts->last_ns = MAX(facts->last_ns, time_ns);
}

static void add_mapping(struct recording_facts *facts, const struct record *record)
{
	struct recorded_mapping mapping = { .time_ns = record->time_ns,
					    .listed = !record->time_ns,
					    .record = record->whole.bytes };
	struct mapping_head *head = &mapping.head;
	struct recorded_process *process;

	if (!datafile_mapping(record, head, &mapping.path))
		return;
	mapping.of_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (record->header.type == PERF_RECORD_MMAP2 &&
	    record->header.misc & MAPPING_HAS_BUILD_ID) {
		mapping.id = build_id_of_bytes(
			(struct text){ head->id, MIN(head->id_length, sizeof(head->id)) });
		head->inode = head->major = head->minor = 0;
	}
	*MEMORY_PUSH(facts->mappings, facts->mapping_count, facts->mapping_capacity) = mapping;
	process = process_of(facts, head->pid);
	process->runtime = runtime_of_file(mapping.path) ?: process->runtime;
}

static void add_record(struct scan *scan, const struct record *record)
{
	struct recording_facts *facts = scan->facts;
	uint32_t type = record->header.type;
	struct fork fork;

	facts->compressed |= type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
	facts->has_auxtrace |= type == RECORD_AUXTRACE_INFO;
	if (type == PERF_RECORD_SAMPLE) {
		add_sample(scan, record);
	} else if (type == RECORD_BUILD_ID) {
		add_listed_id(facts, record);
	} else if (type != PERF_RECORD_FORK) {
		add_mapping(facts, record);
	} else if (record->body.length >= sizeof(fork)) {
		memcpy(&fork, record->body.bytes, sizeof(fork));
		if (fork.pid == fork.parent_pid)
			return;
		process_of(facts, fork.pid)->start_ns = record->time_ns;
		*MEMORY_PUSH(scan->forks, scan->fork_count, scan->fork_capacity) = fork;
	}
}

/* A child runs in its parent's mappings. Forks on different CPUs come in no order. */
static void follow_forks(const struct scan *scan)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < scan->fork_count; i++) {
			const struct fork *fork = &scan->forks[i];
			struct recorded_process *parent = process_of(scan->facts, fork->parent_pid);
			struct recorded_process *child = process_of(scan->facts, fork->pid);

			if (child->start_ns && child->first_sample_ns < parent->first_sample_ns) {
				parent->first_sample_ns = child->first_sample_ns;
				changed = true;
			}
			if (parent->of_command && !child->of_command)
				changed = child->of_command = true;
		}
	}
}

static void keep_mappings_in_use(const struct scan *scan)
{
	struct recording_facts *facts = scan->facts;
	size_t kept = 0;

	for (size_t i = 0; i < facts->mapping_count; i++) {
		struct recorded_mapping *mapping = &facts->mappings[i];
		int64_t used_ns = mapping->of_kernel || scan->samples_lack_pids ?
					  MIN(facts->first_ns, facts->last_ns) :
					  process_of(facts, mapping->head.pid)->first_sample_ns;

		mapping->time_ns = mapping->time_ns ?: used_ns;
		if (used_ns != NEVER_NS)
			facts->mappings[kept++] = *mapping;
	}
	facts->mapping_count = kept;
}

/* It is its length, and then its bytes with padding. */
static struct text feature_string(const struct datafile *file, enum feature feature)
{
	struct text bytes = datafile_feature(file, feature);

	bytes = text_from(bytes, MIN(sizeof(uint32_t), bytes.length));
	return text_cut(&bytes, '\0');
}

static int64_t wall_offset_ns(const struct recording_facts *facts, const char *path)
{
	const struct text bytes = datafile_feature(&facts->file, FEATURE_CLOCK_DATA);
	struct {
		uint32_t version, clock;
		uint64_t wall_ns, clock_ns;
	} clocks;
	struct stat status;

	if (bytes.length >= sizeof(clocks)) {
		memcpy(&clocks, bytes.bytes, sizeof(clocks));
		return (int64_t)(clocks.wall_ns % (NEVER_NS / 2) -
				 clocks.clock_ns % (NEVER_NS / 4));
	}

	/* perf finished the file just after the last sample. */
	return stat(path, &status) < 0 ? 0 : clock_ns_of(status.st_mtim) - facts->last_ns;
}

static void find_origin(struct recording_facts *facts, const char *path, bool own)
{
	struct utsname machine;

	uname(&machine);
	facts->release = feature_string(&facts->file, FEATURE_OSRELEASE);
	facts->wall_offset_ns =
		own ? clock_wall_ns() - clock_now_ns() : wall_offset_ns(facts, path);
	facts->same_host =
		own || text_is(feature_string(&facts->file, FEATURE_HOSTNAME), machine.nodename);
	facts->same_boot = own || (facts->same_host && text_is(facts->release, machine.release) &&
				   facts->last_ns + facts->wall_offset_ns >= clock_boot_wall_ns());
}

int recording_facts_read(struct recording_facts *facts, const char *path, bool own, int command,
			 struct error *error)
{
	struct scan scan = { .facts = facts };
	struct record record;
	struct text listed;

	*facts = (struct recording_facts){ .first_ns = NEVER_NS,
					   .processes = HASHMAP_OF(struct recorded_process),
					   .ids = HASHMAP_OF(struct build_id) };
	if (datafile_open(&facts->file, path, error) < 0)
		return -1;
	if (command)
		process_of(facts, command)->of_command = true;
	for (size_t offset = 0; datafile_next(&facts->file, &offset, &record);)
		add_record(&scan, &record);
	listed = datafile_feature(&facts->file, FEATURE_BUILD_ID);
	for (size_t offset = 0; datafile_next_in(&facts->file, listed, &offset, &record);)
		add_listed_id(facts, &record);
	follow_forks(&scan);
	keep_mappings_in_use(&scan);
	find_origin(facts, path, own);
	free(scan.forks);
	return 0;
}

const struct recorded_process *recording_process(const struct recording_facts *facts, int pid)
{
	uint32_t id = hashmap_find(&facts->processes, HASHMAP_KEY(pid));

	return id == HASHMAP_ABSENT ? NULL : hashmap_value(&facts->processes, id);
}

struct build_id recording_listed_id(const struct recording_facts *facts, struct text path)
{
	uint32_t id = hashmap_find(&facts->ids, path);

	return id == HASHMAP_ABSENT ? (struct build_id){ "" } :
				      *(struct build_id *)hashmap_value(&facts->ids, id);
}

int64_t recording_time_ns(const struct recording_facts *facts, struct timespec wall)
{
	return clock_ns_of(wall) - facts->wall_offset_ns;
}

void recording_facts_free(struct recording_facts *facts)
{
	datafile_close(&facts->file);
	hashmap_free(&facts->processes);
	hashmap_free(&facts->ids);
	free(facts->mappings);
	*facts = (struct recording_facts){ 0 };
}
