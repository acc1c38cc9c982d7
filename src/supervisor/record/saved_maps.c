#include "supervisor/record/saved_maps.h"

#include <fcntl.h>

#include "sys/files.h"
#include "sys/proc_reader.h"

struct saving {
	const struct job *job;
	size_t asked;
	int pid;
};

/* The suspects of all the job's incidents, in order; NULL after the last that is saved. */
static const struct suspect *suspect_at(const struct job *job, size_t index)
{
	for (size_t i = 0, left = index; index < SAVED_MAPS_MAX && i < job->session.incident_count;
	     i++) {
		const struct incident *incident = &job->session.incidents[i];

		if (left < incident->suspect_count)
			return &incident->suspects[left];
		left -= incident->suspect_count;
	}
	return NULL;
}

static bool next_maps(void *state, char path[PROC_PATH_BYTES])
{
	struct saving *saving = state;
	const struct suspect *suspect = suspect_at(saving->job, saving->asked++);

	saving->pid = suspect ? suspect->pid : 0;
	snprintf(path, PROC_PATH_BYTES, "/proc/%d/maps", saving->pid);
	return suspect;
}

static void save_maps(void *state, struct text maps)
{
	const struct saving *saving = state;
	struct error ignored;
	int fd = file_open_output(job_maps_path(saving->job, saving->pid).string, O_TRUNC,
				  FILE_PRIVATE, &ignored);

	if (fd >= 0)
		file_write_all(fd, maps);
	file_close(&fd);
}

void saved_maps_write(const struct job *job)
{
	struct saving saving = { .job = job };

	if (suspect_at(job, 0))
		proc_read(&(struct proc_visitor){ next_maps, save_maps, &saving });
}

void saved_maps_read(const struct job *job, struct saved_maps *maps)
{
	const struct suspect *suspect;
	struct error ignored;

	*maps = (struct saved_maps){ 0 };
	for (size_t i = 0; (suspect = suspect_at(job, i)); i++)
		if (file_load(job_maps_path(job, suspect->pid).string, SIZE_MAX, &maps->contents[i],
			      &ignored) == 0)
			maps->processes[maps->count++] =
				(struct process_maps){ suspect->pid, suspect->comm,
						       buffer_text(&maps->contents[i]) };
}

void saved_maps_free(struct saved_maps *maps)
{
	for (size_t i = 0; i < SAVED_MAPS_MAX; i++)
		buffer_free(&maps->contents[i]);
}
