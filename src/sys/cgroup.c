#include "sys/cgroup.h"

#include <ctype.h>
#include <glob.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sys/files.h"

#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define RUNTIME_FILE_LIMIT_BYTES ((size_t)16 << 20)

static bool is_id(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!isxdigit((unsigned char)text.bytes[i]))
			return false;
	return text.length == ID_DIGITS;
}

/* "ID", "RUNTIME-ID.scope", "SLICE:RUNTIME:ID", "lxc.payload.NAME" or "machine-NAME.scope" */
static struct text id_of_component(struct text component)
{
	bool scope = text_ends_with(component, ".scope");

	if (scope)
		component.length -= strlen(".scope");
	if (text_skip(&component, "lxc.payload.") || (scope && text_skip(&component, "machine-")))
		return component;
	/* conmon watches a container from outside it. */
	if (component.length < ID_DIGITS || text_contains(component, "conmon-"))
		return TEXT("");
	component = text_from(component, component.length - ID_DIGITS);
	return is_id(component) ? component : TEXT("");
}

struct text cgroup_container_id(struct text path)
{
	struct text id = TEXT("");

	/* The outermost one: what lies below it was named by the container itself. */
	while (path.length && !id.length)
		id = id_of_component(text_cut(&path, '/'));
	return id;
}

/*
 * Appends the string that follows the first key after anchor. The minimal build has no JSON
 * library, and needs none: Docker and Podman write compact JSON, and allow no quote or backslash in
 * a name.
 */
static bool append_json_value(const char *path, const char *anchor, const char *key,
			      struct buffer *name)
{
	struct buffer contents = { 0 };
	const char *found = NULL;
	struct error ignored;

	if (file_load(path, RUNTIME_FILE_LIMIT_BYTES, &contents, &ignored) == 0)
		found = strstr(buffer_string(&contents), anchor);
	found = found ? strstr(found, key) : NULL;
	if (found) {
		found += strlen(key);
		buffer_append(name, text_between(found, strchrnul(found, '"')));
	}
	buffer_free(&contents);
	return found;
}

static bool name_from_docker(const char *root, const char *id, struct buffer *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/var/lib/docker/containers/%s/config.v2.json", root, id);
	return append_json_value(path, id, "\"Name\":\"/", name);
}

static bool name_from_podman(const char *root, const char *id, struct buffer *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path),
		 "%s/var/lib/containers/storage/overlay-containers/containers.json", root);
	return append_json_value(path, id, "\"names\":[\"", name);
}

/* Whatever the runtime, the kubelet links each log as POD_NAMESPACE_CONTAINER-ID.log. */
static bool name_from_kubelet(const char *root, const char *id, struct buffer *name)
{
	char pattern[PATH_MAX];
	struct text link;
	glob_t links;

	snprintf(pattern, sizeof(pattern), "%s/var/log/containers/*-%s.log", root, id);
	if (glob(pattern, 0, NULL, &links) != 0)
		return false;
	link = text_basename(text_of(links.gl_pathv[0]));
	link.length -= strlen("-.log") + ID_DIGITS;
	buffer_append(name, link);
	globfree(&links);
	return true;
}

void cgroup_container_name(struct text path, const char *root, struct buffer *name)
{
	struct text id = cgroup_container_id(path);
	char digits[ID_DIGITS + 1];

	text_copy(id, digits, sizeof(digits));
	if (!is_id(id))
		buffer_append(name, id);
	else if (!name_from_docker(root, digits, name) && !name_from_kubelet(root, digits, name) &&
		 !name_from_podman(root, digits, name))
		buffer_append(name, (struct text){ digits, SHORT_ID_DIGITS });
}

/* Version 1 calls it cpu.shares, and counts in 1024ths. */
int cgroup_weight(struct text path, const char *root)
{
	char file[PATH_MAX];
	int64_t value;

	snprintf(file, sizeof(file), "%s/sys/fs/cgroup%.*s/cpu.weight", root, TEXT_ARGS(path));
	if (file_read_int(file, &value))
		return (int)MIN(value, INT_MAX);
	snprintf(file, sizeof(file), "%s/sys/fs/cgroup/cpu%.*s/cpu.shares", root, TEXT_ARGS(path));
	return file_read_int(file, &value) && value < INT_MAX ? (int)MAX(value * 100 / 1024, 1) : 0;
}

/* A file of the CPU controller, in version 2 or else in version 1. */
static struct text peek_cpu_file(char (*room)[1024], struct text path, const char *root,
				 const char *name)
{
	struct text contents = file_peek(*room, sizeof(*room), "%s/sys/fs/cgroup%.*s/%s", root,
					 TEXT_ARGS(path), name);

	return contents.bytes ? contents :
				file_peek(*room, sizeof(*room), "%s/sys/fs/cgroup/cpu%.*s/%s", root,
					  TEXT_ARGS(path), name);
}

/* The file's first word or its second; -1 if that is no number. */
static int64_t cpu_number(struct text path, const char *root, const char *name, bool second)
{
	char room[1024];
	struct text words = text_trim(peek_cpu_file(&room, path, root, name));
	struct text first = text_word(&words);
	int64_t number;

	return text_to_int64(second ? text_word(&words) : first, &number) ? number : -1;
}

static bool read_limit(struct text path, const char *root, bool realtime, struct cpu_limit *limit)
{
	limit->cgroup = path;
	limit->quota_us =
		cpu_number(path, root, realtime ? "cpu.rt_runtime_us" : "cpu.cfs_quota_us", false);
	limit->period_us =
		cpu_number(path, root, realtime ? "cpu.rt_period_us" : "cpu.cfs_period_us", false);
	if (realtime)
		return limit->quota_us > 0 && limit->quota_us < limit->period_us;
	if (limit->period_us < 0) {
		limit->quota_us = cpu_number(path, root, "cpu.max", false);
		limit->period_us = cpu_number(path, root, "cpu.max", true);
	}
	return limit->quota_us > 0;
}

bool cgroup_cpu_limit(struct text path, const char *root, bool realtime, struct cpu_limit *limit)
{
	char room[1024];

	for (; cgroup_nearest_limit(path, root, realtime, limit);
	     path = cgroup_parent(limit->cgroup))
		if (realtime ||
		    !text_contains(peek_cpu_file(&room, limit->cgroup, root, "cpu.stat"),
				   "nr_throttled 0\n"))
			return true;
	return false;
}

bool cgroup_nearest_limit(struct text path, const char *root, bool realtime,
			  struct cpu_limit *limit)
{
	for (; path.length > 1; path = cgroup_parent(path))
		if (read_limit(path, root, realtime, limit))
			return true;
	return false;
}

int cgroup_mount_point(char path[PATH_MAX], struct error *error)
{
	FILE *mounts = setmntent("/proc/mounts", "re");

	if (!mounts)
		return error_errno(error, "cannot read /proc/mounts");
	*path = '\0';
	/* perf_event is in the v2 hierarchy, unless a v1 hierarchy has it. */
	for (const struct mntent *mount; (mount = getmntent(mounts));)
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !*path))
			text_copy(text_of(mount->mnt_dir), path, PATH_MAX);
	endmntent(mounts);
	if (!*path)
		return error_set(error, "no cgroup hierarchy with perf_event is mounted; %s",
				 "mount -t cgroup2 none /sys/fs/cgroup");
	return 0;
}

bool cgroup_suits_perf(const char *name)
{
	return !strpbrk(name, ",;\n{}[]()|*+?^$");
}
