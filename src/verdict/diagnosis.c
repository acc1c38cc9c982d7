#include "verdict/diagnosis.h"

#include <stdlib.h>

#include "verdict/cause.h"
#include "verdict/code_tally.h"

/*
 * The owners in a tally besides processes, whose pid may be -1. The others count down from theirs.
 */
enum { OWNER_INTERRUPTS = -2, OWNER_IDLE = -3, OWNER_FIRST_ACTOR = -4, OWNER_FIRST_SHARE = -64 };

/* The samples inside one stall. */
struct evidence {
	int64_t samples;
	int64_t first_ns;
	int64_t raised;	      /* of those in interrupts, in softirqs that their task had raised */
	int64_t idle_at_work; /* of the idle task's samples, those outside the idle loop */
	bool awaited_untraced_cpu; /* of a miss */
	struct sample_counts counts;
	struct code_tally tally;
};

/* Fewer samples say less than a stack from the trace. */
#define ENOUGH_SAMPLES 3

#define LONGEST_TICK_NS (10 * MILLISECOND_NS)

static const struct stall untimed = { -1, -1, -1, -1, -1, 0, -1, -1, .source = SOURCE_HEARTBEAT };

/*
 * A watched thread's states are known, or its miss would not be. So if it has no chain, and the
 * trace lacks most of its miss, it waited for a CPU whose holder was not traced.
 */
static bool awaited_untraced_cpu(const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int64_t traced_ns = 0;

	if (stall->source != SOURCE_REALTIME_HEARTBEAT &&
	    ((stall->source != SOURCE_THREAD && stall->source != SOURCE_CYCLE) ||
	     !incident->share_count || incident->link_count))
		return false;
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].kind != SHARE_UNACCOUNTED &&
		    __builtin_add_overflow(traced_ns, incident->shares[i].ns, &traced_ns))
			return false;
	return traced_ns < stall_length_ns(stall) / 2;
}

void diagnosis_init(struct diagnosis *diagnosis, struct session *session)
{
	/* The original poor-perf's sessions say that there was a stall, but not when. */
	if (session->kind == SESSION_WATCHDOG && !session->incident_count)
		session_add_incident(session, &untimed)->stall.cpu = cpus_next(&session->cpus, -1);

	*diagnosis = (struct diagnosis){ .session = session,
					 .evidence_count = session->incident_count ?: 1 };
	diagnosis->evidence = memory_alloc(diagnosis->evidence_count, sizeof(*diagnosis->evidence));
	for (size_t i = 0; i < session->incident_count; i++)
		diagnosis->evidence[i].awaited_untraced_cpu =
			awaited_untraced_cpu(&session->incidents[i]);
}

/* A clock's sample is taken in the timer's interrupt, and is of what that interrupted. */
static int share_of(const struct session *session, const struct incident *incident,
		    const struct sample *sample)
{
	size_t low = 0, high = incident->span_count - 1;

	while (low < high) {
		size_t middle = high - (high - low) / 2;

		if (incident->spans[middle].start_ns <= sample->time_ns)
			low = middle;
		else
			high = middle - 1;
	}
	for (; incident->spans[low].kind == SPAN_IRQ && session_samples_by_timer(session); low--)
		if (!low)
			return -1;
	return incident->spans[low].tid == sample->tid ? incident->spans[low].share : -1;
}

static void count_sample(const struct session *session, const struct incident *incident,
			 struct evidence *evidence, const struct sample *sample)
{
	const struct kernel_context context = kernel_context_of(sample);
	int share = incident && incident->span_count ? share_of(session, incident, sample) : -1;
	bool by_interrupt = context.in_interrupt ||
			    (share >= 0 && incident->shares[share].kind == SHARE_SOFTIRQ);

	if (incident && evidence->awaited_untraced_cpu && share < 0 &&
	    sample->cpu != incident->stall.cpu)
		return;

	/* A stall's edges may be estimates, so it may hold idle samples. They are no part of it. */
	if (sample->pid == 0 && !by_interrupt) {
		evidence->counts.idle++;
		if (incident && sample->cpu == incident->stall.cpu &&
		    !kernel_function_may_idle(sample->frames->name)) {
			evidence->idle_at_work++;
			code_tally_add(&evidence->tally, OWNER_IDLE, sample, &context);
		}
		return;
	}
	if (share < 0 && incident && stall_has_subject(&incident->stall) &&
	    !evidence->awaited_untraced_cpu)
		return;
	if (!evidence->samples++)
		evidence->first_ns = sample->time_ns;
	if (share >= 0)
		code_tally_add(&evidence->tally, OWNER_FIRST_SHARE - share, sample, &context);

