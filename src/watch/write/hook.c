#include "watch/write/hook.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perf/workload.h"
#include "sys/files.h"
#include "view/verdict_json.h"

#ifdef HAVE_JANSSON

int hook_check(const char *program, struct error *error)
{
	if (workload_find(program, error) == 0)
		return 0;
	error_prefix(error, "--exec");
	return error_advise(error, "it takes one program, without arguments");
}

/* A file and not a pipe, so that a program which reads none of it blocks nobody. */
static FILE *write_document(const struct session *session, struct error *error)
{
	int fd = memfd_create("verdict", MFD_CLOEXEC);
	FILE *document = fd < 0 ? NULL : fdopen(fd, "w+");

	if (!document) {
		error_errno(error, "cannot pass the verdict to --exec");
		file_close(&fd);
		return NULL;
	}
	json_print(verdict_session_json(&(struct filter){ 0 }, session), JSON_COMPACT, document);
	rewind(document);
	return document;
}

int hook_run(const struct settings *settings, const struct session *session, struct error *error)
{
	char *const argv[] = { (char *)settings->exec, NULL };
	FILE *document = write_document(session, error);
	struct child child;
	int result;

	if (!document)
		return -1;
	/* Our standard output may be the profile. */
	result = child_start(&child,
			     &(struct child_plan){ .argv = argv,
						   .in = { CHILD_FD, fileno(document) },
						   .out = { CHILD_FD, STDERR_FILENO },
						   .err.kind = CHILD_INHERIT },
			     error);
	fclose(document);
	if (result < 0)
		return -1;
	if (child_wait(&child, clock_now_ns() + settings->exec_timeout_ns)) {
		result = child_result(&child, settings->exec, error);
	} else {
		result = error_set(
			error, "%s was killed after %s; raise --exec-timeout if it needs more",
			settings->exec, clock_duration(settings->exec_timeout_ns).string);
	}
	child_release(&child);
	return result;
}

#else

int hook_check(const char *program, struct error *error)
{
	(void)program;
	return json_require("--exec", error);
}

int hook_run(const struct settings *settings, const struct session *session, struct error *error)
{
	(void)settings, (void)session;
	return json_require("--exec", error);
}

#endif
