#include "words/verdict.h"

#include <inttypes.h>

#include "profile/frame.h"
#include "verdict/cause.h"
#include "words/chain.h"
#include "words/tasks.h"

#define VICTIMS_NAMED 5

static const char *const causes[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = "an unknown cause",
	[CAUSE_REALTIME] = "a real-time task",
	[CAUSE_OVERLOAD] = "too many normal tasks",
	[CAUSE_INTERRUPTS] = "interrupt or softirq load",
	[CAUSE_KERNEL] = "a long stretch in the kernel",
	[CAUSE_STEAL] = "time stolen by the hypervisor",
	[CAUSE_SELF] = "poor-perf itself was stopped, frozen, throttled or busy",
	[CAUSE_TASK] = "a normal task",
	[CAUSE_TIMER] = "a late timer",
	[CAUSE_THROTTLED] = "a CPU quota",
	[CAUSE_BLOCKED] = "a wait",
	[CAUSE_INVERSION] = "a priority inversion",
	[CAUSE_OWN] = "its own work",
};

static bool has_unknown_rank(const struct suspect *task)
{
	return task->tid > 0 && task->priority < 0 && !task->policy;
}

const char *verdict_cause(const struct verdict *verdict)
{
	if (verdict->cause == CAUSE_REALTIME && verdict->culprit.policy == POLICY_DEADLINE)
		return "a deadline task";
	if (verdict->cause == CAUSE_THROTTLED && verdict->work == WORK_FAIR_SERVER)
		return "the fair server's slot";
	if (verdict->cause == CAUSE_THROTTLED && !strcmp(verdict->name, SHARE_DEADLINE_BUDGET))
		return "a spent deadline budget";
	if (verdict->cause == CAUSE_TASK && has_unknown_rank(&verdict->culprit))
		return "another task";
	if (verdict->act == ACT_FORKED)
		return "copy-on-write faults";
	if (verdict->cause == CAUSE_THROTTLED && verdict->name[0] &&
	    strcmp(verdict->name, SHARE_CPU_QUOTA) != 0)
		return "real-time throttling";
	return causes[verdict->cause];
}

static double share(const struct verdict *verdict)
{
	return (double)verdict->culprit_samples / (double)verdict->samples;
}

static bool has_share(const struct verdict *verdict)
{
	return verdict->samples > 0 && verdict->culprit_samples > 0;
}

static bool has_culprit(const struct verdict *verdict)
{
	return verdict->culprit.pid >= 0 || verdict->culprit.comm[0];
}

/* An interrupt is a culprit without a task. */
static bool has_interrupt(const struct verdict *verdict)
{
	return !has_culprit(verdict) && (verdict->name[0] || verdict->function);
}

void verdict_length(const struct stall *stall, struct buffer *out)
{
	if (stall_length_ns(stall) >= 0)
		buffer_printf(out, "%s%s", stall->ongoing > 0 ? "at least " : "",
			      clock_duration(stall_length_ns(stall)).string);
}

void verdict_culprit(const struct verdict *verdict, struct buffer *out)
{
	if (has_interrupt(verdict)) {
		buffer_append(out, text_of(verdict->name[0] ? verdict->name : "an interrupt"));
		if (has_share(verdict))
			buffer_printf(out, " (%" PRId64 " of %" PRId64 " samples)",
				      verdict->culprit_samples, verdict->samples);
	}
	if (!has_culprit(verdict))
		return;
	task_words_open(verdict, out);
	if (has_share(verdict))
		buffer_printf(out, ", %.0f%% of %" PRId64 " samples)", 100 * share(verdict),
			      verdict->samples);
	else
		buffer_append(out, verdict->stack || verdict->act || verdict->cause >= CAUSE_TIMER ?
					   TEXT(")") :
					   TEXT(", not sampled)"));
	if (verdict->act)
		return;
	if (verdict->wait) {
		buffer_printf(out, ", %s", task_wait_words(verdict));
	} else if (verdict->cause == CAUSE_THROTTLED) {
		buffer_append(out, TEXT(", held to "));
		task_limit_words(verdict, out);
	}
}

