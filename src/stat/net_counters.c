#include "stat/net_counters.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "stat/stacked_devices.h"
#include "sys/files.h"
#include "ui/log.h"

#define FILE_MOST_BYTES ((size_t)16 << 20)
#define FIGURES (RETRANSMITS - RECEIVED_BYTES + 1)

/* The numbers of a device in /proc/net/dev, from 0, that are our first six figures. */
#define DEVICE_COLUMNS 16
static const int device_columns[] = { 0, 1, 3, 8, 9, 11 };

/* Of /proc/net/dev: two headings, the loopback, and that device. */
#define LINES_WITH_ONE_DEVICE 4

struct reading {
	int64_t counts[FIGURES];
};

/* One namespace, while it is read. */
struct visit {
	struct net_counters *counters;
	struct hashmap *readings; /* those of this interval */
	struct text name;	  /* "net:[4026531840]" */
	int pid;
	struct reading grown;
	bool was_known;
};

/* A device that is new here brings its past with it, so it counts from its second reading. */
static void add_reading(struct visit *visit, struct text device, const struct reading *now)
{
	char *key = memory_format("%.*s %.*s", TEXT_ARGS(visit->name), TEXT_ARGS(device));
	const struct hashmap *earlier = &visit->counters->readings;
	const uint32_t id = hashmap_find(earlier, text_of(key));

	*(struct reading *)hashmap_entry(visit->readings, text_of(key)) = *now;
	free(key);
	if (id == HASHMAP_ABSENT)
		return;
	visit->was_known = true;
	for (int i = 0; i < FIGURES; i++)
		visit->grown.counts[i] += MAX(
			now->counts[i] - ((struct reading *)hashmap_value(earlier, id))->counts[i],
			0);
}

static void find_stacked(struct visit *visit, struct text lines, struct hashmap *stacked)
{
	int count = 0;

	for (; lines.length; count++)
		text_cut(&lines, '\n');
	if (count <= LINES_WITH_ONE_DEVICE || stacked_devices_find(visit->pid, stacked) ||
	    visit->counters->warned_of_stacking)
		return;
	visit->counters->warned_of_stacking = true;
	log_warning("cannot enter %.*s, so a packet that crosses a bridge, bond or VLAN %s",
		    TEXT_ARGS(visit->name), "there counts twice; run as root");
}

/* "  eth0: BYTES PACKETS ...". What goes over the loopback never leaves the namespace. */
static void read_devices(struct visit *visit, struct text rest)
{
	struct hashmap stacked = { 0 };

	find_stacked(visit, rest, &stacked);
	while (rest.length) {
		struct text line = text_cut(&rest, '\n');
		const struct text device = text_trim(text_cut(&line, ':'));
		int64_t columns[DEVICE_COLUMNS];
		struct reading now = { 0 };
		int count = 0;

		while (count < DEVICE_COLUMNS && text_to_int64(text_word(&line), &columns[count]))
			count++;
		if (count < DEVICE_COLUMNS || text_is(device, "lo") ||
		    hashmap_find(&stacked, device) != HASHMAP_ABSENT)
			continue;
		for (size_t i = 0; i < COUNT_OF(device_columns); i++)
			now.counts[i] = columns[device_columns[i]];
		add_reading(visit, device, &now);
	}
	hashmap_free(&stacked);
}

/* A line of names, "Tcp: ... RetransSegs ...", and then one of their values. */
static void read_retransmits(struct visit *visit, struct text rest)
{
	struct reading now = { 0 };
	struct text names, values;

	do
		names = text_cut(&rest, '\n');
	while (rest.length && !text_starts_with(names, "Tcp:"));
	for (values = text_cut(&rest, '\n'); names.length;) {
		const struct text value = text_word(&values);

		if (text_is(text_word(&names), "RetransSegs"))
			text_to_int64(value, &now.counts[FIGURES - 1]);
	}
	add_reading(visit, TEXT(""), &now);
}

