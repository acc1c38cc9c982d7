#include "worker/hook.h"

#include <unistd.h>

#include "sys/child.h"
#include "sys/files.h"
#include "view/verdict_json.h"

int hook_write_document(int fd, const struct session *session, struct error *error)
{
#ifdef HAVE_JANSSON
	/* A worker that died may have begun it. */
	FILE *document =
		ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0 ? NULL : fdopen(fd, "w");

	if (!document)
		return error_errno(error, "cannot pass the verdict to --exec");
	json_print(verdict_session_json(&(struct filter){ 0 }, session), JSON_COMPACT, document);
	return file_finish(document, "the verdict for --exec", error);
#else
	(void)fd, (void)session;
	return json_require("--exec", error);
#endif
}

int hook_run(const struct settings *settings, int document_fd, struct error *error)
{
	char *const argv[] = { (char *)settings->exec, NULL };
	struct child child;
	int result;

	lseek(document_fd, 0, SEEK_SET);

	/* Our standard output may be the profile. */
	result = child_start(&child,
			     &(struct child_plan){ .argv = argv,
						   .in = { CHILD_FD, document_fd },
						   .out = { CHILD_FD, STDERR_FILENO },
						   .err.kind = CHILD_INHERIT },
			     error);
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
