#include "perf/names/runtimes.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/child.h"
#include "sys/clock.h"
#include "sys/files.h"

#define FIRST_PYTHON_WITH_MAPS 12
#define JCMD_TIMEOUT_NS (10 * SECOND_NS)
#define MAP_START_BYTES 4096

/* A file's times are those of the last tick. */
#define TICK_NS (10 * MILLISECOND_NS)

static const struct {
	const char *variable;
	const char *switches;
	const char *sign_of_user; /* in the variable or the command */
	const char *sign_in_map;
	enum build_problem problem;
} runtimes[RUNTIME_COUNT] = {
	[RUNTIME_NONE] = { .problem = BUILD_NO_MAP },
	[RUNTIME_NODE] = { "NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack",
			   "-perf-basic-prof", "Builtin:", BUILD_NO_NODE_MAP },

	/* Its map is written at the end, so no code may be dropped before, and its place reused. */
	[RUNTIME_JAVA] = { "JAVA_TOOL_OPTIONS",
			   "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
			   "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer -XX:-MethodFlushing",
			   "+DumpPerfMapAtExit", " 0x0000", BUILD_NO_JAVA_MAP },
	[RUNTIME_PYTHON] = { "PYTHONPERFSUPPORT", "1", "-Xperf", " py::", BUILD_NO_PYTHON_MAP },
};

enum runtime runtime_of_file(struct text path)
{
	struct text name = text_basename(path);
	int minor;

	name = text_cut(&name, ' ');
	text_skip(&name, "lib");
	if (text_is(name, "node") || text_is(name, "nodejs") || text_starts_with(name, "node.so"))
		return RUNTIME_NODE;
	if (text_is(name, "jvm.so"))
		return RUNTIME_JAVA;
	if (text_skip(&name, "python3.") && name.length >= 2 &&
	    text_to_int((struct text){ name.bytes, 2 }, &minor) && minor >= FIRST_PYTHON_WITH_MAPS)
		return RUNTIME_PYTHON;
	return RUNTIME_NONE;
}

enum build_problem runtime_problem(enum runtime runtime)
{
	return runtimes[runtime].problem;
}

/* The user's own switches come last, and so win. */
void runtime_switches_make(struct runtime_switches *switches, const char *const *command)
{
	struct buffer words = { 0 };

	*switches = (struct runtime_switches){ .since_wall_ns = clock_wall_ns() - TICK_NS };
	for (; *command; command++)
		buffer_append(&words, text_of(*command));
	for (enum runtime runtime = RUNTIME_NODE; runtime < RUNTIME_COUNT; runtime++) {
		const char *given = getenv(runtimes[runtime].variable) ?: "";
		const char *sign = runtimes[runtime].sign_of_user;

		if (runtime == RUNTIME_PYTHON && *given)
			continue;
		switches->ours[runtime] =
			!strstr(given, sign) && !strstr(buffer_string(&words), sign);
		args_printf(&switches->environment, "%s=%s%s%s", runtimes[runtime].variable,
			    runtimes[runtime].switches, *given ? " " : "", given);
	}
	buffer_free(&words);
}

static bool is_new_file(const struct runtime_switches *switches, const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       clock_ns_of(status.st_mtim) >= switches->since_wall_ns;
}

/* With that switch V8 also opens a log in its working directory, and has no way not to. */
static void remove_v8_logs(const struct runtime_switches *switches, int pid)
{
	static const char *const directories[] = { "", "*/", "*/*/", "*/*/*/" };
	glob_t found = { 0 };

	for (size_t i = 0; !found.gl_pathc && i < COUNT_OF(directories); i++) {
		char *pattern = memory_format("%sisolate-0x*-%d-v8.log", directories[i], pid);

		globfree(&found);
		glob(pattern, GLOB_NOSORT, NULL, &found);
		free(pattern);
	}
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (is_new_file(switches, found.gl_pathv[i]))
			unlink(found.gl_pathv[i]);
	globfree(&found);
}

/* By what the map holds, since a program may have any of them built in. */
void runtime_switches_clean_up(const struct runtime_switches *switches, int pid)
{
	char path[64], bytes[MAP_START_BYTES];
	struct text start;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	if (!is_new_file(switches, path))
		return;
	start = file_peek(bytes, sizeof(bytes), "%s", path);
	for (enum runtime runtime = RUNTIME_NODE; runtime < RUNTIME_COUNT; runtime++) {
		if (!switches->ours[runtime] ||
		    (start.length && !text_contains(start, runtimes[runtime].sign_in_map)))
			continue;
		unlink(path);
		if (runtime == RUNTIME_NODE)
			remove_v8_logs(switches, pid);
	}
}

/* Ours from PATH, never the one beside the process, which root must not run. */
void runtime_ask_java(int pid)
{
	struct args args = { 0 };
	struct error ignored;
	struct child jcmd;

	args_add(&args, "jcmd", "-J-XX:ErrorFile=/dev/null", "-J-XX:-UsePerfData");
	args_printf(&args, "%d", pid);
	args_add(&args, "Compiler.perfmap");
	if (child_start(&jcmd, &(struct child_plan){ .argv = args.argv }, &ignored) == 0) {
		child_wait(&jcmd, clock_now_ns() + JCMD_TIMEOUT_NS);
		child_release(&jcmd);
	}
	args_free(&args);
}
