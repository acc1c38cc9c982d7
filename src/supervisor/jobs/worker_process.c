#include "supervisor/jobs/worker_process.h"

#include <stdatomic.h>

#include "supervisor/jobs/fallback.h"
#include "supervisor/service/async_io.h"
#include "sys/files.h"

int worker_process_open(struct worker_process *worker, struct error *error)
{
	worker->handoff_fd = handoff_create(error);
	if (worker->handoff_fd >= 0)
		worker->outcome = handoff_map(worker->handoff_fd, error);
	if (worker->outcome)
		return 0;
	file_close(&worker->handoff_fd);
	return -1;
}

static void enter_place(const void *placement)
{
	placement_enter(placement, ROLE_WORKER);
}

static int spawn(struct worker_process *worker, struct assignment *assignment, struct error *error)
{
	struct child_plan plan = { .in = { CHILD_FD, worker->handoff_fd },
				   .out.kind = CHILD_INHERIT,
				   .err.kind = CHILD_INHERIT,
				   .keep_fds = { assignment->log_fd,
						 MAX(assignment->job.document_fd, 0) },
				   .close_others = true,
				   .without_wait = true };
	struct fallback fallback = { assignment, worker->outcome };
	char *const argv[] = { WORKER_NAME, NULL };
	char program[32];

	snprintf(program, sizeof(program), "/proc/self/fd/%d", worker->converter_fd);
	if (assignment->task == TASK_ESTIMATE) {
		plan.in_child = fallback_main;
		plan.context = &fallback;
	} else {
		plan.argv = argv;
		plan.program = program;
		plan.before_exec = enter_place;
		plan.context = (void *)worker->placement;
	}
	return child_start(&worker->child, &plan, error);
}

int worker_process_start(struct worker_process *worker, struct assignment assignment,
			 struct error *error)
{
	struct outcome *outcome;

	if (!worker->outcome && worker_process_open(worker, error) < 0)
		return -1;
	outcome = worker->outcome;
	*outcome = (struct outcome){ outcome->patience, .output_gone = outcome->output_gone,
				     .output_blocked = outcome->output_blocked };
	handoff_note_stalls(outcome, &assignment.job.session);
	assignment.log_fd = async_io_log_fd();
	if (handoff_write(worker->handoff_fd, &assignment, error) < 0 ||
	    spawn(worker, &assignment, error) < 0)
		return -1;
	worker_process_place(worker);
	return 0;
}

enum worker_state worker_process_poll(struct worker_process *worker, struct error *error)
{
	bool running, died;

	if (!worker->child.pid)
		return WORKER_IDLE;
	running = child_poll(&worker->child);
	worker->metrics->failures += atomic_exchange(&worker->outcome->failures, 0);
	if (running)
		return WORKER_BUSY;
	died = child_result(&worker->child, "the worker", error) < 0 && !worker->child.timed_out;
	worker_process_release(worker);
	worker->metrics->failures += died;
	return died ? WORKER_DIED : WORKER_ENDED;
}

void worker_process_place(const struct worker_process *worker)
{
	if (worker->child.running)
		placement_apply(worker->placement, worker->child.pid, ROLE_WORKER);
}

void worker_process_release(struct worker_process *worker)
{
	child_release(&worker->child);
	worker->child.pid = 0;
}
