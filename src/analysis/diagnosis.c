#include "analysis/diagnosis.h"

#include <stdlib.h>

#include "analysis/cause.h"
#include "profile/frame.h"
#include "sys/hashmap.h"

/* A verdict's stack is cut to its innermost frames, which keeps its message short. */
#define STACK_FRAMES 64

/* Each table counts samples under a key that starts with the int that owns it. */
enum tally {
	TALLY_PROCESS,	/* nobody's: pid */
	TALLY_KERNEL,	/* of a pid */
	TALLY_COMM,	/* of a pid: comm */
	TALLY_THREAD,	/* of a pid: tid */
	TALLY_NAME,	/* of a tid: the thread's name */
	TALLY_FUNCTION, /* of a pid: name, NUL, file */
	TALLY_STACK,	/* of a function's number: the stack */
	TALLY_COUNT,
};

struct hearing {
	int64_t samples;
	int64_t first_ns;
	struct sample_counts counts;
	struct hashmap tallies[TALLY_COUNT];
};

struct winner {
	uint32_t id;
	int64_t samples;
	struct text key; /* after the owner */
};

static const struct stall untimed = { -1, -1, -1, -1, -1, 0 };

void diagnosis_init(struct diagnosis *diagnosis, struct session *session)
{
	/* The original wrote nothing about its stall but that there was one. */
	if (session->kind == SESSION_WATCHDOG && !session->incident_count)
		session_add_incident(session, &untimed)->stall.cpu = cpus_next(&session->cpus, -1);

	*diagnosis =
		(struct diagnosis){ .session = session, .hearing_count = session->incident_count };
	diagnosis->hearing_count += !session->incident_count;
	diagnosis->hearings = memory_alloc(diagnosis->hearing_count, sizeof(*diagnosis->hearings));
	for (size_t i = 0; i < diagnosis->hearing_count; i++)
		for (int tally = 0; tally < TALLY_COUNT; tally++)
			diagnosis->hearings[i].tallies[tally] = HASHMAP_OF(int64_t);
}

static struct buffer *start_key(struct diagnosis *diagnosis, int owner, struct text rest)
{
	diagnosis->key.length = 0;
	buffer_append(&diagnosis->key, BYTES_OF(owner));
	buffer_append(&diagnosis->key, rest);
	return &diagnosis->key;
}

static int count(struct hearing *hearing, enum tally tally, const struct buffer *key)
{
	uint32_t id = hashmap_add(&hearing->tallies[tally], buffer_text(key));

	++*(int64_t *)hashmap_value(&hearing->tallies[tally], id);
	return (int)id;
}

static bool in_interrupt(const struct sample *sample)
{
	static const char *const entries[] = {
		"__do_softirq",	    "handle_softirqs",	"do_softirq", "net_rx_action",
		"handle_irq_event", "common_interrupt", "do_IRQ",     "gic_handle_irq",
	};

	if (sample->frames[0].kind == FRAME_USER)
		return false;
	if (text_starts_with(sample->comm, "ksoftirqd/") || text_starts_with(sample->comm, "irq/"))
		return true;
	for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++)
		for (size_t entry = 0; entry < COUNT_OF(entries); entry++)
			if (text_is(sample->frames[i].name, entries[entry]))
				return true;
	return false;
}

static void count_stack(struct diagnosis *diagnosis, struct hearing *hearing, int function,
			const struct sample *sample)
{
	struct buffer *key = start_key(diagnosis, function, TEXT(""));

	if (sample->depth > STACK_FRAMES)
		buffer_append(key, TEXT("... > "));
	for (size_t i = sample->depth < STACK_FRAMES ? sample->depth : STACK_FRAMES; i--;) {
		buffer_append(key, sample->frames[i].name.length ? sample->frames[i].name :
								   TEXT("[unknown]"));
		buffer_append(key, i ? TEXT(" > ") : TEXT(""));
	}
	count(hearing, TALLY_STACK, key);
}

