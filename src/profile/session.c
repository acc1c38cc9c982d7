#include "profile/session.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "profile/escape.h"

#define PROFILING_CPU "profiling cpu: "
#define FAILED "failed: "
#define DONE "done"

/* How far back to look for the stall that a "stall ended" message refers to. */
#define SESSIONS_SEARCHED_FOR_STALL ((size_t)4096)
#define LIST_BYTES ((size_t)32 << 20)

/* Each of a session's samples is compared with each of its stalls. */
#define SESSION_MOST_STALLS 4096
#define SESSION_MOST_MIB 64

static const struct {
	const char *name;
	const char *message;
} kinds[] = {
	[SESSION_NONE] = { "", NULL },
	[SESSION_WATCHDOG] = { "watchdog", "woke up by watchdog" },
	[SESSION_CONTROL] = { "control", "woke up by control fifo" },
	[SESSION_ONESHOT] = { "oneshot", "oneshot profiling" },
	[SESSION_RUN] = { "run", "run profiling" },
	[SESSION_ASK] = { "ask", "ask profiling" },
	[SESSION_UNPROFILED] = { "unprofiled", "stall not profiled" },
	[SESSION_IMPORTED] = { "imported", "imported trace" },
};

static const struct field metadata_fields[] = {
	{ FIELD("host", FIELD_STRING, struct session, host) },
	{ FIELD("kernel", FIELD_STRING, struct session, kernel) },
	{ FIELD("recorder", FIELD_STRING, struct session, recorder) },
	{ FIELD("event", FIELD_STRING, struct session, event) },
	{ FIELD("note", FIELD_STRING, struct session, note) },
	{ FIELD("frequency_hz", FIELD_INT, struct session, frequency_hz) },
	{ FIELD("wall_ns", FIELD_INT64, struct session, wall_ns) },
	{ FIELD("clock_ns", FIELD_INT64, struct session, clock_ns) },
	{ FIELD("command", FIELD_STRING, struct session, command) },
	{ FIELD("stacks", FIELD_SIGNED, struct session, has_stacks) },
	{ FIELD("trace", FIELD_SIGNED, struct session, has_trace) },
	{ FIELD("all_traced", FIELD_FLAG, struct session, all_traced) },
	{ FIELD("preemptible", FIELD_FLAG, struct session, preemptible) },
	{ 0 },
};

static const struct field lost_fields[] = {
	{ FIELD("samples", FIELD_INT64, struct session, lost_samples) },
	{ 0 },
};

static const struct field omitted_fields[] = {
	{ FIELD("stalls", FIELD_INT64, struct session, omitted_stalls) },
	{ FIELD("longest_ns", FIELD_INT64, struct session, omitted_longest_ns) },
	{ 0 },
};

static const struct field limit_fields[] = {
	{ FIELD("bytes", FIELD_INT64, struct session, size_limit_bytes) },
	{ 0 },
};

static const struct message_form limit_form = { "size limit", limit_fields };
static const struct message_form omitted_form = { "omitted", omitted_fields };
static const struct message_form metadata_form = { "session", metadata_fields };
static const struct message_form lost_form = { "lost", lost_fields };

const char *session_kind_name(enum session_kind kind)
{
	return kinds[kind].name;
}

static void session_init(struct session *session, enum session_kind kind)
{
	*session = (struct session){ .kind = kind };
	message_clear(&metadata_form, session);
	message_clear(&verdict_form, &session->busiest);
}

void session_init_here(struct session *session, enum session_kind kind)
{
	struct utsname machine;

	session_init(session, kind);
	session->wall_ns = clock_wall_ns();
	session->clock_ns = clock_now_ns();
	session->date = clock_date(session->wall_ns);
	if (uname(&machine) == 0) {
		session->host = text_duplicate(text_of(machine.nodename));
		session->kernel = text_duplicate(text_of(machine.release));
	}
}

void session_free(struct session *session)
{
	for (size_t i = 0; i < session->incident_count; i++)
		incident_free(&session->incidents[i]);
	for (size_t i = 0; i < session->lane_count; i++)
		free(session->lanes[i].spans);
	free(session->lanes);
	free(session->incidents);
	free(session->failure);
	stack_faults_free(&session->stack_faults);
	message_clear(&metadata_form, session);
	message_clear(&verdict_form, &session->busiest);
}

struct incident *session_add_incident(struct session *session, const struct stall *stall)
{
	struct incident *incident = MEMORY_PUSH(session->incidents, session->incident_count,
						session->incident_capacity);

	incident_init(incident, stall);
	return incident;
}

void session_remove_incident(struct session *session, size_t index)
{
	struct incident *incident = &session->incidents[index];

	incident_free(incident);
	memmove(incident, incident + 1, (--session->incident_count - index) * sizeof(*incident));
}

