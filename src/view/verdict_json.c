#include "view/verdict_json.h"

#include <stdlib.h>

#include "words/advice.h"
#include "words/breakdown.h"
#include "words/verdict.h"

#ifdef HAVE_JANSSON

static void set_text(json_t *object, const char *key, const char *string)
{
	json_object_set_new(object, key, json_text(text_of(string)));
}

static void set_number(json_t *object, const char *key, int64_t number)
{
	json_object_set_new(object, key, json_known(number));
}

json_t *verdict_task_json(const struct suspect *task)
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
	json_object_set_new(object, "nice", task->nice ? json_integer(task->nice) : json_null());
	set_number(object, "weight", task->weight ?: -1);
	return object;
}

static json_t *holder_json(const struct verdict *verdict)
{
	bool sampled = verdict->samples > 0 && verdict->culprit_samples > 0;
	json_t *object = verdict_task_json(&verdict->culprit);

	set_text(object, "name", verdict->name);
	set_number(object, "children", verdict->children);
	set_text(object, "child", verdict->child);
	set_number(object, "samples", verdict->culprit_samples);
	json_object_set_new(
		object, "share",
		sampled ? json_real((double)verdict->culprit_samples / (double)verdict->samples) :
			  json_null());
	set_text(object, "function", verdict->function);
	set_text(object, "caller", verdict->caller);
	set_text(object, "file", verdict->file);
	set_text(object, "build_id", verdict->unnamed.build_id.string);
	set_number(object, "offset", verdict->unnamed.offset ?: -1);
	set_text(object, "problem", build_problem_names[verdict->unnamed.problem]);
	set_text(object, "stack", verdict->stack);
	set_text(object, "syscall", verdict->syscall);
	set_text(object, "work", kernel_work_names[verdict->work]);
	set_text(object, "act", act_names[verdict->act]);
	set_text(object, "wait", wait_names[verdict->wait]);
	set_number(object, "quota_us", verdict->quota_us ?: -1);
	set_number(object, "period_us", verdict->period_us ?: -1);
	set_text(object, "limited_cgroup", verdict->limited_cgroup);
	return object;
}

json_t *verdict_culprit_json(const struct verdict *verdict)
{
	bool known = verdict->culprit.pid >= 0 || verdict->culprit.comm[0] || verdict->name[0] ||
		     verdict->function;

	return known ? holder_json(verdict) : json_null();
}

static json_t *share_json(const struct share *share, bool with_holder)
{
	json_t *object = json_pack("{ss}", "kind", share_kind_names[share->kind]);

	set_number(object, "ns", share->ns);
	set_number(object, "late_ns", share->late_ns);
	if (with_holder) {
		json_t *holder = holder_json(&share->holder);

		json_object_update(object, holder);
		json_decref(holder);
		set_number(object, "others", share->others);
		json_object_set_new(object, "expected", json_boolean(share->expected));
		set_text(object, "relation", relation_names[share->relation]);
	} else {
		set_text(object, "name", share->holder.name);
	}
	return object;
}

static json_t *breakdown_json(const struct incident *incident)
{
	size_t *order = breakdown_order(incident);
	json_t *array = json_array();

	for (size_t i = 0; i < incident->share_count; i++) {
		const struct share *share = &incident->shares[order[i]];

		json_array_append_new(array, share_json(share, share_has_holder(share)));
	}
	free(order);
	return array;
}

