#include "app/app_summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tally/ranking.h"
#include "ui/display.h"
#include "view/blind_time.h"
#include "view/diagnose.h"
#include "words/advice.h"
#include "words/cycles.h"
#include "words/tasks.h"
#include "words/verdict.h"

#define CAUSES_A_THREAD 6
#define MOST_CAUSES 100000

/* The stalls of one thread, or of one CPU's heartbeat, that have the same words. */
struct cause_group {
	struct totals totals; /* weight is nanoseconds */
	int64_t longest_ns;
	uint32_t subject;
	const char *advice;
};

struct subject_stalls {
	struct suspect thread; /* without a tid for a heartbeat */
	int cpu;
	bool is_printed;
};

struct groups {
	struct hashmap subjects; /* by tid, or by the complement of a CPU */
	struct hashmap causes;	 /* by the subject's id, and then the words */
	uint32_t *order;	 /* of the causes, once all have been added */
	int64_t unexplained;
	bool has_stalls;
	bool went_unwatched;
};

static void add_incident(struct groups *groups, const struct session *session,
			 const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int key = stall_has_subject(stall) ? stall->tid : ~stall->cpu;
	uint32_t id = hashmap_add(&groups->subjects, HASHMAP_KEY(key));
	struct subject_stalls *subject = hashmap_value(&groups->subjects, id);
	int64_t length_ns = MAX(stall_length_ns(stall), 0);
	struct buffer words = { 0 };
	struct cause_group *group;

	subject->thread = incident->subject;
	subject->thread.tid = MAX(key, 0);
	subject->cpu = stall->cpu;
	if (incident->verdict.cause == CAUSE_SELF && !stall->source)
		groups->went_unwatched = true;
	else
		groups->has_stalls = true;
	buffer_append(&words, BYTES_OF(id));
	cycles_words_cause(incident, &words);
	group = hashmap_entry(&groups->causes, buffer_text(&words));
	totals_add(&group->totals, (struct totals){ (uint64_t)(1 + incident->alike),
						    (uint64_t)(length_ns + incident->alike_ns) });
	group->subject = id;
	if (length_ns >= group->longest_ns) {
		group->longest_ns = length_ns;
		group->advice = advice_for(session, incident);
	}
	buffer_free(&words);
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct groups *groups = state;

	(void)error;
	groups->unexplained += verdict_unexplained_count(session);
	for (size_t i = 0; i < session->incident_count; i++)
		if (session->incidents[i].stall.source != SOURCE_LONGEST &&
		    !session->incidents[i].stall.withdrawn && groups->causes.count < MOST_CAUSES)
			add_incident(groups, session, &session->incidents[i]);
	return 0;
}

/* Empties the buffer. */
static void print_line(FILE *out, struct buffer *words)
{
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	fprintf(out, "%s\n", buffer_string(&safe));
	buffer_free(&safe);
	words->length = 0;
}

static void print_causes(FILE *out, struct groups *groups, uint32_t subject)
{
	struct totals others = { 0 };
	struct buffer words = { 0 };
	const char *advice = NULL;
	int printed = 0;

	((struct subject_stalls *)hashmap_value(&groups->subjects, subject))->is_printed = true;
	fprintf(out, "  %6s  %7s  %7s  cause\n", "missed", "total", "longest");
	for (size_t i = 0; i < groups->causes.count; i++) {
		const struct cause_group *group = hashmap_value(&groups->causes, groups->order[i]);

		if (group->subject != subject)
			continue;
		if (printed++ >= CAUSES_A_THREAD) {
			totals_add(&others, group->totals);
			continue;
		}
		buffer_printf(&words, "  %6" PRIu64 "  %7s  %7s  ", group->totals.samples,
			      clock_duration((int64_t)group->totals.weight).string,
			      clock_duration(group->longest_ns).string);
		buffer_append(&words, text_from(hashmap_key(&groups->causes, groups->order[i]),
						sizeof(subject)));
		print_line(out, &words);
		if (group->advice != advice)
			fprintf(out, "%28stry: %s\n", "", group->advice);
		advice = group->advice;
	}
	if (others.samples)
		fprintf(out, "  %6" PRIu64 "  %7s  %7s  %d other causes\n", others.samples,
			clock_duration((int64_t)others.weight).string, "",
			printed - CAUSES_A_THREAD);
	buffer_free(&words);
}