	/* The task that an interrupt arrived on has no part in it, unless it raised that. */
	evidence->counts.in_interrupts += by_interrupt;
	evidence->raised += context.raised;
	if (by_interrupt && incident)
		code_tally_add(&evidence->tally, OWNER_INTERRUPTS, sample, &context);
	if ((!by_interrupt || !incident || context.raised) && sample->pid != 0)
		code_tally_add_task(&evidence->tally, sample, &context);
}

/* An actor may have acted before the stall, and on another CPU. */
static void count_for_actors(const struct incident *incident, struct evidence *evidence,
			     const struct sample *sample)
{
	for (int i = 0; i < (int)incident->actor_count; i++) {
		const struct share *actor = &incident->actors[i];
		struct kernel_context context;

		if (sample->tid != actor->holder.culprit.tid ||
		    sample->time_ns < actor->acted.from_ns ||
		    sample->time_ns > actor->acted.until_ns)
			continue;
		context = kernel_context_of(sample);
		if (code_tally_shows_act(actor->holder.act, &context))
			code_tally_add_frame(
				&evidence->tally, OWNER_FIRST_ACTOR - i, sample,
				sample->has_stack ? code_tally_telling_frame(sample) : 0, &context);
	}
}

/* The session's first event counts; until that has a sample, the first that had one. */
static bool is_of_counted_event(struct diagnosis *diagnosis, const struct sample *sample)
{
	struct text first;

	if (event_picker_keeps(&diagnosis->picker, sample->event))
		return true;
	first = event_plain_name(event_first(text_of(diagnosis->session->event)));
	if (!text_equal(event_plain_name(sample->event), first))
		return false;
	for (size_t i = 0; i < diagnosis->evidence_count; i++) {
		code_tally_free(&diagnosis->evidence[i].tally);
		diagnosis->evidence[i] = (struct evidence){ 0 };
	}
	diagnosis->picked_samples = 0;
	event_picker_free(&diagnosis->picker);
	return event_picker_keeps(&diagnosis->picker, sample->event);
}

void diagnosis_add(struct diagnosis *diagnosis, const struct sample *sample)
{
	const struct session *session = diagnosis->session;

	diagnosis->samples++;
	if (!is_of_counted_event(diagnosis, sample))
		return;
	diagnosis->picked_samples++;
	if (sample->state != SAMPLE_RUNNING)
		return;
	if (!session->incident_count)
		count_sample(session, NULL, &diagnosis->evidence[0], sample);
	for (size_t i = 0; i < session->incident_count && i < diagnosis->evidence_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (incident->judged)
			continue;
		if (stall_contains(&incident->stall, sample->cpu, sample->time_ns))
			count_sample(session, incident, &diagnosis->evidence[i], sample);
		count_for_actors(incident, &diagnosis->evidence[i], sample);
	}
}

size_t diagnosis_bytes(const struct diagnosis *diagnosis)
{
	size_t bytes = 0;

	for (size_t i = 0; i < diagnosis->evidence_count; i++)
		for (int grouping = 0; grouping < TALLY_GROUPINGS; grouping++)
			bytes += hashmap_bytes(&diagnosis->evidence[i].tally.groups[grouping]);
	return bytes;
}

static void name_busiest(const struct evidence *evidence, struct verdict *verdict)
{
	int pid = code_tally_busiest_pid(&evidence->tally);

	verdict->samples = evidence->samples;
	code_tally_name_task(&evidence->tally, pid, &verdict->culprit);
	code_tally_name(&evidence->tally, pid, verdict);
}

static void add_missed_suspect(const struct diagnosis *diagnosis, struct incident *incident)
{
	struct suspect busiest = incident->verdict.culprit;

	if (!incident_suspect(incident, busiest.tid) && diagnosis->look_up && busiest.tid > 0 &&
	    diagnosis->look_up(diagnosis->context, &busiest))
		incident_add_suspect(incident, &busiest);
}

static void count_suspects(struct evidence *evidence, const struct incident *incident)
{
	struct sample_counts *counts = &evidence->counts;

	counts->in_realtime = counts->in_normal = 0;
	for (size_t i = 0; i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		*(suspect_is_realtime(suspect) ? &counts->in_realtime : &counts->in_normal) +=
			code_tally_thread_samples(&evidence->tally, suspect->tid);
	}
}

