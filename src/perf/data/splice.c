#include "perf/data/splice.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "perf/data/features.h"
#include "perf/data/losses.h"
#include "profile/bytes.h"
#include "sys/clock.h"
#include "sys/files.h"

struct output {
	struct splice *splice;
	FILE *stream;
	uint64_t sample_type;
	bool tracked;		   /* a tracker's file has listed the tasks at its start */
	int64_t tracked_from_ns;   /* the time of the tracker's first real record */
	struct hashmap known_pids; /* from that list, and from /proc snapshots */
	bool left_out_losses;	   /* which a summary would repeat */
	struct buffer scratch;
};

static void put(struct output *output, struct text bytes)
{
	fwrite(bytes.bytes, 1, bytes.length, output->stream);
}

/* Each record about a task starts with its pid. */
static struct text pid_of(const struct record *record)
{
	return (struct text){ record->body.bytes, MIN(record->body.length, sizeof(int32_t)) };
}

static void put_encoded(struct output *output, const struct record *record)
{
	if (!record->time_ns)
		hashmap_add(&output->known_pids, pid_of(record));
	output->scratch.length = 0;
	datafile_encode(record, output->sample_type, &output->scratch);
	put(output, buffer_text(&output->scratch));
}

static bool is_about_a_task(const struct record *record)
{
	uint32_t type = record->header.type;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
		       PERF_RECORD_MISC_KERNEL;
	return type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

/* A record whose body is head and then name, terminated and padded to a whole word. */
static void put_synthetic(struct output *output, uint32_t type, struct text head, struct text name)
{
	struct record record = { .header = { type, PERF_RECORD_MISC_USER, 0 } };
	struct buffer body = { 0 };

	buffer_append(&body, head);
	buffer_append(&body, name);
	do
		buffer_append_byte(&body, '\0');
	while (body.length % sizeof(uint64_t));
	record.body = buffer_text(&body);
	put_encoded(output, &record);
	buffer_free(&body);
}

/* line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void put_mapping(struct output *output, int pid, struct text line)
{
	struct mapping_head head = { pid, pid, .protection = PROT_READ | PROT_EXEC,
				     .flags = MAP_PRIVATE };
	struct text range = text_word(&line), device;
	uint64_t end, major, minor;

	if (!text_contains(text_word(&line), "x") ||
	    !text_to_hex(text_word(&line), &head.file_offset) ||
	    !text_to_hex(text_cut(&range, '-'), &head.start) || !text_to_hex(range, &end))
		return;
	head.length = end - head.start;
	device = text_word(&line);
	if (text_to_hex(text_cut(&device, ':'), &major) && text_to_hex(device, &minor) &&
	    bytes_to_decimal(text_word(&line), &head.inode)) {
		head.major = (uint32_t)major;
		head.minor = (uint32_t)minor;
	}
	line = text_trim(line);
	put_synthetic(output, PERF_RECORD_MMAP2, BYTES_OF(head),
		      line.length ? line : TEXT("//anon"));
}

static void put_process(struct output *output, const struct process_maps *process)
{
	const int32_t task[] = { process->pid, process->pid };

	put_synthetic(output, PERF_RECORD_COMM, BYTES_OF(task), text_of(process->comm));
	for (struct text rest = process->maps; rest.length;)
		put_mapping(output, process->pid, text_cut(&rest, '\n'));
}

/* Each file starts with records synthesised from /proc. Only those of the first are needed. */
static void put_tasks(struct output *output, const struct datafile *file)
{
	struct record record;

	for (size_t offset = 0; datafile_next(file, &offset, &record);) {
		if (losses_told_by(&record))
			output->splice->tasks_lost = true;
		if (!is_about_a_task(&record) || (!record.time_ns && output->tracked))
			continue;
		if (output->splice->drops_data_mappings &&
		    record.header.type == PERF_RECORD_MMAP2 &&
		    record.header.misc & PERF_RECORD_MISC_MMAP_DATA)
			continue;
		if (record.time_ns && record.time_ns < output->tracked_from_ns)
			output->tracked_from_ns = record.time_ns;
		if (record.time_ns <= output->splice->until_ns)
			put_encoded(output, &record);
	}
	output->tracked = true;
}

static bool is_wanted(const struct output *output, const struct record *record, bool last_file)
{
	const struct splice *splice = output->splice;

	/* Without rounds, perf sorts the whole file by time, which interleaves the two sources. */
	if (record->header.type == RECORD_FINISHED_ROUND)
		return false;

	/*
	 * The sampling perf's task records cover the time before the tracker started. Skip known
	 * processes: a fork record would reset one whose exec, on another CPU, this perf missed.
	 */
	if (is_about_a_task(record))
		return (record->time_ns ? record->time_ns < output->tracked_from_ns :
					  !output->tracked) &&
		       hashmap_find(&output->known_pids, pid_of(record)) == HASHMAP_ABSENT;

	if (!record->time_ns && record->header.type == PERF_RECORD_LOST_SAMPLES)
		return splice->is_whole_recording && !output->left_out_losses;

	/* The kernel's own maps and the like, which each file repeats. */
	if (!record->time_ns)
		return last_file;
	if (record->header.type != PERF_RECORD_SAMPLE && !losses_told_by(record))
		return true;
	if (splice->times)
		return hashmap_find(splice->times, HASHMAP_KEY(record->time_ns)) != HASHMAP_ABSENT;
	return record->time_ns >= splice->from_ns && record->time_ns <= splice->until_ns &&
	       cpus_has(&splice->cpus, record->cpu);
}

static void put_samples(struct output *output, const struct datafile *file, bool last_file)
{
	struct record record;

	for (size_t offset = 0; datafile_next(file, &offset, &record);)
		if (is_wanted(output, &record, last_file))
			put(output, record.whole);
		else if (record.header.type == PERF_RECORD_LOST)
			output->left_out_losses = true;
}

static int put_data(void *context, struct error *error)
{
	struct output *output = context;
	struct splice *splice = output->splice;
	struct datafile file;

	for (size_t i = 0; i < splice->process_count; i++)
		put_process(output, &splice->processes[i]);
	for (size_t i = 0; i < splice->tasks->count; i++) {
		if (datafile_open(&file, splice->tasks->argv[i], error) == 0)
			put_tasks(output, &file);
		else
			splice->tasks_lost = true;
		datafile_close(&file);
	}
	for (size_t i = 0; i < splice->samples->count; i++) {
		if (datafile_open(&file, splice->samples->argv[i], error) < 0)
			return -1;
		put_samples(output, &file, i + 1 == splice->samples->count);
		datafile_close(&file);
	}
	return 0;
}

int splice_write(struct splice *splice, const char *path, struct error *error)
{
	struct output output = { .splice = splice, .tracked_from_ns = NEVER_NS };
	struct datafile last;
	int result = -1;

	if (datafile_open(&last, splice->samples->argv[splice->samples->count - 1], error) < 0)
		return -1;
	output.sample_type = last.sample_type;
	output.stream = file_create(path, error);
	if (output.stream) {
		result = datafile_write(&last, output.stream, put_data, &output, error);
		if (file_finish(output.stream, path, error) < 0)
			result = -1;
	}
	buffer_free(&output.scratch);
	hashmap_free(&output.known_pids);
	datafile_close(&last);
	return result;
}
