#include "view/export/trace_writer.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/memory.h"

#ifdef HAVE_JANSSON

/* DevTools drops a flow whose ends have the same time. */
#define ARROW_NS 10

static double microseconds(int64_t ns)
{
	return (double)ns / MICROSECOND_NS;
}

/* more has the keys that only this phase has. */
static void add(struct trace_writer *writer, const char *phase, struct track track,
		const char *category, json_t *name, int64_t time_ns, json_t *more)
{
	json_t *event =
		json_pack("{ss ss so si si sf s{}}", "ph", phase, "cat", category, "name", name,
			  "pid", track.group, "tid", track.id, "ts", microseconds(time_ns), "args");
	char *line;

	if (json_object_update(event, more) < 0 || !(line = json_dumps(event, JSON_COMPACT)))
		memory_exhausted();
	fputs(writer->count++ ? ",\n" : "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
	      writer->out);
	fputs(line, writer->out);
	free(line);
	json_decref(more);
	json_decref(event);
}

static void add_metadata(struct trace_writer *writer, struct track track, const char *name,
			 const char *key, json_t *value)
{
	add(writer, "M", track, "__metadata", json_string(name), 0,
	    json_pack("{s{so}}", "args", key, value));
}

int trace_writer_add_group(struct trace_writer *writer, json_t *name)
{
	const int id = ++writer->last_id;

	add_metadata(writer, (struct track){ id, id }, "process_name", "name", name);
	return id;
}

struct track trace_writer_add_track(struct trace_writer *writer, int group)
{
	return (struct track){ group, ++writer->last_id };
}

void trace_writer_name_track(struct trace_writer *writer, struct track track, json_t *name,
			     int rank)
{
	add_metadata(writer, track, "thread_name", "name", name);
	add_metadata(writer, track, "thread_sort_index", "sort_index", json_integer(rank));
}

/* ts and dur must add up to the next ts in floating point, or a reader sees an overlap. */
void trace_writer_add_slice(struct trace_writer *writer, struct track track, const char *category,
			    json_t *name, int64_t from_ns, int64_t to_ns, json_t *args)
{
	add(writer, "X", track, category, name, from_ns,
	    json_pack("{sf so*}", "dur", microseconds(to_ns) - microseconds(from_ns), "args",
		      args));
}

void trace_writer_add_wake_up(struct trace_writer *writer, struct track waker, struct track woken,
			      int64_t time_ns)
{
	const int id = ++writer->last_id;

	time_ns = MIN(time_ns, NEVER_NS - ARROW_NS);
	add(writer, "I", waker, "wakeup", json_string("wakes"), time_ns,
	    json_pack("{ss}", "s", "t"));
	add(writer, "s", waker, "wakeup", json_string("wake-up"), time_ns,
	    json_pack("{si}", "id", id));
	add(writer, "I", woken, "wakeup", json_string("woken"), time_ns + ARROW_NS,
	    json_pack("{ss}", "s", "t"));
	add(writer, "f", woken, "wakeup", json_string("wake-up"), time_ns + ARROW_NS,
	    json_pack("{si ss}", "id", id, "bp", "e"));
}

void trace_writer_add_stall(struct trace_writer *writer, int group, json_t *name, int64_t from_ns,
			    int64_t to_ns, json_t *args)
{
	const struct track all = { group, group };
	const int id = ++writer->last_id;

	trace_writer_name_track(writer, all, json_string("stalls"), -1);
	if (to_ns > from_ns) {
		add(writer, "b", all, "stall", json_incref(name), from_ns,
		    json_pack("{s{si}}", "id2", "local", id));
		add(writer, "e", all, "stall", json_incref(name), to_ns,
		    json_pack("{s{si}}", "id2", "local", id));
	}
	add(writer, "I", all, "stall", name, from_ns,
	    json_pack("{ss so*}", "s", "p", "args", args));
}

void trace_writer_finish(struct trace_writer *writer)
{
	if (writer->count)
		fputs("\n]}\n", writer->out);
}

#endif