void verdict_act(const struct verdict *verdict, struct buffer *out)
{
	static const char *const words[ACT_COUNT] = {
		[ACT_NONE] = "",
		[ACT_SPENT] = "spent ",
		[ACT_IO] = "kept the disk busy",
		[ACT_SENT] = "sent ",
		[ACT_RAISED] = "raised ",
		[ACT_FORKED] = "had forked",
		[ACT_STOPPED] = "stopped it with a signal",
		[ACT_FROZE] = "froze its cgroup",
		[ACT_RESUMED] = "let it go on after it was ",
		[ACT_DISABLED] = "had turned interrupts off",
		[ACT_RAN] =
			"was in the kernel, with interrupts off or while the CPU was taken away",
	};

	if (verdict->act == ACT_SPENT && verdict->work == WORK_FAIR_SERVER) {
		buffer_append(out, TEXT("had starved the normal tasks"));
		return;
	}
	buffer_append(out, text_of(words[verdict->act]));
	if (verdict->act == ACT_SPENT)
		task_limit_words(verdict, out);
	else if (verdict->act == ACT_SENT || verdict->act == ACT_RAISED)
		buffer_append(out, text_of(verdict->name));
	else if (verdict->act == ACT_RESUMED)
		buffer_append(out, text_of(wait_names[verdict->wait]));
}

void verdict_function(const struct verdict *verdict, struct buffer *out)
{
	if (verdict->function || verdict->file)
		buffer_append(out, text_of(verdict->function ?: "an unnamed function"));
	if (!verdict->function && verdict->unnamed.offset > 0)
		buffer_printf(out, " at 0x%" PRIx64, verdict->unnamed.offset);
	if (verdict->file)
		buffer_printf(out, " in %s", verdict->file);
	if (!verdict->function && verdict->unnamed.build_id.string[0])
		buffer_printf(out, ", build %s", verdict->unnamed.build_id.string);

	if (verdict->caller)
		buffer_printf(out, ", called from %s", verdict->caller);

	/* An interrupt runs many handlers, so its hottest function may have few samples. */
	if (has_interrupt(verdict) && verdict->function_samples > 0)
		buffer_printf(out, " (%" PRId64 " of those samples)", verdict->function_samples);
}

void verdict_missing_name(const struct verdict *verdict, struct buffer *out)
{
	enum build_problem problem = verdict->unnamed.problem;

	if (text_starts_with(text_of(verdict->function), PYTHON_INTERPRETER) &&
	    !text_contains(text_of(verdict->stack), "py::"))
		buffer_append(
			out, TEXT("Python's own functions are named from 3.12 on, in the stacks of "
				  "--call-graph=dwarf, if it is started with -X perf"));
	if (verdict->function)
		return;
	buffer_append(out, text_of(build_problem_words(problem)));
	if (verdict->unnamed.offset > 0)
		buffer_printf(
			out,
			"%s; give report that build with --sysroot, --debug-dir or --debuginfod",
			problem ? "" : "the file is stripped");
}

void verdict_reason(const struct verdict *verdict, struct buffer *out)
{
	const struct suspect *task = &verdict->culprit;
	double weight = 1;

	if (verdict->cause != CAUSE_TASK || has_unknown_rank(task))
		return;

	/* Each step down in nice adds a quarter to the weight. */
	for (int nice = MAX(task->nice, -20); nice < 0; nice++)
		weight *= 1.25;
	if (task->nice < 0)
		buffer_printf(out, "at nice %d it weighs %.*f times as much as a normal task",
			      task->nice, weight < 10, weight);
	if (task->weight > NORMAL_WEIGHT)
		buffer_printf(out, "%sits cgroup has cpu.weight %d, where %d is normal",
			      task->nice < 0 ? ", and " : "", task->weight, NORMAL_WEIGHT);
	if (!cause_task_is_heavy(task))
		buffer_append(
			out,
			TEXT("no greater weight was found: it used up its time slice, or was real-time only "
			     "between two switches"));
}

