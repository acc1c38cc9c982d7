/*
 * The order of jobs, and what follows a worker's death or delay, on a clock that the test drives.
 * A worker is this program again, and only waits: the test writes its outcome.
 */
#include "supervisor/jobs/job_queue.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/service/async_io.h"
#include "sys/files.h"
#include "ui/log.h"

#include "../helpers/unit.h"

static struct settings settings;
static struct placement placement;
static struct metrics metrics;
static struct workspace workspace;
static struct job_queue queue;
static struct wakeups wakeups;
static struct buffer logged;
static char output[PATH_MAX];
static int64_t now_ns;

static int wait_as_worker(void)
{
	struct error error;
	const volatile struct outcome *outcome = handoff_map(STDIN_FILENO, &error);

	while (!outcome->finished && !outcome->spooled)
		usleep(500);
	return 0;
}

static void keep_line(enum log_level level, struct text line)
{
	(void)level;
	buffer_printf(&logged, "%.*s\n", TEXT_ARGS(line));
}

static int set_up(void **state)
{
	const cpu_set_t cpus = cpus_only(0);
	const struct worker_process worker = { &placement, &metrics,
					       open("/proc/self/exe", O_PATH | O_CLOEXEC) };
	struct error error;

	(void)state;
	assert_int_equal(workspace_create(&workspace, &error), 0);
	snprintf(output, sizeof(output), "%s/profile", workspace_directory(&workspace));
	settings = (struct settings){ .output = output };
	placement = (struct placement){ 0 };
	sched_getaffinity(0, sizeof(placement.allowed), &placement.allowed);
	metrics = (struct metrics){ 0 };
	metrics_init(&metrics, &cpus, &cpus);
	assert_int_equal(async_io_start(&settings, &metrics, &error), 0);
	log_redirect(keep_line);
	now_ns = 100 * SECOND_NS;
	return job_queue_open(&queue, &settings, &worker, &error);
}

static int tear_down(void **state)
{
	(void)state;
	job_queue_close(&queue);
	async_io_stop();
	close(queue.worker.converter_fd);
	free(queue.last_judged);
	workspace_remove(&workspace);
	buffer_free(&logged);
	return 0;
}

static void pass(int64_t length_ns)
{
	now_ns += length_ns;
	wakeups_clear(&wakeups);
	assert_true(job_queue_poll(&queue, now_ns, &wakeups));
}

/* The tests know a job by when its stall began. */
static void add_job(int64_t start_ns)
{
	struct job *job = job_new(&workspace, SESSION_WATCHDOG, WINDOW_STALLS, now_ns);

	session_add_incident(&job->session,
			     &(struct stall){ 0, start_ns, start_ns, start_ns + SECOND_NS });
	job_queue_add(&queue, job, now_ns);
	pass(0);
}

static void assert_assigned(struct worker_process *worker, int64_t start_ns, enum worker_task task,
			    enum job_progress progress)
{
	struct assignment assignment;
	struct error error;

	assert_true(worker->child.pid);
	assert_int_equal(handoff_read(worker->handoff_fd, &assignment, &error), 0);
	assert_int_equal(assignment.job.session.incidents[0].stall.start_ns, start_ns);
	assert_int_equal(assignment.task, task);
	assert_int_equal(assignment.job.progress, progress);
	session_free(&assignment.job.session);
	free(assignment.job.failure);
	free((char *)assignment.settings.output);
}

static void await_end(const struct worker_process *worker)
{
	siginfo_t ended;

	assert_int_equal(waitid(P_PID, worker->child.pid, &ended, WEXITED | WNOWAIT), 0);
	pass(0);
}

static void judge(const struct worker_process *worker)
{
	worker->outcome->stalls[0].cause = CAUSE_TASK;
	worker->outcome->judgement.has_session = true;
	worker->outcome->started = true;
	worker->outcome->judged = true;
}

static void finish(void)
{
	judge(&queue.worker);
	queue.worker.outcome->written = true;
	queue.worker.outcome->finished = true;
	await_end(&queue.worker);
}

