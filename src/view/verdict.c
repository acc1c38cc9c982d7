#include "view/verdict.h"

#include <inttypes.h>

#define VICTIMS_NAMED 5

static const struct {
	const char *words;
	const char *advice;
} causes[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = { "an unknown cause",
			    "watch with --history and -g, so that the next stall is sampled "
			    "from its start" },
	[CAUSE_REALTIME] = { "a real-time task",
			     "make that code sleep or block, give it a normal policy (chrt -o), "
			     "or give it a CPU of its own (taskset, isolcpus)" },
	[CAUSE_OVERLOAD] = { "too many normal tasks",
			     "spread the tasks over more CPUs, run fewer, or limit them "
			     "(nice, cpu.weight, cpu.max)" },
	[CAUSE_INTERRUPTS] = { "interrupt or softirq load",
			       "find the source in /proc/interrupts and /proc/softirqs, then slow "
			       "it or move it (smp_affinity, RPS, coalescing)" },
	[CAUSE_KERNEL] = { "a long stretch in the kernel",
			   "see with -g which system call it is, and make the calls smaller or rarer, "
			   "and if the task is not real-time, use a preemptible kernel" },
	[CAUSE_STEAL] = { "time stolen by the hypervisor",
			  "look at the host: pin this guest's CPUs, or put less on it" },
	[CAUSE_SELF] = { "poor-perf itself was stopped, frozen, throttled or busy",
			 "nothing starved: keep poor-perf clear of SIGSTOP, the freezer and CPU "
			 "quotas, and leave it a CPU that it does not watch" },
};

const char *verdict_cause(const struct verdict *verdict)
{
	if (verdict->cause == CAUSE_REALTIME && verdict->culprit.policy == POLICY_DEADLINE)
		return "a deadline task";
	return causes[verdict->cause].words;
}

const char *verdict_advice(const struct verdict *verdict)
{
	if (verdict->cause == CAUSE_REALTIME && verdict->culprit.policy == POLICY_DEADLINE)
		return "give the task a smaller runtime or a shorter period (chrt -d), or a CPU of "
		       "its own (an exclusive cpuset)";
	return causes[verdict->cause].advice;
}