/* A real-time task is a victim only of a higher one, and not if the breakdown shows it running. */
bool verdict_is_victim(const struct incident *incident, const struct suspect *task)
{
	const struct verdict *verdict = &incident->verdict;

	if (task->tid == verdict->culprit.tid)
		return false;
	if (!suspect_is_realtime(task))
		return true;
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].holder.culprit.tid == task->tid)
			return false;
	if (verdict->cause != CAUSE_REALTIME)
		return verdict->cause == CAUSE_INTERRUPTS || verdict->cause == CAUSE_KERNEL;
	return !verdict->children || task->priority < verdict->culprit.priority;
}

void verdict_victims(const struct incident *incident, struct buffer *out)
{
	int unnamed = incident->load.runnable;
	int named = 0;

	for (size_t i = 0; i < incident->suspect_count && named < VICTIMS_NAMED; i++, unnamed--) {
		if (!verdict_is_victim(incident, &incident->suspects[i]))
			continue;
		buffer_append(out, named++ ? TEXT(", ") : TEXT(""));
		task_name_open(&incident->suspects[i], out);
		buffer_append_byte(out, ')');
	}
	if (named && unnamed > 0)
		buffer_printf(out, " and %d more", unnamed);
}

bool verdict_blames_culprit(const struct verdict *verdict)
{
	if (verdict->act)
		return verdict->act != ACT_RAN;
	return verdict->cause == CAUSE_REALTIME || verdict->cause == CAUSE_KERNEL ||
	       verdict->cause == CAUSE_TASK || has_interrupt(verdict) ||
	       (verdict->cause >= CAUSE_TIMER && verdict->culprit.tid > 0);
}

static const char *cause_alone(const struct incident *incident)
{
	return incident->verdict.cause == CAUSE_SELF && incident->stall.source ?
		       "poor-perf's own work" :
		       verdict_cause(&incident->verdict);
}

void verdict_explanation(const struct incident *incident, struct buffer *out)
{
	enum cause cause = incident->verdict.cause;
	size_t length = out->length;

	if (cause == CAUSE_INVERSION || cause == CAUSE_BLOCKED)
		chain_summary(incident, out);
	if (out->length == length)
		buffer_append(out, text_of(cause_alone(incident)));
}

int64_t verdict_beat_late_ns(const struct incident *incident)
{
	int64_t late_ns = 0;

	if (incident->stall.source != SOURCE_REALTIME_HEARTBEAT)
		return -1;
	for (const struct share *share = incident->shares;
	     share < incident->shares + incident->share_count; share++)
		if (__builtin_add_overflow(late_ns,
					   share->kind == SHARE_OWN ? share->ns : share->late_ns,
					   &late_ns))
			return -1;
	return incident->share_count ? late_ns : stall_length_ns(&incident->stall);
}

void verdict_omitted(const struct session *session, struct buffer *out)
{
	if (session->omitted_stalls > 0)
		buffer_printf(out,
			      "%" PRId64
			      " more stalls, the longest %s, were counted and not explained",
			      session->omitted_stalls,
			      clock_duration(session->omitted_longest_ns).string);
}

void verdict_alike(const struct incident *incident, struct buffer *out)
{
	if (incident->alike > 0)
		buffer_printf(out, "and %" PRId64 " more of this kind", incident->alike);
	if (incident->alike_ns > 0)
		buffer_printf(out, ", %s in all", clock_duration(incident->alike_ns).string);
}

int64_t verdict_unexplained_count(const struct session *session)
{
	int64_t count = MAX(session->omitted_stalls, 0);

	for (size_t i = 0; i < session->incident_count; i++)
		count -= MIN(session->incidents[i].alike, count);
	return count;
}

void verdict_unexplained(const struct session *session, struct buffer *out)
{
	const int64_t count = verdict_unexplained_count(session);

	/* The longest that was omitted may be among the alike ones. */
	if (count == session->omitted_stalls)
		verdict_omitted(session, out);
	else if (count)
		buffer_printf(out,
			      "%" PRId64
			      " more stalls, none over %s, were counted and not explained",
			      count, clock_duration(session->omitted_longest_ns).string);
}

