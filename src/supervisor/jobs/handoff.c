#include "supervisor/jobs/handoff.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/files.h"

#define JOB_OFFSET ((off_t)sizeof(struct outcome))

/* The outcome has the layout of one release. */
#define FIRST_LINE PACKAGE_STRING "\n"

#define PASSED(key, type, member)                                                                  \
	{                                                                                          \
		FIELD(key, type, struct assignment, member)                                        \
	}

static const struct field assignment_fields[] = {
	PASSED("traced", FIELD_CPUS, settings.traced),
	PASSED("sampled", FIELD_CPUS, settings.sampled),
	PASSED("perf", FIELD_STRING, settings.sampling.perf),
	PASSED("call_graph", FIELD_INT, settings.sampling.call_graph),
	PASSED("no_perf_maps", FIELD_BOOL, settings.sampling.options.no_perf_maps),
	PASSED("threshold_ns", FIELD_INT64, settings.threshold_ns),
	PASSED("miss_threshold_ns", FIELD_INT64, settings.miss_threshold_ns),
	PASSED("period_ns", FIELD_INT64, settings.period_ns),
	PASSED("history_ns", FIELD_INT64, settings.history_ns),
	PASSED("duration_ns", FIELD_INT64, settings.duration_ns),
	PASSED("inlined", FIELD_BOOL, settings.inlined),
	PASSED("oneshot", FIELD_BOOL, settings.oneshot),
	PASSED("stat", FIELD_STRING, settings.stat_set),
	PASSED("output", FIELD_STRING, settings.output),
	PASSED("copy", FIELD_STRING, settings.copy),
	PASSED("output_bytes", FIELD_INT64, settings.output_bytes),
	PASSED("keep", FIELD_STRING, settings.keep),
	PASSED("keep_bytes", FIELD_INT64, settings.keep_bytes),
	PASSED("exec", FIELD_STRING, settings.exec),
	PASSED("exec_timeout_ns", FIELD_INT64, settings.exec_timeout_ns),
	PASSED("prefix", FIELD_CHARS, job.prefix),
	PASSED("sampler_files", FIELD_INT, job.file_counts[JOB_SAMPLER]),
	PASSED("tracker_files", FIELD_INT, job.file_counts[JOB_TRACKER]),
	PASSED("tracer_files", FIELD_INT, job.file_counts[JOB_TRACER]),
	PASSED("streamed", FIELD_BOOL, job.is_streamed),
	PASSED("blind", FIELD_STRING, job.time_lines),
	PASSED("cycles_fd", FIELD_INT, job.cycles_fd),
	PASSED("logs_cycles", FIELD_BOOL, job.logs_cycles),
	PASSED("trace_from_ns", FIELD_INT64, job.trace_from_ns),
	PASSED("progress", FIELD_INT, job.progress),
	PASSED("has_session", FIELD_BOOL, job.judgement.has_session),
	PASSED("has_document", FIELD_BOOL, job.judgement.has_document),
	PASSED("failed", FIELD_BOOL, job.judgement.failed),
	PASSED("samples", FIELD_INT64, job.judgement.samples),
	PASSED("kept_capture", FIELD_CHARS, job.judgement.kept.capture),
	PASSED("kept_data", FIELD_CHARS, job.judgement.kept.data),
	PASSED("tracer_pid", FIELD_INT, job.perf_pids[JOB_TRACER]),
	PASSED("sampler_pid", FIELD_INT, job.perf_pids[JOB_SAMPLER]),
	PASSED("tracker_pid", FIELD_INT, job.perf_pids[JOB_TRACKER]),
	PASSED("failure", FIELD_STRING, job.failure),
	PASSED("log_fd", FIELD_INT, log_fd),
	PASSED("document_fd", FIELD_INT, job.document_fd),
	PASSED("task", FIELD_INT, task),
	{ 0 },
};

static const struct message_form assignment_form = { "assignment", assignment_fields };

static const struct field thread_fields[] = {
	{ "name", FIELD_STRING, .size = sizeof(char *) },
	{ 0 },
};

static const struct message_form thread_form = { "watched", thread_fields };

void handoff_note_stalls(struct outcome *outcome, const struct session *session)
{
	outcome->stall_count = MIN(session->incident_count, WINDOW_MOST_MISSES);
	for (size_t i = 0; i < outcome->stall_count; i++) {
		const struct incident *incident = &session->incidents[i];
		struct outcome_stall *noted = &outcome->stalls[i];

		*noted = (struct outcome_stall){ incident->stall, incident->alike,
						 .cause = incident->verdict.cause };
		noted->unsampled = session->kind != SESSION_UNPROFILED && !incident->stall.source &&
				   noted->cause != CAUSE_SELF && incident->verdict.samples <= 0;
		for (enum share_kind kind = 0; kind < SHARE_KIND_COUNT; kind++)
			noted->share_ns[kind] = incident_share_ns(incident, kind);
		if (!incident->share_count && noted->cause != CAUSE_SELF)
			noted->share_ns[SHARE_UNACCOUNTED] = stall_length_ns(&incident->stall);
	}
}