/* A late perf can miss the hog, and see only the work that had queued up behind it. */
static bool missed_the_hog(const struct evidence *evidence, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int busiest = code_tally_busiest_pid(&evidence->tally);

	if (!incident_highest_realtime(incident) || evidence->counts.in_realtime ||
	    incident->load.runnable > (int)incident->suspect_count ||
	    evidence->first_ns < stall->start_ns / 2 + stall->end_ns / 2)
		return false;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].pid == busiest)
			return false;
	return true;
}

/* How many samples a recorder that was running all along takes of a CPU that is busy throughout. */
static int64_t samples_due(const struct session *session, const struct stall *stall)
{
	if (!text_is(text_of(session->recorder), "history") || session->frequency_hz <= 0)
		return 0;
	return (int64_t)MIN((double)stall_length_ns(stall) / SECOND_NS * session->frequency_hz,
			    INT32_MAX);
}

static void judge_by_samples(const struct diagnosis *diagnosis, struct evidence *evidence,
			     struct incident *incident)
{
	struct verdict *verdict = &incident->verdict;
	struct suspect raiser;

	count_suspects(evidence, incident);
	if (missed_the_hog(evidence, incident)) {
		verdict->samples = 0;
		evidence->counts = (struct sample_counts){ 0 };
	} else {
		name_busiest(evidence, verdict);
		add_missed_suspect(diagnosis, incident);
		count_suspects(evidence, incident);
		evidence->counts.due = samples_due(diagnosis->session, &incident->stall);
	}
	cause_decide(incident, &evidence->counts);
	if (verdict->cause != CAUSE_INTERRUPTS || !evidence->counts.in_interrupts)
		return;
	raiser = verdict->culprit;
	message_clear(&verdict_form, verdict);
	verdict->cause = CAUSE_INTERRUPTS;
	verdict->samples = evidence->samples;
	code_tally_name(&evidence->tally, OWNER_INTERRUPTS, verdict);
	if (evidence->raised > evidence->counts.in_interrupts / 2 &&
	    code_tally_thread_samples(&evidence->tally, raiser.tid) > evidence->samples / 2) {
		verdict->culprit = raiser;
		verdict->act = ACT_RAISED;
	}
}

/*
 * Only in the kernel can a task keep the CPU from one that outranks it. If it was seen elsewhere
 * twice, or once and then ran on over a tick, it has raised its priority between two switches.
 */
static void check_unpreempted(struct share *share, int64_t seen, int64_t seen_in_kernel)
{
	if (seen_in_kernel * 2 > seen)
		return;
	share->relation = RELATION_NONE;
	share->raised = seen - seen_in_kernel > (share->ns > LONGEST_TICK_NS ? 0 : 1);
	share->realtime |= share->raised;
}

static void name_share(const struct evidence *evidence, int index, struct share *share)
{
	int owner = OWNER_FIRST_SHARE - index;
	struct verdict sampled = { 0 };

	/* A loop that reads the clock is mostly sampled in the vDSO, where there are no names. */
	code_tally_name(&evidence->tally, owner, &sampled);
	if (!share->holder.stack ||
	    (verdict_has_code(&sampled) && sampled.culprit_samples >= ENOUGH_SAMPLES))
		code_tally_name(&evidence->tally, owner, &share->holder);
	share->holder.samples = evidence->samples;
	if (share->relation == RELATION_UNPREEMPTED)
		check_unpreempted(share, share->stacks + sampled.culprit_samples,
				  share->kernel_stacks + sampled.kernel_samples);
	message_clear(&verdict_form, &sampled);
}

static void copy_code(struct verdict *to, const struct verdict *from)
{
	struct verdict copy;

	if (to->function || to->file)
		return;
	copy = verdict_copy(from);
	to->function = copy.function;
	to->caller = copy.caller;
	to->file = copy.file;
	to->unnamed = copy.unnamed;
	free(to->stack);
	to->stack = copy.stack;
}

/* A thread that ran is both a share and a link, and either may have been given a function. */
static void share_code_with_links(struct incident *incident)
{
	for (size_t i = 0; i < incident->link_count; i++) {
		struct share *link = &incident->links[i];

		for (size_t j = 0; link->kind == SHARE_TASK && j < incident->share_count; j++) {
			struct share *share = &incident->shares[j];

			if (share->kind != SHARE_TASK ||
			    share->holder.culprit.tid != link->holder.culprit.tid)
				continue;
			copy_code(&link->holder, &share->holder);
			copy_code(&share->holder, &link->holder);
		}
	}
}