static json_t *chain_json(const struct incident *incident)
{
	json_t *array = json_array();

	for (size_t i = 0; i < incident->link_count; i++)
		json_array_append_new(array, share_json(&incident->links[i], true));
	return array;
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

static json_t *cycle_json(const struct cycle_facts *cycle)
{
	json_t *object = json_object();

	set_number(object, "period_ns", cycle->period_ns);
	set_number(object, "deadline_ns", cycle->deadline_ns);
	set_number(object, "usual_ns", cycle->usual_ns);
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
		if (verdict_is_victim(incident, &incident->suspects[i]))
			json_array_append_new(victims, verdict_task_json(&incident->suspects[i]));
	verdict_sentence(incident, &sentence);

	set_number(object, "session", session->number ?: -1);
	set_number(object, "stall", incident->number ?: -1);
	set_text(object, "input", session->input);
	set_text(object, "host", session->host);
	set_text(object, "time", session_date(session, stall->start_ns).string);
	set_number(object, "epoch_ms", wall_ns < 0 ? -1 : wall_ns / MILLISECOND_NS);
	set_number(object, "cpu", stall->cpu);
	set_text(object, "source", stall->source ? source_names[stall->source] : "heartbeat");
	set_number(object, "start_ns", stall->start_ns);
	set_number(object, "trigger_ns", stall->trigger_ns);
	set_number(object, "end_ns", stall->end_ns);
	set_number(object, "length_ns", stall_length_ns(stall));
	set_number(object, "starved_ns", stall->starved_ns);
	set_number(object, "beat_late_ns", verdict_beat_late_ns(incident));
	json_object_set_new(object, "ongoing", json_boolean(stall->ongoing > 0));
	set_number(object, "alike", incident->alike);
	set_number(object, "alike_ns", incident->alike_ns);
	set_text(object, "cause", cause_names[incident->verdict.cause]);
	set_text(object, "mechanism", kernel_work_names[incident->verdict.work]);
	set_text(object, "ruled_out", incident->verdict.ruled_out);
	set_number(object, "samples", incident->verdict.samples);
	json_object_set_new(object, "culprit", verdict_culprit_json(&incident->verdict));
	json_object_set_new(object, "exact", json_boolean(incident->exact));
	json_object_set_new(object, "subject",
			    stall_has_subject(stall) ? verdict_task_json(&incident->subject) :
						       json_null());
	json_object_set_new(object, "cycle",
			    stall->source == SOURCE_CYCLE ? cycle_json(&incident->cycle) :
							    json_null());
	json_object_set_new(object, "breakdown", breakdown_json(incident));
	json_object_set_new(object, "chain", chain_json(incident));
	json_object_set_new(object, "victims", victims);
	json_object_set_new(object, "load", load_json(&incident->load));
	set_text(object, "summary", buffer_string(&sentence));
	set_text(object, "advice", advice_for(session, incident));
	set_text(object, "failure", session->failure);
	set_text(object, "note", session->note);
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
	return json_pack("{so so so so so so so so so so sI sI sI sb so so so}",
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
		"samples", (json_int_t)session_shown_samples(session),
		"lost_samples", (json_int_t)session->lost_samples,
		"omitted_stalls", (json_int_t)MAX(session->omitted_stalls, 0),
		"cut_short", session->cut_short,
		"failure", json_text(text_of(session->failure)),
		"culprit", verdict_culprit_json(longest ? &longest->verdict : &session->busiest),
		"incidents", incidents);
	/* clang-format on */
}

json_t *verdict_cycles_json(const struct cycle_figures *figures)
{
	json_t *object = verdict_task_json(&figures->thread);

	set_text(object, "host", figures->host);
	set_number(object, "epoch_ms",
		   figures->wall_ns < 0 ? -1 : figures->wall_ns / MILLISECOND_NS);
	set_number(object, "start_ns", figures->start_ns);
	set_number(object, "end_ns", figures->end_ns);
	json_object_set_new(object, "has_wait", json_boolean(figures->has_wait));
	set_number(object, "period_ns", figures->period_ns);
	set_number(object, "deadline_ns", figures->deadline_ns);
	set_number(object, "cycles", figures->cycles);
	set_number(object, "median_ns", figures->median_ns);
	set_number(object, "p99_ns", figures->p99_ns);
	set_number(object, "longest_ns", figures->longest_ns);
	set_number(object, "misses", figures->misses);
	set_number(object, "pushed_back", figures->pushed_back);
	set_number(object, "unfinished_ns", figures->unfinished_ns);
	return object;
}

json_t *verdict_offender_json(const struct offenders *offenders, uint32_t id)
{
	const struct offender *group = hashmap_value(&offenders->groups, id);

	/* clang-format off */
	return json_pack("{so ss so so so sI so so so si}",
		"host", json_text(text_of(group->host)),
		"cause", cause_names[group->cause],
		"comm", json_text(text_of(group->comm)),
		"thread", json_text(text_of(group->thread)),
		"function", json_text(text_of(group->function)),
		"incidents", (json_int_t)group->incidents,
		"starved_ns", json_known(group->starved_ns),
		"longest_ns", json_known(group->longest_ns),
		"last", json_text(text_of(group->last.string)),
		"hosts", offenders_hosts(offenders, group));
	/* clang-format on */
}
#endif