static void kill_worker(const struct worker_process *worker)
{
	worker->outcome->started = true;
	child_signal(&worker->child, SIGKILL);
	await_end(worker);
}

static void block_output(void)
{
	judge(&queue.worker);
	queue.worker.outcome->waiting = true;
	pass(0);
}

static void spool(void)
{
	judge(&queue.spooler);
	queue.spooler.outcome->spooled = true;
	await_end(&queue.spooler);
}

static int times_logged(const char *words)
{
	int count = 0;

	for (const char *at = buffer_string(&logged); (at = strstr(at, words)); at++)
		count++;
	return count;
}

static void jobs_are_written_one_at_a_time_and_in_order(void **state)
{
	(void)state;
	for (int job = 1; job <= 3; job++)
		add_job(job);
	for (int job = 1; job <= 3; job++) {
		assert_assigned(&queue.worker, job, TASK_WRITE, JOB_UNJUDGED);
		assert_false(queue.spooler.child.pid);
		finish();
	}
	assert_true(job_queue_is_idle(&queue));
	assert_int_equal(metrics.sessions[SESSION_WATCHDOG], 3);
	assert_int_equal(metrics.cpus[0].stalls[CAUSE_TASK], 3);
	assert_int_equal(metrics.failures, 0);
}

static void behind_a_blocked_output_each_job_is_judged_once_and_counted_at_once(void **state)
{
	(void)state;
	for (int job = 1; job <= 3; job++)
		add_job(job);
	block_output();
	for (int job = 2; job <= 3; job++) {
		assert_assigned(&queue.spooler, job, TASK_SPOOL, JOB_UNJUDGED);
		spool();
		assert_int_equal(metrics.cpus[0].stalls[CAUSE_TASK], job);
	}
	assert_false(queue.spooler.child.pid);
	pass(MINUTE_NS);
	for (int job = 2; job <= 3; job++) {
		finish();
		assert_assigned(&queue.worker, job, TASK_WRITE, JOB_SPOOLED);
	}
	finish();
	assert_int_equal(metrics.cpus[0].stalls[CAUSE_TASK], 3);
	assert_int_equal(metrics.sessions[SESSION_WATCHDOG], 3);
	assert_int_equal(logged.length, 0);
}

static void a_job_that_is_being_spooled_is_not_given_to_the_worker_too(void **state)
{
	(void)state;
	add_job(1);
	add_job(2);
	block_output();
	finish();
	assert_false(queue.worker.child.pid);
	spool();
	assert_assigned(&queue.worker, 2, TASK_WRITE, JOB_SPOOLED);
}

static void a_job_whose_spooler_died_is_estimated_and_waits_for_its_turn(void **state)
{
	(void)state;
	add_job(1);
	add_job(2);
	block_output();
	kill_worker(&queue.spooler);
	assert_int_equal(times_logged("not profiled yet: its worker died"), 1);
	assert_false(queue.spooler.child.pid);
	finish();
	assert_assigned(&queue.worker, 2, TASK_WRITE, JOB_ESTIMATED);
	finish();
	assert_int_equal(metrics.misses[SOURCE_HEARTBEAT], 2);
}

static void after_15_s_of_a_stuck_worker_every_stall_is_logged_and_counted_once(void **state)
{
	(void)state;
	add_job(1);
	pass(10 * SECOND_NS);
	add_job(2);
	assert_in_range(wakeups.deadline_ns, now_ns + 1, now_ns + 5 * SECOND_NS);
	pass(5 * SECOND_NS - 1);
	assert_int_equal(logged.length, 0);
	pass(1);
	assert_int_equal(times_logged("the worker is taking too long over one session"), 2);
	add_job(3);
	pass(MINUTE_NS);
	assert_int_equal(times_logged("the worker is taking too long over one session"), 3);
	assert_int_equal(metrics.misses[SOURCE_HEARTBEAT], 3);
	for (int job = 1; job <= 3; job++)
		finish();
	assert_int_equal(metrics.misses[SOURCE_HEARTBEAT], 3);
	assert_int_equal(metrics.sessions[SESSION_WATCHDOG], 3);
}

