#include "analysis/diagnosis.h"

#include <stdlib.h>

#include "analysis/cause.h"
#include "analysis/ranking.h"
#include "profile/frame.h"

/* A verdict's stack is cut to its innermost frames, which keeps its message short. */
#define STACK_FRAMES 64

/* The ways in which samples are counted. A key is an int, its owner, and then what is counted. */
enum grouping {
	BY_PROCESS,  /* 0, pid */
	BY_KERNEL,   /* pid alone; only the samples in the kernel */
	BY_COMM,     /* pid, comm */
	BY_THREAD,   /* pid, tid */
	BY_NAME,     /* tid, the thread's name */
	BY_FUNCTION, /* pid, name, NUL, file */
	BY_STACK,    /* the id of a function, the stack */
	GROUPING_COUNT,
};

/* The samples inside one stall. */
struct evidence {
	int64_t samples;
	int64_t first_ns;
	struct sample_counts counts;
	struct hashmap groups[GROUPING_COUNT];
};

/* Of the groups of one owner, the one with the most samples. */
struct largest {
	uint32_t id;
	int64_t samples;
	struct text key; /* after the owner */
};

static const struct stall untimed = { -1, -1, -1, -1, -1, 0 };

void diagnosis_init(struct diagnosis *diagnosis, struct session *session)
{
	/* The original poor-perf's sessions say that there was a stall, but not when. */
	if (session->kind == SESSION_WATCHDOG && !session->incident_count)
		session_add_incident(session, &untimed)->stall.cpu = cpus_next(&session->cpus, -1);

	*diagnosis = (struct diagnosis){ .session = session,
					 .evidence_count = session->incident_count ?: 1 };
	diagnosis->evidence = memory_alloc(diagnosis->evidence_count, sizeof(*diagnosis->evidence));
}

static struct buffer *start_key(struct diagnosis *diagnosis, int owner, struct text rest)
{
	diagnosis->key.length = 0;
	buffer_append(&diagnosis->key, BYTES_OF(owner));
	buffer_append(&diagnosis->key, rest);
	return &diagnosis->key;
}

static int count(struct evidence *evidence, enum grouping grouping, const struct buffer *key)
{
	return (int)ranking_add(&evidence->groups[grouping], buffer_text(key),
				(struct totals){ .samples = 1 });
}

static bool in_interrupt(const struct sample *sample)
{
	const struct text entries[] = {
		TEXT("__do_softirq"),  TEXT("handle_softirqs"),	 TEXT("do_softirq"),
		TEXT("net_rx_action"), TEXT("handle_irq_event"), TEXT("common_interrupt"),
		TEXT("do_IRQ"),	       TEXT("gic_handle_irq"),
	};

	if (sample->frames[0].kind == FRAME_USER)
		return false;
	if (text_starts_with(sample->comm, "ksoftirqd/") || text_starts_with(sample->comm, "irq/"))
		return true;
	for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++)
		for (size_t entry = 0; entry < COUNT_OF(entries); entry++)
			if (text_equal(sample->frames[i].name, entries[entry]))
				return true;
	return false;
}

static void count_stack(struct diagnosis *diagnosis, struct evidence *evidence, int function,
			const struct sample *sample)
{
	struct buffer *key = start_key(diagnosis, function, TEXT(""));

	if (sample->depth > STACK_FRAMES)
		buffer_append(key, TEXT("... > "));
	for (size_t i = sample->depth < STACK_FRAMES ? sample->depth : STACK_FRAMES; i--;) {
		buffer_append(key, sample->frames[i].name.length ? sample->frames[i].name :
								   TEXT("[unknown]"));
		if (i)
			buffer_append(key, TEXT(" > "));
	}
	count(evidence, BY_STACK, key);
}

static void count_sample(struct diagnosis *diagnosis, struct evidence *evidence,
			 const struct sample *sample)
{
	const struct frame *leaf = &sample->frames[0];
	struct pathname_room room;
	struct buffer *key;
	int function;

	if (!evidence->samples++)
		evidence->first_ns = sample->time_ns;
	evidence->counts.in_interrupts += in_interrupt(sample);

	/* Interrupts that arrive on an idle CPU are sampled as pid 0, which cannot be a culprit. */
	if (sample->pid == 0)
		return;
	count(evidence, BY_PROCESS, start_key(diagnosis, 0, BYTES_OF(sample->pid)));
	count(evidence, BY_COMM, start_key(diagnosis, sample->pid, sample->comm));
	count(evidence, BY_THREAD, start_key(diagnosis, sample->pid, BYTES_OF(sample->tid)));
	count(evidence, BY_NAME, start_key(diagnosis, sample->tid, sample->thread));
	if (leaf->kind != FRAME_USER)
		count(evidence, BY_KERNEL, start_key(diagnosis, sample->pid, TEXT("")));

	key = start_key(diagnosis, sample->pid, leaf->name);
	buffer_append_byte(key, '\0');
	buffer_append(key, frame_pathname(leaf, &room));
	function = count(evidence, BY_FUNCTION, key);
	if (sample->has_stack)
		count_stack(diagnosis, evidence, function, sample);
}

