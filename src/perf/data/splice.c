#include "perf/data/splice.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "perf/data/features.h"
#include "perf/data/losses.h"
#include "profile/bytes.h"
#include "sys/clock.h"
#include "sys/files.h"

struct output {
	const struct splice *splice;
	struct spliced *spliced;
	const struct record_visitor *visitor;
	bool tracked;		   /* a tracker's file has listed the tasks at its start */
	int64_t tracked_from_ns;   /* the time of the tracker's first real record */
	struct hashmap known_pids; /* from that list, and from /proc snapshots */
	bool left_out_losses;	   /* which a summary would repeat */
	cpu_set_t finished;	   /* the CPUs that have had a sample or a loss after until_ns */
};

/* mapping is the mapped file that the record lies in; or empty. */
static void choose(struct output *output, const struct record *record, struct text mapping)
{
	struct spliced *spliced = output->spliced;
	struct record_run *last =
		spliced->run_count ? &spliced->runs[spliced->run_count - 1] : NULL;
	uint64_t offset = last ? last->offset + last->bytes.length : 0;

	if (last && text_end(last->bytes) == record->whole.bytes)
		last->bytes.length += record->whole.length;
	else
		*MEMORY_PUSH(spliced->runs, spliced->run_count, spliced->run_capacity) =
			(struct record_run){ offset, record->whole, mapping };
	if (output->visitor)
		output->visitor->visit(output->visitor->context, record);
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
	datafile_encode(record, output->spliced->file.sample_type, &output->spliced->task_records);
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
			output->spliced->tasks_lost = true;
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
	if (record->time_ns < splice->from_ns || !cpus_has(&splice->cpus, record->cpu))
		return false;

	/* A full ring is reported when it has room again, and lost all since its last sample. */
	return record->time_ns <= splice->until_ns || (record->header.type == PERF_RECORD_LOST &&
						       !cpus_has(&output->finished, record->cpu));
}

static void put_samples(struct output *output, const struct datafile *file, bool last_file)
{
	struct record record;

	for (size_t offset = 0; datafile_next(file, &offset, &record);) {
		uint32_t type = record.header.type;

		if (is_wanted(output, &record, last_file))
			choose(output, &record, file->bytes);
		else if (type == PERF_RECORD_LOST)
			output->left_out_losses = true;
		if (record.time_ns > output->splice->until_ns &&
		    (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST))
			cpus_add(&output->finished, record.cpu);
	}
}

static void put_all_tasks(struct output *output)
{
	const struct splice *splice = output->splice;
	struct spliced *spliced = output->spliced;
	struct datafile file;
	struct record record;
	struct error ignored;

	for (size_t i = 0; i < splice->process_count; i++)
		put_process(output, &splice->processes[i]);
	for (size_t i = 0; i < splice->tasks->count; i++) {
		if (datafile_open(&file, splice->tasks->argv[i], &ignored) == 0)
			put_tasks(output, &file);
		else
			spliced->tasks_lost = true;
		datafile_close(&file);
	}

	/* Only now does the buffer stay where it is. */
	for (size_t offset = 0;
	     spliced->task_records.length &&
	     datafile_next_in(&spliced->file, buffer_text(&spliced->task_records), &offset,
			      &record);)
		choose(output, &record, TEXT(""));
}

int splice_open(struct spliced *spliced, const struct splice *splice,
		const struct record_visitor *visitor, struct error *error)
{
	static const struct record_run no_records = { .bytes.bytes = "" };
	struct output output = { splice, spliced, visitor, .tracked_from_ns = NEVER_NS };
	size_t count = splice->samples->count;

	*spliced = (struct spliced){ .sources = memory_alloc(count, sizeof(struct datafile)),
				     .source_count = count };
	for (size_t i = 0; i < count; i++) {
		if (datafile_open(&spliced->sources[i], splice->samples->argv[i], error) < 0) {
			splice_close(spliced);
			return -1;
		}
	}
	spliced->file = spliced->sources[count - 1];
	put_all_tasks(&output);
	for (size_t i = 0; i < count; i++)
		put_samples(&output, &spliced->sources[i], i + 1 == count);
	spliced->file.runs = spliced->runs ?: &no_records;
	spliced->file.run_count = spliced->run_count ?: 1;
	hashmap_free(&output.known_pids);
	return 0;
}

void splice_close(struct spliced *spliced)
{
	for (size_t i = 0; i < spliced->source_count; i++)
		datafile_close(&spliced->sources[i]);
	free(spliced->sources);
	free(spliced->runs);
	buffer_free(&spliced->task_records);
	*spliced = (struct spliced){ 0 };
}

struct writing {
	const struct datafile *file;
	const struct hashmap *stack_tids;
	FILE *stream;
};

static bool must_lose_stack(const struct writing *writing, const struct record *record)
{
	int32_t task[2];

	memcpy(task, &record->task, sizeof(task));
	return writing->stack_tids && record->header.type == PERF_RECORD_SAMPLE &&
	       record->sample_type & PERF_SAMPLE_STACK_USER &&
	       hashmap_find(writing->stack_tids, HASHMAP_KEY(task[1])) == HASHMAP_ABSENT;
}

/* Zeros say that there are no registers and no stack, and stand for the words that follow those. */
static void write_without_stack(const struct record *record, FILE *stream)
{
	static const uint64_t zeros[4];
	struct perf_event_header header = record->header;
	size_t kept = datafile_bytes_before_stack(record);
	size_t added = MIN(sizeof(zeros), record->body.length - kept);

	header.size = (uint16_t)(sizeof(header) + kept + added);
	fwrite(&header, sizeof(header), 1, stream);
	fwrite(record->body.bytes, 1, kept, stream);
	fwrite(zeros, 1, added, stream);
}

static int write_records(void *context, struct error *error)
{
	const struct writing *writing = context;
	struct record record;

	(void)error;
	for (size_t offset = 0; datafile_next(writing->file, &offset, &record);)
		if (must_lose_stack(writing, &record))
			write_without_stack(&record, writing->stream);
		else
			fwrite(record.whole.bytes, 1, record.whole.length, writing->stream);
	return 0;
}

int splice_write(const struct splice *splice, const struct hashmap *stack_tids, const char *path,
		 struct error *error)
{
	struct spliced spliced;
	struct writing writing = { &spliced.file, stack_tids, NULL };
	int result = -1;

	if (splice_open(&spliced, splice, NULL, error) < 0)
		return -1;
	writing.stream = file_create(path, error);
	if (writing.stream) {
		datafile_write(&spliced.file, writing.stream, write_records, &writing, error);
		result = file_finish(writing.stream, path, error);
	}
	splice_close(&spliced);
	return result;
}
