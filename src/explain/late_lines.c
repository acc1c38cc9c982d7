#include "explain/late_lines.h"

#include "sys/clock.h"
#include "ui/log.h"

#define REFUSALS_LOGGED 10

/* A thread that another reports on may get the CPU this long after the window has ended. */
#define AFTERWARDS_NS (10 * MILLISECOND_NS)

/* A thread reads its clock for the end of the window, so it is on a CPU then. */
static bool runs_at(const struct trace_index *index, int tid, int64_t time_ns)
{
	return trace_index_ran_ns(index, tid, (struct time_range){ time_ns, time_ns + 1 }, -1);
}

static bool slept_throughout(struct trace_index *index, const struct stall *stall)
{
	const struct time_range time = { stall->start_ns, stall->end_ns + AFTERWARDS_NS };
	const struct intervals list = trace_index_of_thread(index, stall->tid, time.from_ns);

	for (size_t i = 0; i < list.count && list.intervals[i].start_ns < time.until_ns; i++)
		if (list.intervals[i].state != THREAD_ASLEEP || list.intervals[i].stopped)
			return false;
	return trace_index_is_whole(index, (struct time_range){ stall->start_ns, stall->end_ns });
}

/* The id that a thread had in its container is lost when it ends. */
static bool may_be_of_ended_thread(const struct trace_index *index, const struct machine *machine,
				   const struct stall *stall)
{
	if (trace_index_of_thread(index, stall->tid, 0).count)
		return false;
	for (size_t number = 0; number < index->threads.count; number++) {
		int tid = trace_index_tid(index, number);

		if (!machine_thread(machine, tid) && runs_at(index, tid, stall->end_ns))
			return !index->trace->has_other_cpus;
	}
	return false;
}

/* Returns NULL, or why the line cannot be used. */
static const char *find_thread(struct trace_index *index, const struct machine *machine,
			       struct incident *incident)
{
	const struct task_tree *tasks = index->trace->tasks;
	struct stall *stall = &incident->stall;
	int inner = 0, running = runs_at(index, stall->tid, stall->end_ns);

	for (size_t id = 0; id < machine->threads.count; id++) {
		const struct suspect *thread = hashmap_value(&machine->threads, id);

		if (thread->inner_tid == stall->tid && runs_at(index, thread->tid, stall->end_ns)) {
			inner = thread->tid;
			running++;
		}
	}
	if (running > 1)
		return "threads in several PID namespaces have that id";
	if (inner) {
		incident->subject = (struct suspect){ .pid = inner, .tid = stall->tid = inner };
		machine_describe(machine, &incident->subject);
		return NULL;
	}
	if (incident->subject.tid <= 0 && !task_tree_find(tasks, stall->tid)->pid)
		return "there is no such thread";
	if (!running &&
	    (task_tree_is_kernel_thread(tasks, stall->tid) || slept_throughout(index, stall) ||
	     may_be_of_ended_thread(index, machine, stall)))
		return "the host's thread with that id did not run then";
	return NULL;
}

/* The supervisor could not see that a line with a container's id told of a miss that it had. */
static bool is_known(const struct session *session, const struct stall *line)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *other = &session->incidents[i].stall;

		if (other->source != SOURCE_LATE && other->tid == line->tid &&
		    other->start_ns < line->end_ns && other->end_ns > line->start_ns)
			return true;
	}
	return false;
}

int late_lines_find_threads(struct trace_index *index, const struct machine *machine,
			    struct session *session)
{
	int refused = 0;

	for (size_t i = session->incident_count; i--;) {
		struct incident *incident = &session->incidents[i];
		const int given = incident->stall.tid;
		const char *fault;

		if (incident->stall.source != SOURCE_LATE)
			continue;
		fault = find_thread(index, machine, incident);
		if (fault && refused++ < REFUSALS_LOGGED)
			log_warning(
				"ignoring 'late tid=%d': %s; give the id that gettid() has in the "
				"host's PID namespace",
				given, fault);
		if (fault || (incident->stall.tid != given && is_known(session, &incident->stall)))
			session_remove_incident(session, i);
	}
	return refused;
}