void diagnosis_add(struct diagnosis *diagnosis, const struct sample *sample)
{
	const struct session *session = diagnosis->session;

	/* A stall's edges are estimates, so it may hold idle samples. They are not part of it. */
	if (sample->state != SAMPLE_RUNNING || (sample->pid == 0 && !in_interrupt(sample)))
		return;
	if (!session->incident_count)
		count_sample(diagnosis, &diagnosis->evidence[0], sample);
	for (size_t i = 0; i < session->incident_count && i < diagnosis->evidence_count; i++)
		if (!session->incidents[i].judged &&
		    stall_contains(&session->incidents[i].stall, sample->cpu, sample->time_ns))
			count_sample(diagnosis, &diagnosis->evidence[i], sample);
}

static struct largest find_largest(const struct evidence *evidence, enum grouping grouping,
				   int owner)
{
	const struct hashmap *groups = &evidence->groups[grouping];
	struct largest largest = { HASHMAP_ABSENT, 0, TEXT("") };

	for (uint32_t id = 0; id < groups->count; id++) {
		struct text key = hashmap_key(groups, id);
		int64_t samples = (int64_t)ranking_totals(groups, id)->samples;

		if (samples > largest.samples && !memcmp(key.bytes, &owner, sizeof(owner)))
			largest = (struct largest){ id,
						    samples,
						    { key.bytes + sizeof(owner),
						      key.length - sizeof(owner) } };
	}
	return largest;
}

static int key_as_int(struct largest largest)
{
	int id = -1;

	if (largest.key.length == sizeof(id))
		memcpy(&id, largest.key.bytes, sizeof(id));
	return id;
}

static char *copy_if_known(struct text text)
{
	return text.length ? text_duplicate(text) : NULL;
}

static void name_busiest(struct evidence *evidence, struct verdict *verdict)
{
	struct largest process = find_largest(evidence, BY_PROCESS, 0);
	struct suspect *culprit = &verdict->culprit;
	struct largest function;

	verdict->samples = evidence->samples;
	if (!process.samples)
		return;
	verdict->culprit_samples = process.samples;
	culprit->pid = key_as_int(process);
	culprit->tid = key_as_int(find_largest(evidence, BY_THREAD, culprit->pid));
	text_copy(find_largest(evidence, BY_COMM, culprit->pid).key, culprit->comm,
		  sizeof(culprit->comm));
	text_copy(find_largest(evidence, BY_NAME, culprit->tid).key, culprit->thread,
		  sizeof(culprit->thread));
	evidence->counts.in_kernel = find_largest(evidence, BY_KERNEL, culprit->pid).samples;

	function = find_largest(evidence, BY_FUNCTION, culprit->pid);
	verdict->function = copy_if_known(text_cut(&function.key, '\0'));
	verdict->file = copy_if_known(function.key);
	verdict->stack = copy_if_known(find_largest(evidence, BY_STACK, (int)function.id).key);
}

static void add_missed_suspect(const struct diagnosis *diagnosis, struct incident *incident)
{
	struct suspect busiest = incident->verdict.culprit;

	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].tid == busiest.tid)
			return;
	if (diagnosis->look_up && busiest.tid > 0 && diagnosis->look_up(&busiest))
		incident_add_suspect(incident, &busiest);
}

static void count_realtime(struct evidence *evidence, const struct incident *incident)
{
	evidence->counts.in_realtime = 0;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (policy_is_realtime(incident->suspects[i].policy))
			evidence->counts.in_realtime +=
				find_largest(evidence, BY_NAME, incident->suspects[i].tid).samples;
}

/* A late perf can miss the hog, and see only the work that had queued up behind it. */
static bool missed_the_hog(const struct evidence *evidence, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int busiest = key_as_int(find_largest(evidence, BY_PROCESS, 0));

	if (!incident_highest_realtime(incident) || evidence->counts.in_realtime ||
	    incident->load.runnable > (int)incident->suspect_count ||
	    evidence->first_ns < stall->start_ns / 2 + stall->end_ns / 2)
		return false;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].pid == busiest)
			return false;
	return true;
}

static void decide(const struct diagnosis *diagnosis, struct evidence *evidence,
		   struct incident *incident)
{
	count_realtime(evidence, incident);
	if (missed_the_hog(evidence, incident)) {
		incident->verdict.samples = 0;
		evidence->counts = (struct sample_counts){ 0 };
	} else {
		name_busiest(evidence, &incident->verdict);
		add_missed_suspect(diagnosis, incident);
		count_realtime(evidence, incident);
	}
	cause_decide(incident, &evidence->counts);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
	struct session *session = diagnosis->session;

	for (size_t i = 0; i < diagnosis->evidence_count; i++) {
		struct evidence *evidence = &diagnosis->evidence[i];

		if (!session->incident_count)
			name_busiest(evidence, &session->busiest);
		else if (!session->incidents[i].judged)
			decide(diagnosis, evidence, &session->incidents[i]);
		for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
			hashmap_free(&evidence->groups[grouping]);
	}
	free(diagnosis->evidence);
	buffer_free(&diagnosis->key);
	*diagnosis = (struct diagnosis){ 0 };
}

bool diagnosis_keeps_unstalled(const struct filter *filter, const struct session *session)
{
	const struct incident busiest = { .stall = untimed, .verdict = session->busiest };

	return !session->incident_count && filter_keeps_session(filter, session) &&
	       filter_keeps_incident(filter, session, &busiest);
}
