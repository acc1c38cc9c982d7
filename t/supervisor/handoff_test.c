/*
 * A job reaches the worker as it left the supervisor, whatever its names hold.
 */
#include "supervisor/jobs/handoff.h"
#include "sys/files.h"

#include "../helpers/unit.h"

static void random_job(struct job *job, char failure[64])
{
	session_init_here(&job->session, SESSION_WATCHDOG + random_below(3));
	job->window.kind = WINDOW_MISSES;
	job->window.cpus = cpus_only((int)random_below(CPUS_MAX));
	random_string(job->prefix, sizeof(job->prefix));
	random_string(failure, 64);
	job->failure = *failure ? failure : NULL;
	job->window.from_ns = (int64_t)(random_number() >> 1);
	job->window.until_ns = NEVER_NS;
	job->file_counts[JOB_TRACKER] = (int)random_below(100);
	for (int left = (int)random_below(4); left; left--) {
		struct incident *incident = session_add_incident(
			&job->session,
			&(struct stall){ 2, (int64_t)(random_number() >> 1), .ongoing = left % 2 });
		struct suspect suspect = { .pid = left, .policy = POLICY_RR };

		random_string(suspect.comm, sizeof(suspect.comm));
		random_string(suspect.cgroup, sizeof(suspect.cgroup));
		incident_add_suspect(incident, &suspect);
	}
}

static void assert_same_session(const struct session *ours, const struct session *theirs)
{
	struct buffer heads[2] = { 0 };

	session_write_head(ours, &heads[0]);
	session_write_head(theirs, &heads[1]);
	assert_text_equal(buffer_text(&heads[0]), buffer_text(&heads[1]));
	assert_int_equal(theirs->incident_count, ours->incident_count);
	assert_int_equal(theirs->number, 0);
	assert_false(theirs->cut_short);
	buffer_free(&heads[0]);
	buffer_free(&heads[1]);
}

static void free_what_was_read(struct assignment *read)
{
	session_free(&read->job.session);
	free(read->job.failure);
	free((char *)read->settings.output);
}

static void any_job_is_read_back_whole(void **state)
{
	struct error error;
	int fd = handoff_create(&error);
	struct outcome *outcome = handoff_map(fd, &error);

	(void)state;
	outcome->patience = PATIENCE_NONE;
	for (int round = 0; round < 500; round++) {
		char output[200] = "/", failure[64];
		struct assignment sent = { { .output = output, .inlined = round % 2 },
					   .log_fd = 7 };
		struct assignment read;

		random_string(output + 1, sizeof(output) - 1);
		random_job(&sent.job, failure);
		assert_int_equal(handoff_write(fd, &sent, &error), 0);
		assert_int_equal(handoff_read(fd, &read, &error), 0);
		assert_string_equal(read.settings.output, output);
		assert_int_equal(read.settings.inlined, round % 2);
		assert_null(read.settings.exec);
		assert_string_equal(read.job.prefix, sent.job.prefix);
		assert_string_equal(read.job.failure ?: "", failure);
		assert_int_equal(read.job.window.from_ns, sent.job.window.from_ns);
		assert_int_equal(read.job.window.until_ns, NEVER_NS);
		assert_int_equal(read.job.window.kind, WINDOW_MISSES);
		assert_true(CPU_EQUAL(&read.job.window.cpus, &sent.job.window.cpus));
		assert_int_equal(read.job.file_counts[JOB_TRACKER],
				 sent.job.file_counts[JOB_TRACKER]);
		assert_same_session(&sent.job.session, &read.job.session);
		session_free(&sent.job.session);
		free_what_was_read(&read);
	}
	assert_int_equal(outcome->patience, PATIENCE_NONE);
	file_close(&fd);
}

static void an_empty_file_is_no_job(void **state)
{
	struct assignment read;
	struct error error;
	int fd = handoff_create(&error);

	(void)state;
	assert_int_equal(handoff_read(fd, &read, &error), -1);
	assert_non_null(strstr(error.message, "no job"));
	file_close(&fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_job_is_read_back_whole),
		cmocka_unit_test(an_empty_file_is_no_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
