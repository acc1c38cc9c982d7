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

/* The worker reads a job's excerpts from the streams' own files. */
static void keep_streams(const struct job *job, struct child_plan *plan)
{
	for (enum job_perf perf = 0; job->is_streamed && perf < JOB_PERFS; perf++)
		for (int i = 0; i < MIN(job->file_counts[perf], 2); i++)
			plan->keep_fds[2 + 2 * (int)perf + i] = job->excerpts[perf][i].records.fd;
}

static int spawn(struct worker_process *worker, struct assignment *assignment, struct error *error)
{
	struct child_plan plan = {
		.in = { CHILD_FD, worker->handoff_fd },
		.out.kind = CHILD_INHERIT,
		.err.kind = CHILD_INHERIT,
		.keep_fds = { assignment->log_fd,
			      assignment->job.cycles_fd ?: MAX(assignment->job.document_fd, 0) },
		.close_others = true,
		.own_session = !worker->hurried && !worker->placement->has_idle_group,
		.without_wait = true
	};
	struct fallback fallback = { assignment, worker->outcome };
	char *const argv[] = { WORKER_NAME, NULL };
	char program[32];

	keep_streams(&assignment->job, &plan);
	snprintf(program, sizeof(program), "/proc/self/fd/%d", worker->converter_fd);
	if (assignment->task == TASK_ESTIMATE) {
		plan.in_child = fallback_main;
		plan.context = &fallback;
	} else {
		plan.argv = argv;
		plan.program = program;
		plan.before_exec = placement_enter_worker;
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
	memset(&outcome->started, 0,
	       offsetof(struct outcome, stalls) - offsetof(struct outcome, started));
	worker->yields = false;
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

void worker_process_place(struct worker_process *worker)
{
	enum role role = worker->hurried ? ROLE_HURRIED : ROLE_WORKER;
	bool yields = !worker->hurried && worker->placement->can_leave_idle;
	pid_t script;

	if (!worker->child.running)
		return;
	placement_apply(worker->placement, worker->child.pid, role);
	script = worker->outcome->child;
	if (script)
		placement_apply(worker->placement, script, role);

	/* Another poor-perf may make the group idle again, so a hurry is repeated. */
	if (yields != worker->yields)
		async_io_set_idle_group(worker->child.pid, yields);
	worker->yields |= yields;
}

void worker_process_release(struct worker_process *worker)
{
	child_release(&worker->child);
	worker->child.pid = 0;
}