static void name_shares(const struct evidence *evidence, struct incident *incident)
{
	for (size_t i = 0; i < incident->share_count; i++)
		if (!incident->shares[i].others && share_has_holder(&incident->shares[i]))
			name_share(evidence, (int)i, &incident->shares[i]);
	share_code_with_links(incident);

	/* Its samples are not of the stall, so they are no part of those. */
	for (int i = 0; i < (int)incident->actor_count; i++) {
		struct verdict *actor = &incident->actors[i].holder;

		if (!verdict_has_code(actor))
			code_tally_name(&evidence->tally, OWNER_FIRST_ACTOR - i, actor);
		actor->culprit_samples = actor->function_samples = actor->kernel_samples = -1;
	}
}

/* The idle task does the kernel's work too, and without a stack an interrupt on it is not known. */
static void name_idle_work(const struct evidence *evidence, struct verdict *verdict)
{
	int64_t samples = evidence->samples + evidence->counts.idle;

	if ((verdict->cause != CAUSE_UNKNOWN && verdict->cause != CAUSE_TIMER) ||
	    evidence->idle_at_work < ENOUGH_SAMPLES || evidence->idle_at_work <= samples / 2)
		return;
	message_clear(&verdict_form, verdict);
	verdict->cause = CAUSE_KERNEL;
	verdict->samples = samples;
	text_copy(TEXT("the idle task"), verdict->name, sizeof(verdict->name));
	code_tally_name(&evidence->tally, OWNER_IDLE, verdict);
}

/* A normal thread's miss cannot show a raised priority, but another's at that time may have. */
static bool was_shown_realtime(const struct session *session, const struct stall *stall, int tid)
{
	for (const struct incident *other = session->incidents;
	     other < session->incidents + session->incident_count; other++) {
		if (other->stall.start_ns >= stall->end_ns ||
		    other->stall.end_ns <= stall->start_ns)
			continue;
		for (size_t i = 0; i < other->share_count; i++)
			if (other->shares[i].raised && other->shares[i].holder.culprit.tid == tid)
				return true;
	}
	return false;
}

static void judge(const struct diagnosis *diagnosis, struct evidence *evidence,
		  struct incident *incident)
{
	for (size_t i = 0; i < incident->share_count; i++) {
		struct share *share = &incident->shares[i];

		if (share->kind == SHARE_TASK && !share->realtime)
			share->realtime = was_shown_realtime(diagnosis->session, &incident->stall,
							     share->holder.culprit.tid);
	}

	/* Samples can tell who had a CPU, and not what else a thread was waiting for. */
	if (cause_decide_by_breakdown(incident) ||
	    (incident->stall.source != SOURCE_HEARTBEAT &&
	     (!evidence->awaited_untraced_cpu || evidence->samples < ENOUGH_SAMPLES))) {
		incident->verdict.samples = evidence->samples;
		incident->judged = true;
	} else {
		judge_by_samples(diagnosis, evidence, incident);
	}
	name_idle_work(evidence, &incident->verdict);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
	struct session *session = diagnosis->session;

	for (size_t i = 0; i < MIN(diagnosis->evidence_count, session->incident_count); i++)
		if (!session->incidents[i].judged)
			name_shares(&diagnosis->evidence[i], &session->incidents[i]);
	for (size_t i = 0; i < diagnosis->evidence_count; i++) {
		struct evidence *evidence = &diagnosis->evidence[i];

		if (!session->incident_count)
			name_busiest(evidence, &session->busiest);
		else if (!session->incidents[i].judged)
			judge(diagnosis, evidence, &session->incidents[i]);
		code_tally_free(&evidence->tally);
	}
	session->diagnosed = true;
	session->unpicked_samples += diagnosis->samples - diagnosis->picked_samples;
	event_picker_free(&diagnosis->picker);
	free(diagnosis->evidence);
	*diagnosis = (struct diagnosis){ 0 };
}

bool diagnosis_keeps_unstalled(const struct filter *filter, const struct session *session)
{
	const struct incident busiest = { .stall = untimed, .verdict = session->busiest };

	return !session->incident_count && filter_keeps_session(filter, session) &&
	       filter_keeps_incident(filter, session, &busiest);
}