static void print_threads(FILE *out, struct groups *groups, const struct cycle_list *threads)
{
	struct buffer words = { 0 };

	for (size_t i = 0; i < threads->threads.count; i++) {
		const struct cycle_figures *figures = cycle_list_at(threads, i);
		uint32_t id = hashmap_find(&groups->subjects, HASHMAP_KEY(figures->thread.tid));
		const struct subject_stalls *subject =
			id == HASHMAP_ABSENT ? NULL : hashmap_value(&groups->subjects, id);

		cycles_words_figures(figures, &words);
		print_line(out, &words);
		groups->has_stalls |= figures->misses > 0;
		if (subject && !subject->is_printed)
			print_causes(out, groups, id);
	}
	for (uint32_t id = 0; id < groups->subjects.count; id++) {
		const struct subject_stalls *subject = hashmap_value(&groups->subjects, id);

		if (subject->is_printed)
			continue;
		if (subject->thread.tid)
			task_thread_open(&subject->thread, &words);
		else
			buffer_printf(&words, "cpu %d (its heartbeat", subject->cpu);
		buffer_append(&words, TEXT("):"));
		print_line(out, &words);
		print_causes(out, groups, id);
	}
	buffer_free(&words);
}

/* Why a watch that saw no miss may not have been able to; or NULL. */
static const char *why_unjudged(const struct settings *settings, const struct cycle_list *threads)
{
	bool has_cycles = false;

	for (size_t i = 0; i < threads->threads.count; i++)
		has_cycles |= cycle_list_at(threads, i)->cycles > 0;
	if (settings->threads && !threads->threads.count)
		return "no thread to be watched was seen to run; ps -eLo tid,cls,comm shows their names";
	if (settings->rules.deadline_ns > 0 && !has_cycles)
		return "no cycle was found, so nothing was held to --deadline";
	return NULL;
}

static void print_coverage(struct app_summary *summary, FILE *out, struct blindness *blindness,
			   const char *unjudged)
{
	const struct time_range *watched = &summary->watched;

	summary->was_blind |= blindness->total_ns || summary->unwatched_ns || unjudged;
	if (unjudged)
		fprintf(out, "%s\n", unjudged);
	fprintf(out, "watched for %s",
		clock_duration(watched->until_ns - watched->from_ns - summary->unwatched_ns)
			.string);
	if (summary->unwatched_ns)
		fprintf(out, ", and not for the last %s",
			clock_duration(summary->unwatched_ns).string);
	if (blindness->total_ns)
		blind_time_print(out, ", but ", blindness);
	else
		fputs(summary->was_blind ? "\n" : ", all of it seen\n", out);
}

int app_summary_print(struct app_summary *summary, FILE *out, struct error *error)
{
	char *older = memory_format("%s.1", summary->settings->copy);
	const char *const paths[] = { older, summary->settings->copy, NULL };
	struct input_spec input = { paths + (access(older, F_OK) < 0), .allows_no_samples = true,
				    .all_events = true, .leaves_only = true,
				    .hides_progress = true };
	struct groups groups = { HASHMAP_OF(struct subject_stalls),
				 .causes = HASHMAP_OF(struct cause_group) };
	struct blindness blindness = { .filter = &input.filter };
	struct cycle_list threads = { .filter = &input.filter };
	struct session_list sessions = { 0 };
	int result;

	input.blindness = &blindness;
	input.cycles = &threads;
	result = diagnose_input(&input, &(struct sink){ .state = &groups, .session = add_session },
				&sessions, error);
	if (result == 0) {
		groups.order = ranking_sort(&groups.causes, ranking_by_weight, NULL);
		print_threads(out, &groups, &threads);
		if (groups.unexplained)
			fprintf(out, "%" PRId64 " more stalls were counted and not explained\n",
				groups.unexplained);
		summary->has_stalls = groups.has_stalls || groups.unexplained;
		summary->was_blind = groups.went_unwatched;
		print_coverage(summary, out, &blindness, why_unjudged(summary->settings, &threads));
	}
	free(groups.order);
	hashmap_free(&groups.subjects);
	hashmap_free(&groups.causes);
	cycle_list_free(&threads);
	blindness_free(&blindness);
	session_list_free(&sessions);
	free(older);
	return result;
}