bool session_update_stall(struct session *session, const struct stall *newer)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;

		if (stall->tid == newer->tid && (stall->tid || stall->cpu == newer->cpu) &&
		    stall->start_ns == newer->start_ns) {
			incident_update_stall(&session->incidents[i], newer);
			return true;
		}
	}
	return false;
}

void session_describe_size_limit(const struct session *session, struct buffer *lines)
{
	if (session->size_limit_bytes > 0)
		buffer_printf(lines,
			      "the recording was ended early, at its limit of %.4g MiB; %s\n",
			      (double)session->size_limit_bytes / (1 << 20),
			      "raise --record-size, or record less");
}

void session_write_head(const struct session *session, struct buffer *out)
{
	if (session->kind != SESSION_NONE)
		message_say(out, session->date.string, "%s", kinds[session->kind].message);
	FOR_EACH_CPU (cpu, &session->cpus)
		message_say(out, session->date.string, PROFILING_CPU "%d", cpu);
	message_write(out, session->date.string, &metadata_form, session);
	if (session->omitted_stalls > 0)
		message_write(out, session->date.string, &omitted_form, session);
	for (size_t i = 0; i < session->incident_count; i++)
		incident_write(&session->incidents[i], session->date.string, out);
	for (size_t i = 0; i < session->lane_count; i++)
		lane_write(&session->lanes[i], session->date.string, out);
}

void session_write_tail(const struct session *session, const char *date, struct buffer *out)
{
	if (session->lost_samples > 0)
		message_write(out, date, &lost_form, session);
	if (session->size_limit_bytes > 0)
		message_write(out, date, &limit_form, session);
	stack_faults_write(&session->stack_faults, date, out);
	if (session->failure)
		message_say(out, date, FAILED "%s", session->failure);
	if (session->kind != SESSION_UNPROFILED)
		message_say(out, date, DONE);
}

int64_t session_wall_ns(const struct session *session, int64_t time_ns)
{
	struct tm local = { .tm_isdst = -1 };
	int64_t wall_ns;

	if (session->wall_ns >= 0 && session->clock_ns >= 0 && time_ns >= 0 &&
	    !__builtin_add_overflow(session->wall_ns, time_ns - session->clock_ns, &wall_ns))
		return wall_ns;
	if (!strptime(session->date.string, DATE_FORMAT, &local) ||
	    __builtin_mul_overflow(mktime(&local), SECOND_NS, &wall_ns))
		return -1;
	return wall_ns;
}

struct label session_date(const struct session *session, int64_t time_ns)
{
	int64_t wall_ns = session_wall_ns(session, time_ns);
	struct label date = session->date;
	struct tm calendar = { 0 };
	time_t seconds;

	if (session->wall_ns < 0 || wall_ns < 0 || !strptime(date.string, DATE_FORMAT, &calendar))
		return date;

	/* Counting on from the session's own date needs no knowledge of its time zone. */
	seconds = timegm(&calendar) + (time_t)(wall_ns / SECOND_NS - session->wall_ns / SECOND_NS);
	if (gmtime_r(&seconds, &calendar))
		strftime(date.string, sizeof(date.string), DATE_FORMAT, &calendar);
	return date;
}

bool session_samples_by_timer(const struct session *session)
{
	return text_starts_with(text_of(session->event), "cpu-clock") ||
	       text_starts_with(text_of(session->event), "task-clock");
}

bool session_in_stall(const struct session *session, int cpu, int64_t time_ns)
{
	for (size_t i = 0; i < session->incident_count; i++)
		if (stall_contains(&session->incidents[i].stall, cpu, time_ns))
			return true;

	/* The original poor-perf wrote no stall times, and profiled only during a stall. */
	return !session->incident_count && session->kind == SESSION_WATCHDOG;
}

void session_list_next_input(struct session_list *list, const char *input)
{
	list->open = NULL;
	list->input = input;
}

static struct session *open_session(struct session_list *list, enum session_kind kind,
				    struct text date)
{
	struct session *session = memory_alloc(1, sizeof(*session));

	session_init(session, kind);
	list->sessions = memory_reserve(list->sessions, &list->capacity, list->count + 1,
					sizeof(struct session *));
	list->sessions[list->count++] = session;
	list->held_bytes += session->held_bytes = sizeof(*session);
	session->number = kind == SESSION_UNPROFILED ? 0 : ++list->numbered;
	session->input = list->input;
	session->cut_short = session->number && date.length;
	if (!text_is(date, NO_DATE))
		text_copy(date, session->date.string, sizeof(session->date.string));
	return list->open = session;
}

struct session *session_list_current(struct session_list *list)
{
	if (list->open && list->open->number)
		return list->open;
	return open_session(list, SESSION_NONE, TEXT(""));
}

static void complete_stall(struct session_list *list, const struct stall *whole)
{
	for (size_t back = 1; back <= list->count && back <= SESSIONS_SEARCHED_FOR_STALL; back++)
		if (session_update_stall(list->sessions[list->count - back], whole))
			return;
}