static void hear(struct diagnosis *diagnosis, struct hearing *hearing, const struct sample *sample)
{
	const struct frame *leaf = &sample->frames[0];
	struct pathname_room room;
	struct buffer *key;
	int function;

	if (!hearing->samples++)
		hearing->first_ns = sample->time_ns;
	hearing->counts.in_interrupts += in_interrupt(sample);

	/* Interrupts that arrive on an idle CPU are sampled as pid 0, which is nobody. */
	if (sample->pid == 0)
		return;
	count(hearing, TALLY_PROCESS, start_key(diagnosis, 0, BYTES_OF(sample->pid)));
	count(hearing, TALLY_COMM, start_key(diagnosis, sample->pid, sample->comm));
	count(hearing, TALLY_THREAD, start_key(diagnosis, sample->pid, BYTES_OF(sample->tid)));
	count(hearing, TALLY_NAME, start_key(diagnosis, sample->tid, sample->thread));
	if (leaf->kind != FRAME_USER)
		count(hearing, TALLY_KERNEL, start_key(diagnosis, sample->pid, TEXT("")));

	key = start_key(diagnosis, sample->pid, leaf->name);
	buffer_append_byte(key, '\0');
	buffer_append(key, frame_pathname(leaf, &room));
	function = count(hearing, TALLY_FUNCTION, key);
	if (sample->has_stack)
		count_stack(diagnosis, hearing, function, sample);
}

void diagnosis_add(struct diagnosis *diagnosis, const struct sample *sample)
{
	const struct session *session = diagnosis->session;

	/* A stall's edges are estimates, and an idle CPU is starving nobody. */
	if (sample->state != SAMPLE_RUNNING || (sample->pid == 0 && !in_interrupt(sample)))
		return;
	if (!session->incident_count)
		hear(diagnosis, &diagnosis->hearings[0], sample);
	for (size_t i = 0; i < session->incident_count && i < diagnosis->hearing_count; i++)
		if (!session->incidents[i].judged &&
		    stall_contains(&session->incidents[i].stall, sample->cpu, sample->time_ns))
			hear(diagnosis, &diagnosis->hearings[i], sample);
}

static struct winner find_winner(const struct hearing *hearing, enum tally tally, int owner)
{
	const struct hashmap *table = &hearing->tallies[tally];
	struct winner winner = { HASHMAP_ABSENT, 0, TEXT("") };

	for (uint32_t id = 0; id < table->count; id++) {
		struct text key = hashmap_key(table, id);
		int64_t samples = *(int64_t *)hashmap_value(table, id);

		if (samples > winner.samples && !memcmp(key.bytes, &owner, sizeof(owner)))
			winner = (struct winner){ id,
						  samples,
						  { key.bytes + sizeof(owner),
						    key.length - sizeof(owner) } };
	}
	return winner;
}

static int winning_id(struct winner winner)
{
	int id = -1;

	if (winner.key.length == sizeof(id))
		memcpy(&id, winner.key.bytes, sizeof(id));
	return id;
}

static char *known(struct text text)
{
	return text.length ? text_duplicate(text) : NULL;
}

static void name_busiest(struct hearing *hearing, struct verdict *verdict)
{
	struct winner process = find_winner(hearing, TALLY_PROCESS, 0);
	struct suspect *culprit = &verdict->culprit;
	struct winner function;

	verdict->samples = hearing->samples;
	if (!process.samples)
		return;
	verdict->culprit_samples = process.samples;
	culprit->pid = winning_id(process);
	culprit->tid = winning_id(find_winner(hearing, TALLY_THREAD, culprit->pid));
	text_copy(find_winner(hearing, TALLY_COMM, culprit->pid).key, culprit->comm,
		  sizeof(culprit->comm));
	text_copy(find_winner(hearing, TALLY_NAME, culprit->tid).key, culprit->thread,
		  sizeof(culprit->thread));
	hearing->counts.in_kernel = find_winner(hearing, TALLY_KERNEL, culprit->pid).samples;

	function = find_winner(hearing, TALLY_FUNCTION, culprit->pid);
	verdict->function = known(text_cut(&function.key, '\0'));
	verdict->file = known(function.key);
	verdict->stack = known(find_winner(hearing, TALLY_STACK, (int)function.id).key);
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

static void count_realtime(struct hearing *hearing, const struct incident *incident)
{
	hearing->counts.in_realtime = 0;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (policy_is_realtime(incident->suspects[i].policy))
			hearing->counts.in_realtime +=
				find_winner(hearing, TALLY_NAME, incident->suspects[i].tid).samples;
}

/* A late perf can miss the hog, and see only the work that had queued up behind it. */
static bool heard_only_aftermath(const struct hearing *hearing, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int busiest = winning_id(find_winner(hearing, TALLY_PROCESS, 0));

	if (!incident_highest_realtime(incident) || hearing->counts.in_realtime ||
	    incident->load.runnable > (int)incident->suspect_count ||
	    hearing->first_ns < stall->start_ns / 2 + stall->end_ns / 2)
		return false;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].pid == busiest)
			return false;
	return true;
}