static int64_t length_ns(const struct stall *stall)
{
	return stall->start_ns < 0 || stall->end_ns < 0 ? -1 : stall->end_ns - stall->start_ns;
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

void verdict_length(const struct stall *stall, struct buffer *out)
{
	if (length_ns(stall) >= 0)
		buffer_printf(out, "%s%s", stall->ongoing > 0 ? "at least " : "",
			      clock_duration(length_ns(stall)).string);
}

/* Leaves the parenthesis open. */
static void start_task(const struct suspect *task, struct buffer *out)
{
	buffer_printf(out, "%s (pid ", task->comm[0] ? task->comm : "-");
	if (task->pid < 0)
		buffer_append(out, TEXT("unknown"));
	else
		buffer_printf(out, "%d", task->pid);
	if (task->tid >= 0 && task->pid >= 0 && task->tid != task->pid)
		buffer_printf(out, ", thread %d %s", task->tid, task->thread);
}

void verdict_culprit(const struct verdict *verdict, struct buffer *out)
{
	const struct suspect *culprit = &verdict->culprit;

	if (!has_culprit(verdict))
		return;
	start_task(culprit, out);
	if (culprit->policy != POLICY_UNKNOWN)
		buffer_printf(out, ", %s", policy_names[culprit->policy]);
	if (culprit->priority > 0)
		buffer_printf(out, " %d", culprit->priority);
	if (culprit->container[0])
		buffer_printf(out, ", container %s", culprit->container);
	if (has_share(verdict))
		buffer_printf(out, ", %.0f%% of %" PRId64 " samples)", 100 * share(verdict),
			      verdict->samples);
	else
		buffer_append(out, TEXT(", not sampled)"));
}

void verdict_function(const struct verdict *verdict, struct buffer *out)
{
	if (verdict->function || verdict->file)
		buffer_append(out, text_of(verdict->function ?: "an unnamed function"));
	if (verdict->file)
		buffer_printf(out, " in %s", verdict->file);
}

static bool is_victim(const struct incident *incident, const struct suspect *task)
{
	return task->tid != incident->verdict.culprit.tid;
}

void verdict_victims(const struct incident *incident, struct buffer *out)
{
	int unnamed = incident->load.runnable;
	int named = 0;

	for (size_t i = 0; i < incident->suspect_count && named < VICTIMS_NAMED; i++, unnamed--) {
		if (!is_victim(incident, &incident->suspects[i]))
			continue;
		buffer_append(out, named++ ? TEXT(", ") : TEXT(""));
		start_task(&incident->suspects[i], out);
		buffer_append_byte(out, ')');
	}
	if (named && unnamed > 0)
		buffer_printf(out, " and %d more", unnamed);
}

bool verdict_blames_culprit(const struct verdict *verdict)
{
	return verdict->cause == CAUSE_REALTIME || verdict->cause == CAUSE_KERNEL;
}

void verdict_headline(const struct incident *incident, struct buffer *out)
{
	bool self = incident->verdict.cause == CAUSE_SELF;

	if (incident->stall.cpu >= 0)
		buffer_printf(out, "cpu %d ", incident->stall.cpu);
	buffer_append(out, self ? TEXT("went unwatched") : TEXT("starved"));
	if (length_ns(&incident->stall) >= 0)
		buffer_append(out, TEXT(" for "));
	verdict_length(&incident->stall, out);
}

void verdict_sentence(const struct incident *incident, struct buffer *out)
{
	const struct verdict *verdict = &incident->verdict;

	verdict_headline(incident, out);
	buffer_printf(out, "%s %s", verdict->cause == CAUSE_SELF ? ":" : " by",
		      verdict_cause(verdict));
	if (verdict->cause == CAUSE_OVERLOAD && incident->load.runnable >= 0)
		buffer_printf(out, " (%d runnable)", incident->load.runnable);
	if (!has_culprit(verdict))
		return;
	buffer_append(out, verdict_blames_culprit(verdict) ? TEXT(": ") :
							     TEXT(", and the busiest was "));
	verdict_culprit(verdict, out);
	if (verdict->function || verdict->file)
		buffer_printf(out, " in %s", verdict->function ?: verdict->file);
}

const struct incident *verdict_longest(const struct filter *filter, const struct session *session)
{
	const struct incident *longest = NULL;

	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (filter_keeps_incident(filter, session, incident) &&
		    (!longest || incident->stall.starved_ns > longest->stall.starved_ns))
			longest = incident;
	}
	return longest;
}

#ifdef HAVE_JANSSON

static void set_text(json_t *object, const char *key, const char *string)
{
	json_object_set_new(object, key, json_text(text_of(string)));
}

static void set_number(json_t *object, const char *key, int64_t number)
{
	json_object_set_new(object, key, json_known(number));
}

static json_t *task_json(const struct suspect *task)
{
	json_t *object = json_object();

	set_number(object, "pid", task->pid);
	set_number(object, "tid", task->tid);
	set_text(object, "comm", task->comm);
	set_text(object, "thread", task->thread);
	set_text(object, "policy", policy_names[task->policy]);
	set_number(object, "priority", task->priority);
	set_text(object, "cgroup", task->cgroup);
	set_text(object, "container", task->container);
	return object;
}

json_t *verdict_culprit_json(const struct verdict *verdict)
{
	json_t *object;

	if (!has_culprit(verdict))
		return json_null();
	object = task_json(&verdict->culprit);
	set_number(object, "samples", verdict->culprit_samples);
	json_object_set_new(object, "share",
			    has_share(verdict) ? json_real(share(verdict)) : json_null());
	set_text(object, "function", verdict->function);
	set_text(object, "file", verdict->file);
	set_text(object, "stack", verdict->stack);
	return object;
}