int handoff_create(struct error *error)
{
	int fd = memfd_create("job", MFD_CLOEXEC);

	if (fd >= 0 && ftruncate(fd, JOB_OFFSET) == 0)
		return fd;
	error_errno(error, "cannot share memory with the worker");
	file_close(&fd);
	return -1;
}

struct outcome *handoff_map(int fd, struct error *error)
{
	void *shared = mmap(NULL, JOB_OFFSET, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (shared != MAP_FAILED)
		return shared;
	error_errno(error, "cannot share memory with the worker");
	return NULL;
}

int handoff_write(int fd, const struct assignment *assignment, struct error *error)
{
	const struct job *job = &assignment->job;
	struct buffer lines = { 0 };
	int result = 0;

	buffer_append(&lines, TEXT(FIRST_LINE));
	message_append(&lines, &assignment_form, assignment);
	message_append(&lines, &window_form, &job->window);
	for (const char *const *name = assignment->settings.expected; name && *name; name++)
		message_append(&lines, &expect_form, name);
	for (const char *const *name = assignment->settings.threads; name && *name; name++)
		message_append(&lines, &thread_form, name);
	for (enum job_perf perf = 0; job->is_streamed && perf < JOB_PERFS; perf++)
		for (int i = 0; i < job->file_counts[perf]; i++)
			message_append(&lines, &excerpt_form, &job->excerpts[perf][i]);
	if (job->session.kind == SESSION_NONE) {
		message_append(&lines, &stall_end_form, &job->ended_stall);
	} else {
		session_write_head(&job->session, &lines);
		session_write_tail(&job->session, job->session.date.string, &lines);
	}
	if (ftruncate(fd, JOB_OFFSET) < 0 || lseek(fd, JOB_OFFSET, SEEK_SET) < 0 ||
	    file_write_all(fd, buffer_text(&lines)) < 0)
		result = error_errno(error, "cannot pass the job to the worker");
	buffer_free(&lines);
	return result;
}

/* They come in the order of the perfs, after the counts. */
static void read_excerpt(struct text line, struct job *job, int *read)
{
	struct excerpt excerpt;
	int index = *read;

	if (!message_read(line, &excerpt_form, &excerpt))
		return;
	for (enum job_perf perf = 0; perf < JOB_PERFS; index -= job->file_counts[perf++])
		if (index >= 0 && index < MIN(job->file_counts[perf], MOST_EXCERPTS))
			job->excerpts[perf][index] = excerpt;
	++*read;
}

static void read_messages(struct text lines, struct assignment *assignment)
{
	struct job *job = &assignment->job;
	struct args expected = { 0 }, threads = { 0 };
	int excerpts = 0;
	char *pattern = NULL;

	if (!text_skip(&lines, FIRST_LINE))
		return;
	session_read_messages(&job->session, lines);
	while (lines.length) {
		struct text line = text_cut(&lines, '\n');

		if (message_read(line, &expect_form, &pattern))
			args_add(&expected, pattern);
		if (message_read(line, &thread_form, &pattern))
			args_add(&threads, pattern);
		read_excerpt(line, job, &excerpts);
		message_read(line, &assignment_form, assignment);
		message_read(line, &window_form, &job->window);
		message_read(line, &stall_end_form, &job->ended_stall);
	}
	free(pattern);
	assignment->settings.expected = (const char *const *)expected.argv;
	assignment->settings.threads = (const char *const *)threads.argv;
}

int handoff_read(int fd, struct assignment *assignment, struct error *error)
{
	off_t size = lseek(fd, 0, SEEK_END) - JOB_OFFSET;
	struct buffer lines = { 0 };

	*assignment = (struct assignment){ 0 };
	if (size > 0 &&
	    pread(fd, buffer_reserve(&lines, (size_t)size), (size_t)size, JOB_OFFSET) == size)
		read_messages((struct text){ lines.bytes, (size_t)size }, assignment);
	buffer_free(&lines);
	if (!assignment->settings.output ||
	    assignment->job.session.incident_count > WINDOW_MOST_MISSES)
		return error_set(error,
				 "the worker was given no job; only " PACKAGE_STRING " starts it");
	return 0;
}
