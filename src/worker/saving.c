#include "worker/saving.h"

#include <fcntl.h>

#include "supervisor/jobs/keep.h"
#include "sys/files.h"
#include "ui/log.h"

#define SPOOLED_SESSION "session"
#define SPOOLED_CAPTURE "capture."

static void add_culprits(const struct share *shares, size_t count, struct hashmap *tids)
{
	for (size_t i = 0; i < count; i++)
		hashmap_add(tids, HASHMAP_KEY(shares[i].holder.culprit.tid));
}

static void find_named_threads(const struct session *session, struct hashmap *tids)
{
	for (const struct incident *incident = session->incidents;
	     incident < session->incidents + session->incident_count; incident++) {
		hashmap_add(tids, HASHMAP_KEY(incident->stall.tid));
		hashmap_add(tids, HASHMAP_KEY(incident->verdict.culprit.tid));
		add_culprits(incident->shares, incident->share_count, tids);
		add_culprits(incident->links, incident->link_count, tids);
	}
}

/*
 * A part whose code could not be named is written as a perf.data, for convert to name. The trace's
 * stacks are already only those of a miss's threads, and without them it may not count as a miss.
 */
static int write_capture(const struct judged_job *judged, const char *prefix, struct error *error)
{
	const struct splice splices[CAPTURE_PARTS] = {
		[CAPTURE_STACKS] = perf_files_stacks(&judged->files, &judged->stack_times),
		[CAPTURE_SAMPLES] = perf_files_samples(&judged->files, &judged->samples),
	};
	struct hashmap named = { 0 };
	int result = 0;

	if (!judged->capture.manifest.window.kind)
		return error_set(error, "its temporary files are gone");
	find_named_threads(&judged->explanation.session, &named);
	for (enum capture_part part = 0; result == 0 && part < CAPTURE_PARTS; part++)
		if (judged->capture.parts[part].incomplete)
			result = splice_write(&splices[part],
					      part == CAPTURE_SAMPLES ? &named : NULL,
					      capture_data_path(prefix, part).string, error);
	hashmap_free(&named);
	return result ?: capture_write(&judged->capture, prefix, error);
}

/* Each of these two leaves its path empty if it fails. */
static int keep_capture(const struct judged_job *judged, const char *name, char path[PATH_MAX],
			struct error *error)
{
	char prefix[PATH_MAX];

	snprintf(path, PATH_MAX, "%s.capture", name);
	snprintf(prefix, sizeof(prefix), "%s.capture/", name);
	if (mkdir(path, S_IRWXU) < 0)
		error_errno(error, "cannot make the directory %s", path);
	else if (write_capture(judged, prefix, error) < 0)
		keep_remove(path);
	else
		return 0;
	*path = '\0';
	return -1;
}

static int keep_samples(const struct judged_job *judged, const char *name, char path[PATH_MAX],
			struct error *error)
{
	const struct splice splice = perf_files_samples(&judged->files, &judged->samples);

	if (!perf_files_last_samples(&judged->files))
		return 0;
	snprintf(path, PATH_MAX, "%s.data", name);
	if (splice_write(&splice, NULL, path, error) == 0)
		return 0;
	keep_remove(path);
	*path = '\0';
	return -1;
}

int saving_keep(const struct judged_job *judged, struct kept_paths *kept, struct error *error)
{
	const struct assignment *assignment = judged->files.assignment;
	char name[KEPT_NAME_BYTES];
	struct error failure;
	int result;

	if (keep_name(&assignment->settings, name, error) < 0)
		return -1;
	result = keep_capture(judged, name, kept->capture, &failure);
	result |= keep_samples(judged, name, kept->data, &failure);
	if (result < 0 && (result = keep_perf_files(&assignment->job, name, kept, error)) == 0)
		log_warning("perf's own files are kept, as %s.*: %s", name, failure.message);
	keep_trim(&assignment->settings, name);
	return result;
}

int saving_spool(const struct judged_job *judged, const struct text *parts, size_t count,
		 bool with_capture, struct error *error)
{
	const struct job *job = &judged->files.assignment->job;
	const struct job_path path = job_path(job, SPOOLED_SESSION);
	int fd = file_open_output(path.string, O_TRUNC, FILE_PRIVATE, error);
	int result = fd < 0 ? -1 : 0;

	for (size_t i = 0; result == 0 && i < count; i++)
		if (file_write_all(fd, parts[i]) < 0)
			result = error_errno(error, "cannot write %s", path.string);
	file_close(&fd);
	if (result == 0 && with_capture)
		result = write_capture(judged, job_path(job, SPOOLED_CAPTURE).string, error);
	return result;
}

int saving_map_session(const struct job *job, struct text *lines, struct error *error)
{
	return file_map(job_path(job, SPOOLED_SESSION).string, lines, error);
}

void saving_restore(struct judged_job *judged, const struct assignment *assignment)
{
	struct error ignored;

	perf_files_open(&judged->files, assignment);
	judged->samples = assignment->job.window;
	if (capture_read(&judged->capture, job_path(&assignment->job, SPOOLED_CAPTURE).string,
			 &ignored) < 0)
		judged->capture.manifest.window.kind = WINDOW_NONE;
}