static void headline_of_miss(const struct incident *incident, struct buffer *out)
{
	bool is_cycle = incident->stall.source == SOURCE_CYCLE;
	struct suspect subject = incident->subject;

	subject.tid = incident->stall.tid;
	task_thread_open(&subject, out);
	buffer_append(out, is_cycle ? TEXT(") had a cycle of ") : TEXT(") was "));
	verdict_length(&incident->stall, out);
	if (!is_cycle)
		buffer_append(out, TEXT(" late"));
	if (incident->stall.cpu >= 0)
		buffer_printf(out, " on cpu %d", incident->stall.cpu);
	if (is_cycle && incident->cycle.usual_ns >= 0)
		buffer_printf(out, ", usually %s", clock_duration(incident->cycle.usual_ns).string);
	if (incident->stall.source == SOURCE_LONGEST)
		buffer_append(out, TEXT(" (chosen as the longest delay in the history)"));
}

/* Misses can be many in a second, so their date has a fraction. */
void verdict_session(const struct session *session, const struct stall *stall, struct buffer *out)
{
	int64_t time_ns = stall ? stall->start_ns : -1, wall_ns = session_wall_ns(session, time_ns);
	struct label date = session_date(session, time_ns);

	if (session->number)
		buffer_printf(out, "session %d", session->number);
	else
		buffer_append(out, TEXT("not profiled"));
	if (date.string[0])
		buffer_printf(out, ", %s", date.string);
	if (date.string[0] && stall && stall->source && wall_ns >= 0)
		buffer_printf(out, ".%06d", (int)(wall_ns % SECOND_NS / MICROSECOND_NS));
	if (session->kind == SESSION_IMPORTED && stall)
		buffer_printf(out, ", at %s", clock_seconds(time_ns).string);
	if (session->host)
		buffer_printf(out, " on %s", session->host);
}

void verdict_headline(const struct incident *incident, struct buffer *out)
{
	bool self = verdict_is_unwatched_time(incident);

	if (stall_has_subject(&incident->stall)) {
		headline_of_miss(incident, out);
		return;
	}
	if (incident->stall.cpu >= 0)
		buffer_printf(out, "cpu %d ", incident->stall.cpu);
	buffer_append(out, self ? TEXT("went unwatched") : TEXT("starved"));
	if (stall_length_ns(&incident->stall) >= 0)
		buffer_append(out, TEXT(" for "));
	verdict_length(&incident->stall, out);
}

void verdict_sentence(const struct incident *incident, struct buffer *out)
{
	const struct verdict *verdict = &incident->verdict;

	verdict_headline(incident, out);
	if (verdict->cause == CAUSE_SELF) {
		buffer_printf(out, ": %s", cause_alone(incident));
	} else {
		buffer_printf(out, "%s %s",
			      stall_has_subject(&incident->stall) ? ", because of" : " by",
			      verdict_cause(verdict));
	}
	if (verdict->cause == CAUSE_OVERLOAD && incident->load.runnable >= 0)
		buffer_printf(out, " (%d runnable)", incident->load.runnable);
	if (!has_culprit(verdict) && !has_interrupt(verdict))
		return;
	buffer_append(out, verdict_blames_culprit(verdict) || verdict->act ?
				   TEXT(": ") :
				   TEXT(", and the busiest was "));
	verdict_culprit(verdict, out);
	if (verdict->function || verdict->file)
		buffer_printf(out, " in %s", verdict_has_code(verdict) ? "" : verdict->file);
	verdict_code(verdict, out);
	if (verdict->caller)
		buffer_printf(out, ", called from %s", verdict->caller);
	if (verdict->syscall[0])
		buffer_printf(out, ", calling %s", verdict->syscall);
	if (verdict->act)
		buffer_append(out, TEXT(", which "));
	verdict_act(verdict, out);
}

const struct incident *verdict_longest(const struct filter *filter, const struct session *session)
{
	const struct incident *longest = NULL;

	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (filter_keeps_incident(filter, session, incident) &&
		    (!longest ||
		     (incident->verdict.cause != CAUSE_SELF &&
		      (longest->verdict.cause == CAUSE_SELF ||
		       stall_length_ns(&incident->stall) > stall_length_ns(&longest->stall)))))
			longest = incident;
	}
	return longest;
}