static json_t *load_json(const struct cpu_load *load)
{
	json_t *object = json_object();

	set_number(object, "runnable", load->runnable);
	json_object_set_new(object, "partial", json_boolean(load->partial > 0));
	set_number(object, "window_ns", load->window_ns);
	set_number(object, "idle_ns", load->idle_ns);
	set_number(object, "irq_ns", load->irq_ns);
	set_number(object, "softirq_ns", load->softirq_ns);
	set_number(object, "steal_ns", load->steal_ns);
	return object;
}

json_t *verdict_json(const struct session *session, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int64_t wall_ns = session_wall_ns(session, stall->start_ns);
	struct buffer sentence = { 0 };
	json_t *victims = json_array();
	json_t *object = json_object();

	for (size_t i = 0; i < incident->suspect_count; i++)
		if (is_victim(incident, &incident->suspects[i]))
			json_array_append_new(victims, task_json(&incident->suspects[i]));
	verdict_sentence(incident, &sentence);

	set_number(object, "session", session->number ?: -1);
	set_text(object, "input", session->input);
	set_text(object, "host", session->host);
	set_text(object, "time", session_date(session, stall->start_ns).string);
	set_number(object, "epoch_ms", wall_ns < 0 ? -1 : wall_ns / MILLISECOND_NS);
	set_number(object, "cpu", stall->cpu);
	set_number(object, "start_ns", stall->start_ns);
	set_number(object, "trigger_ns", stall->trigger_ns);
	set_number(object, "end_ns", stall->end_ns);
	set_number(object, "length_ns", length_ns(stall));
	set_number(object, "starved_ns", stall->starved_ns);
	json_object_set_new(object, "ongoing", json_boolean(stall->ongoing > 0));
	set_text(object, "cause", cause_names[incident->verdict.cause]);
	set_number(object, "samples", incident->verdict.samples);
	json_object_set_new(object, "culprit", verdict_culprit_json(&incident->verdict));
	json_object_set_new(object, "victims", victims);
	json_object_set_new(object, "load", load_json(&incident->load));
	set_text(object, "summary", buffer_string(&sentence));
	set_text(object, "advice", verdict_advice(&incident->verdict));
	set_text(object, "failure", session->failure);
	buffer_free(&sentence);
	return object;
}

json_t *verdict_session_json(const struct filter *filter, const struct session *session)
{
	const struct incident *longest = verdict_longest(filter, session);
	json_t *incidents = json_array();
	json_t *cpus = json_array();

	FOR_EACH_CPU (cpu, &session->cpus)
		json_array_append_new(cpus, json_integer(cpu));
	for (size_t i = 0; i < session->incident_count; i++)
		if (filter_keeps_incident(filter, session, &session->incidents[i]))
			json_array_append_new(incidents,
					      verdict_json(session, &session->incidents[i]));

	/* clang-format off */
	return json_pack("{so so so so so so so so so so sI sI sb so so so}",
		"session", json_known(session->number ?: -1),
		"input", json_text(text_of(session->input)),
		"time", json_text(text_of(session->date.string)),
		"trigger", json_text(text_of(session_kind_name(session->kind))),
		"cpus", cpus,
		"host", json_text(text_of(session->host)),
		"kernel", json_text(text_of(session->kernel)),
		"recorder", json_text(text_of(session->recorder)),
		"event", json_text(text_of(session->event)),
		"frequency_hz", json_known(session->frequency_hz),
		"samples", (json_int_t)session->samples,
		"lost_samples", (json_int_t)session->lost_samples,
		"cut_short", session->cut_short,
		"failure", json_text(text_of(session->failure)),
		"culprit", verdict_culprit_json(longest ? &longest->verdict : &session->busiest),
		"incidents", incidents);
	/* clang-format on */
}

#endif
