#include "supervisor/jobs/hook_queue.h"

#include <sys/mman.h>

#include "perf/workload.h"
#include "supervisor/service/async_io.h"
#include "sys/files.h"
#include "ui/json.h"
#include "ui/log.h"

#define MOST_WAITING 64

int hook_queue_check(const char *program, struct error *error)
{
	if (json_require("--exec", error) < 0)
		return -1;
	if (workload_find(program, error) == 0)
		return 0;
	error_prefix(error, "--exec");
	return error_advise(error, "it takes one program, without arguments");
}

int hook_queue_create_document(struct error *error)
{
	int fd = memfd_create("verdict", MFD_CLOEXEC);

	return fd < 0 ? error_errno(error, "cannot pass the verdict to --exec") : fd;
}

void hook_queue_init(struct hook_queue *queue, const struct settings *settings,
		     const struct worker_process *worker)
{
	*queue =
		(struct hook_queue){ settings, *worker, .current_fd = -1, .deadline_ns = NEVER_NS };
	queue->worker.hurried = true; /* the program is the user's, and runs as any other */
	queue_init(&queue->documents, MOST_WAITING, sizeof(int));
}

void hook_queue_add(struct hook_queue *queue, int document_fd)
{
	if (queue_push(&queue->documents, &document_fd))
		return;
	file_close(&document_fd);
	queue->worker.metrics->failures++;
	log_error("%s is not run for this session, since %d others wait for it; make it quicker, "
		  "or lower --exec-timeout",
		  queue->settings->exec, MOST_WAITING);
}

static void finish_current(struct hook_queue *queue)
{
	file_close(&queue->current_fd);
	async_io_write_metrics();
}

static void start_next(struct hook_queue *queue)
{
	struct error error;

	while (queue->current_fd >= 0 || queue_pop(&queue->documents, &queue->current_fd)) {
		const struct assignment assignment = { *queue->settings, .task = TASK_RUN_HOOK,
						       .job.document_fd = queue->current_fd };

		if (worker_process_start(&queue->worker, assignment, &error) == 0)
			return;
		queue->worker.metrics->failures++;
		log_error("cannot run %s: %s", queue->settings->exec, error.message);
		finish_current(queue);
	}
}

void hook_queue_poll(struct hook_queue *queue, int64_t now_ns)
{
	struct error error;
	enum worker_state state = worker_process_poll(&queue->worker, &error);

	if (state == WORKER_DIED)
		log_error("while it ran %s, %s", queue->settings->exec, error.message);
	if (state == WORKER_DIED || state == WORKER_ENDED)
		finish_current(queue);
	if (state == WORKER_BUSY)
		return;
	if (now_ns >= queue->deadline_ns)
		hook_queue_drop(queue);
	else
		start_next(queue);
}

bool hook_queue_is_empty(const struct hook_queue *queue)
{
	return queue->current_fd < 0 && !queue_length(&queue->documents);
}

void hook_queue_drop(struct hook_queue *queue)
{
	int dropped = 0;

	worker_process_release(&queue->worker);
	while (queue->current_fd >= 0 || queue_pop(&queue->documents, &queue->current_fd)) {
		file_close(&queue->current_fd);
		dropped++;
	}
	if (!dropped)
		return;
	queue->worker.metrics->failures += dropped;
	log_error("stopping without running %s for the last %d of the sessions that were written",
		  queue->settings->exec, dropped);
}