/* False if body tells nothing that is kept. */
static bool read_metadata(struct session *session, struct text body)
{
	struct buffer reason = { 0 };
	struct stall stall;

	if (message_read(body, &stall_form, &stall))
		return session_add_incident(session, &stall);
	if (text_skip(&body, FAILED)) {
		escape_undo(&reason, body);
		free(session->failure);
		session->failure = (char *)buffer_string(&reason);
		return true;
	}
	return message_read(body, &metadata_form, session) ||
	       message_read(body, &omitted_form, session) ||
	       message_read(body, &limit_form, session) ||
	       stack_faults_read(&session->stack_faults, body) ||
	       message_read(body, &lost_form, session) ||
	       (session->incident_count &&
		incident_read(&session->incidents[session->incident_count - 1], body));
}

/* Of the arrays of one of its incidents, and of the array that holds them. */
static size_t array_bytes(const struct session *session, size_t index)
{
	const struct incident *incident;

	if (index >= session->incident_count)
		return 0;
	incident = &session->incidents[index];
	return session->incident_capacity * sizeof(*incident) +
	       incident->suspect_capacity * sizeof(struct suspect) +
	       (incident->share_capacity + incident->link_capacity) * sizeof(struct share);
}

static void add_metadata(struct session_list *list, struct session *session, struct text body)
{
	size_t last = session->incident_count ? session->incident_count - 1 : 0;
	size_t before = array_bytes(session, last), added;

	if (!read_metadata(session, body))
		return;
	if (session->incident_count && !session->incidents[session->incident_count - 1].number)
		session->incidents[session->incident_count - 1].number = ++list->numbered_stalls;
	added = body.length + array_bytes(session, last) - before;
	session->held_bytes += added;
	list->held_bytes += added;
}

struct session *session_list_message(struct session_list *list, struct text date, struct text body)
{
	struct session *session = list->open;
	struct stall stall;
	int cpu;

	body = text_trim(body);
	for (enum session_kind kind = SESSION_WATCHDOG; kind < COUNT_OF(kinds); kind++)
		if (text_is(body, kinds[kind].message))
			return open_session(list, kind, date);

	if (text_skip(&body, PROFILING_CPU)) {
		if (!session || session->samples || !session->number)
			session = open_session(list, SESSION_NONE, date);
		if (text_to_int(body, &cpu) && cpu >= 0 && cpu < CPUS_MAX)
			cpus_add(&session->cpus, cpu);
	} else if (message_read(body, &stall_end_form, &stall)) {
		complete_stall(list, &stall);
	} else if (text_starts_with(body, WATCHDOG_STARTED)) {
		session = list->open = NULL;
	} else if (session && text_is(body, DONE)) {
		session->cut_short = false;
		list->open = NULL;
	} else if (session) {
		add_metadata(list, session, body);
	}
	return session;
}

void session_read_messages(struct session *session, struct text lines)
{
	struct session_list list = { 0 };
	struct text date, body;

	while (lines.length)
		if (message_split(text_cut(&lines, '\n'), &date, &body))
			session_list_message(&list, date, body);
	session_init(session, SESSION_NONE);
	if (list.count) {
		*session = *list.sessions[0];
		*list.sessions[0] = (struct session){ 0 };
	}
	session->number = 0;
	for (size_t i = 0; i < session->incident_count; i++)
		session->incidents[i].number = 0;
	session_list_free(&list);
}

int session_list_check(const struct session_list *list, struct error *error)
{
	const struct session *session = list->open;

	if (!session || (session->incident_count <= SESSION_MOST_STALLS &&
			 session->held_bytes <= (size_t)SESSION_MOST_MIB << 20))
		return 0;
	return error_set(error,
			 "%s: the session of %s has more than %d stalls, or %d MiB of facts about "
			 "them; split it, or take it out of the file",
			 session->input, session->date.string[0] ? session->date.string : "no date",
			 SESSION_MOST_STALLS, SESSION_MOST_MIB);
}

/* Many at a time, so that the rest is seldom moved. */
size_t session_list_surplus(const struct session_list *list)
{
	size_t count = 0, bytes = list->held_bytes;

	if (list->count < SESSIONS_SEARCHED_FOR_STALL * 5 / 4 && bytes < LIST_BYTES)
		return 0;
	while (count + 1 < list->count &&
	       (list->count - count > SESSIONS_SEARCHED_FOR_STALL || bytes > LIST_BYTES / 4 * 3))
		bytes -= list->sessions[count++]->held_bytes;
	return count;
}

void session_list_drop(struct session_list *list, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		list->held_bytes -= list->sessions[i]->held_bytes;
		session_free(list->sessions[i]);
		free(list->sessions[i]);
	}
	list->count -= count;
	memmove(list->sessions, list->sessions + count, list->count * sizeof(struct session *));
}

void session_list_free(struct session_list *list)
{
	session_list_drop(list, list->count);
	free(list->sessions);
	*list = (struct session_list){ 0 };
}