static void after_each_death_less_is_asked_until_the_snapshot_is_written(void **state)
{
	struct buffer profile = { 0 };
	struct error error;

	(void)state;
	add_job(1);
	kill_worker(&queue.worker);
	assert_assigned(&queue.worker, 1, TASK_WRITE, JOB_UNJUDGED);
	kill_worker(&queue.worker);
	assert_assigned(&queue.worker, 1, TASK_SALVAGE, JOB_UNJUDGED);
	kill_worker(&queue.worker);
	await_end(&queue.worker);
	assert_true(job_queue_is_idle(&queue));
	assert_int_equal(times_logged("starting another"), 2);
	assert_int_equal(metrics.misses[SOURCE_HEARTBEAT], 1);
	assert_int_equal(file_load(output, 1 << 20, &profile, &error), 0);
	assert_non_null(strstr(buffer_string(&profile), "stall: cpu=0 start_ns=1 "));
	buffer_free(&profile);
}

static void the_end_of_a_stall_reaches_its_job_until_a_worker_has_that(void **state)
{
	(void)state;
	add_job(1);
	add_job(2);
	assert_false(job_queue_follow_stall(&queue, &(struct stall){ 0, 1, 1, 5 }));
	assert_true(job_queue_follow_stall(&queue, &(struct stall){ 0, 2, 2, 5 }));
	assert_int_equal(queue.jobs->next->session.incidents[0].stall.end_ns, 5);
}

static void once_abandoned_the_recordings_are_only_kept(void **state)
{
	(void)state;
	add_job(1);
	add_job(2);
	job_queue_abandon(&queue);
	await_end(&queue.worker);
	for (int job = 1; job <= 2; job++) {
		assert_assigned(&queue.worker, job, TASK_SALVAGE, JOB_UNJUDGED);
		finish();
	}
	assert_int_equal(metrics.failures, 0);
}

static void a_worker_yields_until_jobs_pile_up_or_grow_stale(void **state)
{
	(void)state;
	add_job(1);
	pass(5 * SECOND_NS);
	assert_false(queue.worker.hurried);
	pass(1);
	assert_true(queue.worker.hurried);
	finish();
	for (int i = 0; i < 3; i++)
		add_job(2 + i);
	pass(2 * SECOND_NS);
	assert_false(queue.worker.hurried);
	pass(1);
	assert_true(queue.worker.hurried);
	finish();
	assert_false(queue.worker.hurried);
	job_queue_limit_patience(&queue, PATIENCE_NONE, now_ns);
	pass(0);
	assert_true(queue.worker.hurried);
}

static void with_a_poller_on_every_cpu_explaining_is_put_off_until_sessions_would_be_lost(
	void **state)
{
	(void)state;
	settings.detects_misses = true;
	placement.watched = placement.polled = placement.allowed;
	for (int i = 0; i < 3; i++)
		add_job(1 + i);
	pass(10 * SECOND_NS);
	assert_int_equal(queue.worker.child.pid, 0);
	add_job(4);
	assert_assigned(&queue.worker, 1, TASK_WRITE, JOB_UNJUDGED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(jobs_are_written_one_at_a_time_and_in_order),
		TEST(behind_a_blocked_output_each_job_is_judged_once_and_counted_at_once),
		TEST(a_job_that_is_being_spooled_is_not_given_to_the_worker_too),
		TEST(a_job_whose_spooler_died_is_estimated_and_waits_for_its_turn),
		TEST(after_15_s_of_a_stuck_worker_every_stall_is_logged_and_counted_once),
		TEST(after_each_death_less_is_asked_until_the_snapshot_is_written),
		TEST(the_end_of_a_stall_reaches_its_job_until_a_worker_has_that),
		TEST(once_abandoned_the_recordings_are_only_kept),
		TEST(a_worker_yields_until_jobs_pile_up_or_grow_stale),
		TEST(with_a_poller_on_every_cpu_explaining_is_put_off_until_sessions_would_be_lost),
	};

	(void)argc;
	if (strcmp(argv[0], WORKER_NAME) == 0)
		return wait_as_worker();
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
