#include "trace/breakdowns.h"

#include "trace/actors.h"
#include "trace/chain.h"
#include "trace/heartbeat_stalls.h"
#include "trace/shares.h"

/* The CPU of the subject's longest interval; for a sleep, the CPU on which it last ran. */
static int cpu_of_subject(const struct trace_index *index, const struct stall *stall)
{
	const struct intervals list = trace_index_of_thread(index, stall->tid, stall->start_ns);
	int64_t longest_ns = 0;
	int cpu = -1;

	for (size_t i = 0; i < list.count && list.intervals[i].start_ns < stall->end_ns; i++) {
		const struct thread_interval *interval = &list.intervals[i];
		int64_t ns = MIN(interval->end_ns, stall->end_ns) -
			     MAX(interval->start_ns, stall->start_ns);

		if (ns > longest_ns) {
			longest_ns = ns;
			cpu = interval->cpu;
		}
	}
	return cpu;
}

/* Takes so much from the late time of the shares that are the subject's own, or that it waited for.
 */
static void excuse(struct incident *incident, bool waits, int64_t usual_ns)
{
	for (struct share *share = incident->shares;
	     usual_ns > 0 && share < incident->shares + incident->share_count; share++) {
		int64_t ns = MIN(usual_ns, share->late_ns);

		if (waits ? share->kind != SHARE_BLOCKED && share->relation != RELATION_AWAITED :
			    share->kind != SHARE_OWN)
			continue;
		share->late_ns -= ns;
		usual_ns -= ns;
	}
}

/* What a thread does in every cycle is not why this one was late. */
static void excuse_usual_times(struct incident *incident)
{
	const struct cycle_facts *cycle = &incident->cycle;

	if (cycle->usual_ns < 0 || cycle->usual_asleep_ns < 0 ||
	    cycle->usual_ns >= stall_length_ns(&incident->stall))
		return;
	excuse(incident, false, cycle->usual_ns - cycle->usual_asleep_ns);
	excuse(incident, true, cycle->usual_asleep_ns);
}

static void account_for_miss(struct trace_index *index, const struct session *session,
			     struct incident *incident)
{
	struct walk walk = { index, session, incident->stall,
			     .subject_prio = suspect_prio(&incident->subject) };

	walk_stall(&walk);
	shares_describe_task(index->trace->tasks, incident, walk.stall.tid, walk.threads[0].prio,
			     stall_middle_ns(&walk.stall), &incident->subject);
	if (walk.stall.cpu < 0)
		incident->stall.cpu = cpu_of_subject(index, &walk.stall);
	if (walk.count) {
		shares_add(&walk, incident);
		chain_add(&walk, incident);
		actors_add(&walk, incident);
		excuse_usual_times(incident);
	}
	walk_free(&walk);
}

void breakdowns_add(struct trace_index *index, struct session *session)
{
	FOR_EACH_CPU (cpu, &session->cpus)
		heartbeat_stalls_account(index, session, cpu);
	for (size_t i = 0; i < session->incident_count; i++)
		if (session->incidents[i].stall.source != SOURCE_HEARTBEAT &&
		    !session->incidents[i].share_count)
			account_for_miss(index, session, &session->incidents[i]);
}
