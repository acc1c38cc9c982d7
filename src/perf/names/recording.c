#include "perf/names/recording.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "perf/data/ending.h"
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
	struct text *mappings; /* records, which matter only if their processes turn out to have
				  samples */
	size_t mapping_count;
	size_t mapping_capacity;
	bool samples_lack_pids;
	struct ending ending;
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

/* When a sample first could have lain in it; NEVER_NS if none could. */
static int64_t first_use_ns(const struct scan *scan, const struct recorded_mapping *mapping)
{
	const struct recording_facts *facts = scan->facts;
	const struct recorded_process *process = recording_process(facts, mapping->head.pid);

	if (mapping->of_kernel || scan->samples_lack_pids)
		return MIN(facts->first_ns, facts->last_ns);
	return process ? process->first_sample_ns : NEVER_NS;
}

static void add_mapping(const struct scan *scan, const struct record *record)
{
	struct recorded_mapping mapping = { .listed = !record->time_ns,
					    .record = record->whole.bytes };
	struct recording_facts *facts = scan->facts;
	struct mapping_head *head = &mapping.head;
	struct recorded_process *process;

	if (!datafile_mapping(record, head, &mapping.path))
		return;
	mapping.of_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (first_use_ns(scan, &mapping) == NEVER_NS)
		return;
	mapping.time_ns = record->time_ns ?: first_use_ns(scan, &mapping);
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

static void add_record(void *context, const struct record *record)
{
	struct scan *scan = context;
	struct recording_facts *facts = scan->facts;
	uint32_t type = record->header.type;
	struct fork fork;

	facts->compressed |= type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
	facts->has_auxtrace |= type == RECORD_AUXTRACE_INFO;
	ending_add(&scan->ending, record);
	if (type == PERF_RECORD_SAMPLE) {
		add_sample(scan, record);
	} else if (type == RECORD_BUILD_ID) {
		add_listed_id(facts, record);
	} else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) {
		*MEMORY_PUSH(scan->mappings, scan->mapping_count, scan->mapping_capacity) =
			record->whole;
	} else if (type != PERF_RECORD_FORK) {
		losses_add_record(&facts->losses, record);
	} else if (record->body.length >= sizeof(fork)) {
		memcpy(&fork, record->body.bytes, sizeof(fork));
		if (fork.pid == fork.parent_pid)
			return;
		process_of(facts, fork.pid)->start_ns = record->time_ns;
		*MEMORY_PUSH(scan->forks, scan->fork_count, scan->fork_capacity) = fork;
	}
}

/*
 * A child runs in its parent's mappings. Forks on different CPUs come in no order, but most follow
 * their parent's, so the passes go in turn with that order and against it.
 */
static void follow_forks(const struct scan *scan)
{
	for (bool changed = true, backwards = false; changed; backwards = !backwards) {
		changed = false;
		for (size_t i = 0; i < scan->fork_count; i++) {
			const struct fork *fork =
				&scan->forks[backwards ? scan->fork_count - 1 - i : i];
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

static int scan_file(struct scan *scan, const char *path, struct error *error)
{
	struct recording_facts *facts = scan->facts;
	struct record record;
	size_t end = 0;

	if (datafile_open(&facts->file, path, error) < 0)
		return -1;
	while (datafile_next(&facts->file, &end, &record))
		add_record(scan, &record);
	facts->cut_off = ending_is_early(&scan->ending, &facts->file, end) && !facts->has_auxtrace;
	return 0;
}

static int scan_splice(struct scan *scan, const struct splice *splice, struct error *error)
{
	struct recording_facts *facts = scan->facts;

	if (splice_open(&facts->spliced, splice, &(struct record_visitor){ add_record, scan },
			error) < 0)
		return -1;
	facts->file = facts->spliced.file;
	return 0;
}

int recording_facts_read(struct recording_facts *facts, const char *path,
			 const struct splice *splice, bool own, int command, struct error *error)
{
	struct scan scan = { .facts = facts };
	struct record record;
	struct text listed;

	*facts = (struct recording_facts){ .first_ns = NEVER_NS,
					   .processes = HASHMAP_OF(struct recorded_process),
					   .ids = HASHMAP_OF(struct build_id) };
	if ((splice ? scan_splice(&scan, splice, error) : scan_file(&scan, path, error)) < 0)
		return -1;
	if (command)
		process_of(facts, command)->of_command = true;
	listed = datafile_feature(&facts->file, FEATURE_BUILD_ID);
	for (size_t offset = 0; datafile_next_in(&facts->file, listed, &offset, &record);)
		add_listed_id(facts, &record);
	follow_forks(&scan);
	for (size_t i = 0; i < scan.mapping_count; i++)
		if (datafile_next_in(&facts->file, scan.mappings[i], &(size_t){ 0 }, &record))
			add_mapping(&scan, &record);
	find_origin(facts, path, own);
	free(scan.mappings);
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
	if (!facts->spliced.source_count)
		datafile_close(&facts->file);
	splice_close(&facts->spliced);
	hashmap_free(&facts->processes);
	hashmap_free(&facts->ids);
	free(facts->mappings);
	*facts = (struct recording_facts){ 0 };
}
