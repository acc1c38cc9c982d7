#include "perf/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "perf/perf.h"
#include "perf/tracefs.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "ui/log.h"
#include "ui/quote.h"

#define GROUP_PREFIX "poor_perf_"
#define LIST_LIMIT_BYTES ((size_t)16 << 20)
#define ADD_TIMEOUT_NS (2 * MINUTE_NS)
#define BUSY_TIMEOUT_NS (3 * SECOND_NS)
#define BUSY_RETRY_MS 20

/* Runs in two pid namespaces may share a pid. The later one adds this, which exceeds every pid. */
#define PID_SPACE (1 << 22)
#define LOCK_ATTEMPTS 64

static const struct {
	const char *list;
	const char *absent;
} kinds[] = {
	[PROBE_KERNEL] = { "kprobe_events", "this kernel has no kprobes (CONFIG_KPROBE_EVENTS)" },
	[PROBE_USER] = { "uprobe_events", "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)" },
};

/* For appending only: truncating this file would remove everybody's probes. */
static int open_list(enum probe_kind kind, char path[PATH_MAX], struct error *error)
{
	const char *root = tracefs_find(error);
	int fd;

	if (!root)
		return -1;
	snprintf(path, PATH_MAX, "%s/%s", root, kinds[kind].list);
	fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno == ENOENT)
		return error_set(error, "%s", kinds[kind].absent);
	error_errno(error, "cannot add probes to %s", path);
	return error_advise(error, "that takes root, and a kernel that is not locked down");
}

/* The lock on a group is one byte of the list, at the group's number. */
static bool lock_group(int fd, int number)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = number, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* The number in "poor_perf_123/call_123", or -1 for someone else's probe. */
static int group_number(struct text event)
{
	struct text group = text_cut(&event, '/');
	int number;

	if (!text_skip(&group, GROUP_PREFIX) || !text_to_int(group, &number) ||
	    !text_starts_with(event, "call"))
		return -1;
	return number;
}

/* The kernel may still be closing the events of a perf that has just ended. */
static void remove_event(int fd, const char *path, struct text event)
{
	int64_t deadline_ns = clock_now_ns() + BUSY_TIMEOUT_NS;

	while (dprintf(fd, "-:%.*s\n", TEXT_ARGS(event)) < 0 && errno != ENOENT) {
		if (errno != EBUSY || clock_now_ns() > deadline_ns) {
			log_warning(
				"cannot remove the probe %.*s from %s: %s; the next run tries again",
				TEXT_ARGS(event), path, strerror(errno));
			return;
		}
		poll(NULL, 0, BUSY_RETRY_MS);
	}
}

/* Each line is "p:GROUP/NAME PLACE". */
static void remove_stale(enum probe_kind kind)
{
	struct buffer list = { 0 };
	char path[PATH_MAX];
	struct error ignored;
	int fd = open_list(kind, path, &ignored);

	if (fd >= 0)
		file_load(path, LIST_LIMIT_BYTES, &list, &ignored);
	for (struct text rest = buffer_text(&list); rest.length;) {
		struct text line = text_cut(&rest, '\n');
		struct text event = text_word(&line);
		int number = text_skip(&event, "p:") ? group_number(event) : -1;

		if (number >= 0 && lock_group(fd, number))
			remove_event(fd, path, event);
	}
	buffer_free(&list);
	file_close(&fd);
}

void probe_remove_stale(void)
{
	remove_stale(PROBE_KERNEL);
	remove_stale(PROBE_USER);
}

int probe_check(enum probe_kind kind, struct error *error)
{
	char path[PATH_MAX];
	int fd = open_list(kind, path, error);

	return fd < 0 ? -1 : close(fd);
}

static int lock_new_group(struct probe *probe, struct error *error)
{
	char path[PATH_MAX];

	probe->fd = open_list(probe->kind, path, error);
	if (probe->fd < 0)
		return -1;
	probe->locked = true;
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		int number = getpid() + attempt * PID_SPACE;

		snprintf(probe->group, sizeof(probe->group), GROUP_PREFIX "%d", number);
		if (lock_group(probe->fd, number))
			return 0;
	}
	return error_errno(error, "cannot lock %s", path);
}

int probe_prepare(struct probe *probe, const char *perf, const char *binary, const char *function,
		  struct error *error)
{
	struct buffer definition = { 0 };

	*probe = (struct probe){ .kind = binary ? PROBE_USER : PROBE_KERNEL, .name = function };
	if (!*function || strpbrk(function, " \t\n*?[\\\"'"))
		return error_usage(error, "'%s' is not the name of one function", function);
	if (binary && strpbrk(binary, " \t\n"))
		return error_set(error, "the kernel takes no path with a space; %s",
				 "name a hard link to the file instead");
	if (lock_new_group(probe, error) < 0)
		return -1;

	/* Otherwise perf would keep a copy of the binary in ~/.debug. */
	perf_args(&probe->add_args, perf, "--buildid-dir");
	args_add(&probe->add_args, "/dev/null", "probe");
	if (binary)
		args_add(&probe->add_args, "-x", binary);
	if (text_starts_with(text_of(function), "_Z"))
		args_add(&probe->add_args, "--no-demangle");

	/* perf refuses a name that is taken, even in another group. */
	buffer_printf(&definition, "%s:call_%s=", probe->group,
		      probe->group + strlen(GROUP_PREFIX));
	for (; *function; function++) {
		if (strchr(":;@+%=", *function))
			buffer_append_byte(&definition, '\\');
		buffer_append_byte(&definition, *function);
	}
	args_add(&probe->add_args, "--add", buffer_string(&definition));
	buffer_free(&definition);
	return 0;
}

int probe_add(struct probe *probe, struct error *error)
{
	struct buffer shown = { 0 };
	struct child perf;

	quote_command(&probe->add_args, &shown);
	log_info("running: %s", buffer_string(&shown));
	buffer_free(&shown);
	if (perf_start(&perf, &probe->add_args, NULL, error) < 0)
		return -1;
	if (!child_wait(&perf, clock_now_ns() + ADD_TIMEOUT_NS))
		child_abandon(&perf);
	child_release(&perf);
	if (perf_result(&perf, "perf probe", error) < 0)
		return error_advise(error, "`perf probe %s--funcs` lists the functions",
				    probe->kind == PROBE_USER ? "-x BINARY " : "");

	/* The probe would count the one call that picks a variant, and none of the real ones. */
	if (strstr(perf.last_words, "GNU indirect function"))
		return error_set(error, "the function only chooses a variant for this CPU; %s",
				 "ask about that variant, which `poor-perf ask cpu` shows");
	return 0;
}

void probe_remove(struct probe *probe)
{
	args_free(&probe->add_args);
	if (!probe->locked)
		return;
	/* Once unlocked, our own group counts as stale. */
	file_close(&probe->fd);
	probe->locked = false;
	remove_stale(probe->kind);
}
