#include "explain/naming.h"

#include <unistd.h>

#include "perf/session_writer.h"
#include "sys/files.h"
#include "trace/misses.h"
#include "verdict/cause.h"

struct rows {
	struct session_writer writer;
	struct hashmap *tids;
};

static struct script_plan plan_script(const struct naming *naming, const struct manifest *manifest,
				      enum capture_part part)
{
	bool of_trace = part == CAPTURE_STACKS;

	return (struct script_plan){ .perf = naming->perf,
				     .data_path = naming->data_path,
				     .stacks = of_trace || manifest->session.has_stacks,
				     .inlined = !of_trace && manifest->settings.inlined,
				     .no_payloads = of_trace,
				     .name = of_trace ? "the trace" : "the recording",
				     .names = naming->names };
}

void naming_print_command(const struct naming *naming, const struct manifest *manifest,
			  enum capture_part part)
{
	const struct script_plan script = plan_script(naming, manifest, part);

	script_print_command(&script);
}

/* False if the breakdown does not decide the verdict. */
static bool foresee_culprit(const struct incident *incident, int *pid)
{
	struct incident trial = *incident;
	bool decided;

	trial.verdict = (struct verdict){ 0 };
	decided = cause_decide_by_breakdown(&trial);
	*pid = trial.verdict.culprit.pid;
	message_clear(&verdict_form, &trial.verdict);
	return decided;
}

static void add_wanted(const struct incident *incident, enum capture_part part,
		       struct wanted_code *wanted)
{
	const struct suspect *hog = incident_highest_realtime(incident);
	struct stall stall = incident->stall;
	int culprit;

	/* The stack of a wait is from when the wait began, which may be before the stall. */
	if (part == CAPTURE_STACKS)
		stall.start_ns = 0;
	for (size_t i = 0; i < incident->link_count; i++)
		wanted_code_add(wanted, &stall, incident->links[i].holder.culprit.pid);
	for (size_t i = 0; i < incident->actor_count; i++)
		if (incident->actors[i].holder.act == ACT_SPENT)
			wanted_code_add(wanted,
					&(struct stall){ -1, incident->actors[i].acted.from_ns,
							 .end_ns = stall.end_ns },
					incident->actors[i].holder.culprit.pid);
	if (foresee_culprit(incident, &culprit)) {
		wanted_code_add(wanted, &stall, culprit);
	} else if (stall.source == SOURCE_HEARTBEAT && part == CAPTURE_SAMPLES) {
		wanted_code_add(wanted, &stall, WANTED_BUSIEST);
		if (hog)
			wanted_code_add(wanted, &stall, hog->pid);
	}
}

void naming_find_wanted(const struct session *session, const struct manifest *manifest,
			enum capture_part part, struct wanted_code *wanted)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (!incident->judged &&
		    !misses_is_refuted(incident, manifest->settings.miss_threshold_ns))
			add_wanted(incident, part, wanted);
	}
}

static int add_row(void *state, const struct sample *named, struct error *error)
{
	struct rows *rows = state;
	struct sample sample = *named;

	if (rows->tids)
		hashmap_add(rows->tids, HASHMAP_KEY(sample.tid));

	/* A row of an idle CPU has its code's file only in the stack. */
	sample.has_stack |= sample.pid == 0;
	return session_writer_add(&rows->writer, &sample, error);
}

int naming_run(const struct naming *naming, struct capture *capture, enum capture_part part,
	       struct error *error)
{
	const struct manifest *manifest = &capture->manifest;
	const struct script_plan script = plan_script(naming, manifest, part);
	struct session session = { .date = manifest->session.date,
				   .cpus = manifest->window.cpus,
				   .frequency_hz = -1,
				   .wall_ns = -1,
				   .clock_ns = -1 };
	struct rows rows = { .tids = naming->tids };
	struct unnamed_file file = { 0 };
	struct error later;
	FILE *out;
	int result;

	capture->parts[part].incomplete = true;
	if (unnamed_file_create(&file, naming->names.own ? naming->data_path : NULL, error) < 0)
		return -1;
	out = fdopen(dup(file.fd), "w");
	if (!out) {
		unnamed_file_close(&file);
		return error_errno(error, "cannot write a temporary file");
	}
	session_writer_init(&rows.writer, &session, naming->names.symbols, COLUMNS_STACK);
	session_writer_begin(&rows.writer, out, "a temporary file");
	result = script_read(&script, &session, &(struct sink){ .sample = add_row, .state = &rows },
			     error);
	result = session_writer_end(&rows.writer, result, error);
	result |= file_map(file.path, &capture->parts[part].profile, result < 0 ? &later : error);
	capture->parts[part].incomplete = result < 0;
	unnamed_file_close(&file);
	session_free(&session);
	return result;
}