static bool load(int pid, const char *name, struct buffer *contents)
{
	char *path = memory_format("/proc/%d/%s", pid, name);
	struct error ignored;
	bool loaded;

	contents->length = 0;
	loaded = file_load(path, FILE_MOST_BYTES, contents, &ignored) == 0;
	free(path);
	return loaded;
}

/* Lines are "N:CONTROLLERS:PATH". It is the path of perf's hierarchy, as in the other sets. */
static struct text cgroup_of(int pid, struct buffer *room)
{
	struct text path = TEXT("");

	load(pid, "cgroup", room);
	for (struct text rest = buffer_text(room); rest.length;) {
		struct text line = text_cut(&rest, '\n'), controllers;

		text_cut(&line, ':');
		controllers = text_cut(&line, ':');
		text_skip(&line, "/");
		if (text_contains(controllers, "perf_event"))
			return line;
		if (!controllers.length)
			path = line;
	}
	return path;
}

static bool is_in_scope(const struct scope *scope, int pid, struct buffer *room)
{
	struct text cgroup;
	int listed;

	for (struct text pids = text_of(scope->pids); text_to_int(text_item(&pids), &listed);)
		if (listed == pid)
			return true;
	if (!scope->cgroup)
		return !scope->pids;
	cgroup = cgroup_of(pid, room);
	return text_skip(&cgroup, scope->cgroup) && (!cgroup.length || *cgroup.bytes == '/' ||
						     text_ends_with(text_of(scope->cgroup), "/"));
}

static int read_namespace(struct visit *visit, struct tally *tally, struct error *error)
{
	struct stat_line line = { .place = visit->name,
				  .counted_percent = 100,
				  .metric_value = NAN };
	struct buffer room = { 0 };
	int result = 0;

	if (load(visit->pid, "net/dev", &room))
		read_devices(visit, buffer_text(&room));
	if (load(visit->pid, "net/snmp", &room))
		read_retransmits(visit, buffer_text(&room));
	line.cgroup = cgroup_of(visit->pid, &room);
	for (int i = 0; visit->was_known && !result && i < FIGURES; i++) {
		line.event = quantity_name((enum quantity)(RECEIVED_BYTES + i));
		line.value = (double)visit->grown.counts[i];
		result = tally_add(tally, &line, error);
	}
	buffer_free(&room);
	return result;
}

static int oldest_first(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns) ?: a->pid - b->pid;
}

int net_counters_read(struct net_counters *counters, struct tally *tally, struct error *error)
{
	struct hashmap readings = HASHMAP_OF(struct reading), visited = { 0 };
	struct processes *processes = &counters->processes;
	struct buffer room = { 0 };
	int result = 0;

	/* A namespace is told by its oldest process, so that one that only visits changes nothing.
	 */
	processes_read(processes);
	if (processes->count)
		qsort(processes->all, processes->count, sizeof(*processes->all), oldest_first);
	counters->refused = 0;
	for (size_t i = 0; !result && i < processes->count; i++) {
		struct visit visit = { counters, &readings, .pid = processes->all[i].pid };
		char path[32], name[64];
		ssize_t length;

		snprintf(path, sizeof(path), "/proc/%d/ns/net", visit.pid);
		if (!is_in_scope(counters->scope, visit.pid, &room))
			continue;
		length = readlink(path, name, sizeof(name));
		counters->refused += length < 0 && errno == EACCES;
		visit.name = (struct text){ name, (size_t)MAX(length, 0) };
		if (length > 0 && hashmap_find(&visited, visit.name) == HASHMAP_ABSENT) {
			hashmap_add(&visited, visit.name);
			result = read_namespace(&visit, tally, error);
		}
	}
	hashmap_free(&counters->readings);
	counters->readings = readings;
	hashmap_free(&visited);
	buffer_free(&room);
	return result;
}

void net_counters_free(struct net_counters *counters)
{
	processes_free(&counters->processes);
	hashmap_free(&counters->readings);
}