static void decide(const struct diagnosis *diagnosis, struct hearing *hearing,
		   struct incident *incident)
{
	count_realtime(hearing, incident);
	if (heard_only_aftermath(hearing, incident)) {
		incident->verdict.samples = 0;
		hearing->counts = (struct sample_counts){ 0 };
	} else {
		name_busiest(hearing, &incident->verdict);
		add_missed_suspect(diagnosis, incident);
		count_realtime(hearing, incident);
	}
	cause_decide(incident, &hearing->counts);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
	struct session *session = diagnosis->session;

	for (size_t i = 0; i < diagnosis->hearing_count; i++) {
		struct hearing *hearing = &diagnosis->hearings[i];

		if (!session->incident_count)
			name_busiest(hearing, &session->busiest);
		else if (!session->incidents[i].judged)
			decide(diagnosis, hearing, &session->incidents[i]);
		for (int tally = 0; tally < TALLY_COUNT; tally++)
			hashmap_free(&hearing->tallies[tally]);
	}
	free(diagnosis->hearings);
	buffer_free(&diagnosis->key);
	*diagnosis = (struct diagnosis){ 0 };
}

bool diagnosis_keeps_calm_session(const struct filter *filter, const struct session *session)
{
	const struct incident busiest = { .stall = untimed, .verdict = session->busiest };

	return !session->incident_count && filter_keeps_session(filter, session) &&
	       filter_keeps_incident(filter, session, &busiest);
}

struct stat_line {
	const struct filter *filter;
	const struct sink *sink;
	struct session_list *sessions;
	size_t next_session;
	struct diagnosis diagnosis;
};

/* Judges every session before the one given, which gets the judge next. NULL is past the last. */
static void move_to(struct stat_line *reading, const struct session *session)
{
	while (!session || reading->diagnosis.session != session) {
		if (reading->diagnosis.session)
			diagnosis_finish(&reading->diagnosis);
		if (reading->next_session == reading->sessions->count)
			return;
		diagnosis_init(&reading->diagnosis,
			       reading->sessions->sessions[reading->next_session++]);
	}
}

static int read_sample(void *state, const struct sample *sample, struct error *error)
{
	struct stat_line *reading = state;

	move_to(reading, sample->session);
	if (reading->diagnosis.session)
		diagnosis_add(&reading->diagnosis, sample);
	if (!reading->sink->sample || !filter_keeps_sample(reading->filter, sample))
		return 0;
	return reading->sink->sample(reading->sink->state, sample, error);
}

static int read_message(void *state, const struct session *session, struct text body,
			struct error *error)
{
	const struct sink *sink = ((struct stat_line *)state)->sink;

	return sink->message ? sink->message(sink->state, session, body, error) : 0;
}

int diagnosis_read(const struct report *report, const struct sink *sink,
		   struct session_list *sessions, struct error *error)
{
	static const struct sink nobody;
	struct stat_line reading = { &report->filter, sink ? sink : &nobody, sessions, 0, { 0 } };
	const struct sink ours = { .sample = read_sample,
				   .message = read_message,
				   .state = &reading };
	struct report unfiltered = *report;
	int result;

	unfiltered.filter = (struct filter){ 0 };
	result = report_read(&unfiltered, &ours, sessions, error);
	move_to(&reading, NULL);
	return result;
}
