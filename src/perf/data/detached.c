#include "perf/data/detached.h"

#include <sys/param.h>

#include "perf/data/datafile.h"

/* The latest time of each kind, since the records of different CPUs are not in order. */
struct life {
	int64_t exec_ns;
	int64_t mapping_ns;
	int64_t exit_ns;
	struct text name; /* from that exec; it lies in the file */
};

static void follow(struct hashmap *lives, const struct record *record)
{
	const uint32_t type = record->header.type;
	const bool is_exec =
		type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	const bool is_mapping = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
	int32_t pid_and_other[2];
	struct life *life;

	if ((!is_exec && !is_mapping && type != PERF_RECORD_EXIT) ||
	    record->body.length < sizeof(pid_and_other))
		return;
	memcpy(pid_and_other, record->body.bytes, sizeof(pid_and_other));
	life = hashmap_entry(lives, HASHMAP_KEY(pid_and_other[0]));
	if (is_mapping) {
		life->mapping_ns = MAX(life->mapping_ns, record->time_ns);
	} else if (!is_exec) {
		life->exit_ns = MAX(life->exit_ns, record->time_ns);
	} else if (record->time_ns > life->exec_ns) {
		struct text rest = text_from(record->body, sizeof(pid_and_other));

		life->exec_ns = record->time_ns;
		life->name = text_cut(&rest, '\0');
	}
}

/* The kernel detaches perf after it has named the new program, and before it maps that program. */
static bool was_detached(const struct life *life)
{
	return life->exec_ns > life->mapping_ns && life->exit_ns >= life->exec_ns;
}

static void describe(const struct hashmap *lives, struct buffer *lines)
{
	size_t count = 0;

	for (size_t id = 0; id < lives->count; id++) {
		const struct life *life = hashmap_value(lives, id);
		struct text name = life->name;

		if (!was_detached(life) || count++)
			continue;
		name = text_cut(&name, '\n');
		buffer_printf(lines, "nothing is known of %.*s", TEXT_ARGS(name));
	}
	if (count > 1)
		buffer_printf(lines, " and %zu more processes", count - 1);
	if (count)
		buffer_printf(lines, " after the exec, where the figures end: %s; %s\n",
			      "the kernel records no program that changes its user or group",
			      "run poor-perf as that user and group");
}

void detached_describe(const char *data_path, struct buffer *lines)
{
	struct hashmap lives = HASHMAP_OF(struct life);
	struct datafile file;
	struct record record;
	struct error ignored;
	bool has_losses = false;

	if (datafile_open(&file, data_path, &ignored) < 0)
		return;
	for (size_t offset = 0; !has_losses && datafile_next(&file, &offset, &record);) {
		has_losses = record.header.type == PERF_RECORD_LOST;
		follow(&lives, &record);
	}

	/* A lost mapping would look the same, and losses have a warning of their own. */
	if (!has_losses)
		describe(&lives, lines);
	hashmap_free(&lives);
	datafile_close(&file);
}
