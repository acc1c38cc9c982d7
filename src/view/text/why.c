/*
 * The view "why": the verdict on each incident, and a table of the repeat offenders.
 */
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ui/json.h"
#include "ui/log.h"
#include "ui/table.h"
#include "verdict/diagnosis.h"
#include "verdict/offenders.h"
#include "view/blind_time.h"
#include "view/gate.h"
#include "view/spill.h"
#include "view/text/stall_text.h"
#include "view/verdict_json.h"
#include "view/view.h"
#include "words/verdict.h"

#define SMALL_LIMIT 10000

static int as_json;
static int summary_only;
static char *order_given, *limit_given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &as_json, 0, "write JSON", NULL },
	{ "summary", 0, POPT_ARG_NONE, &summary_only, 0, "show only the table of offenders", NULL },
	{ "sort", 0, POPT_ARG_STRING, &order_given, 0, "as they came, or the longest first (time)",
	  "time|length" },
	{ "limit", 0, POPT_ARG_STRING, &limit_given, 0, "show only the first N stalls", "N" },
	POPT_TABLEEND,
};

/* The start of a key by which stalls are sorted. What is to be printed follows it. */
struct rank {
	uint64_t shortness; /* high byte first, as is place */
	uint64_t place;	    /* in the input */
};

struct listing {
	const struct view_context *context;
	bool by_length;
	size_t limit;
	size_t shown;
	size_t stalls; /* that pass the filter, shown or not */
	bool has_sessions;
	bool has_stalls; /* whether they pass it or not */
	bool has_alike;
	struct offenders offenders;
	struct json_writer json;

	struct hashmap ranked;
	struct spill spill;
	struct hashmap longest; /* the ranks alone of those that may be within the limit */
	struct rank cutoff;	/* what comes after it is not; zeroed until that is known */
};

static void add_duration(struct table *table, int64_t ns)
{
	table_printf(table, "%s", ns < 0 ? "" : clock_duration(ns).string);
}

static void print_offenders(FILE *out, const struct offenders *offenders)
{
	static const struct table_column columns[] = {
		{ "stalls", .right = true },	{ "starved", .right = true },
		{ "longest", .right = true },	{ .heading = "last" },
		{ "host", .elastic = true },	{ .heading = "cause" },
		{ "process", .elastic = true }, { "function", .elastic = true },
		{ "hosts", .right = true },
	};
	uint32_t *ids = offenders_sort(offenders);
	struct buffer name = { 0 };
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < offenders->groups.count; i++) {
		const struct offender *group = hashmap_value(&offenders->groups, ids[i]);

		table_printf(&table, "%" PRId64, group->incidents);
		add_duration(&table, group->starved_ns);
		add_duration(&table, group->longest_ns);
		table_add(&table, text_of(group->last.string));
		table_add(&table, text_of(group->host));
		table_add(&table, text_of(cause_names[group->cause]));
		buffer_printf(&name, group->thread[0] ? "%s (%s)" : "%s%s", group->thread,
			      group->comm);
		table_add(&table, buffer_text(&name));
		name.length = 0;
		table_style(&table, STYLE_RED);
		table_add(&table, text_of(group->function));
		table_printf(&table, "%d", offenders_hosts(offenders, group));
		table_print_if_long(&table, out);
	}
	table_finish(&table, out);
	buffer_free(&name);
	free(ids);
}

static void end_text(struct listing *listing)
{
	struct blindness *blindness = listing->context->input.blindness;
	const int64_t unexplained = listing->context->input.gate->unexplained;
	FILE *out = listing->context->out;
	const char *lead = "";

	if (!listing->has_stalls && !listing->shown && !unexplained &&
	    (summary_only || order_given || !listing->has_sessions)) {
		fputs(NO_STALL, out);
		fputs(blindness->total_ns ? ", but " : "\n", out);
	} else if (listing->stalls > 1 || listing->has_alike || summary_only) {
		print_offenders(out, &listing->offenders);
		lead = "\n";
	}
	blind_time_print(out, lead, blindness);

	/* Scripts take every line of --summary for a row of its table. */
	if (unexplained) {
		fflush(out);
		log_warning("in all, %" PRId64 " more stalls were counted and not explained",
			    unexplained);
	}
}

#ifdef HAVE_JANSSON
static void end_json(struct listing *listing)
{
	const struct offenders *offenders = &listing->offenders;
	uint32_t *ids = offenders_sort(offenders);

	json_end_list(&listing->json, "incidents");
	for (size_t i = 0; i < offenders->groups.count; i++)
		json_write_item(&listing->json, "offenders",
				verdict_offender_json(offenders, ids[i]));
	free(ids);
	json_end_list(&listing->json, "offenders");
	json_write_member(&listing->json, "unexplained_stalls",
			  json_integer(listing->context->input.gate->unexplained));
	blind_time_write_json(&listing->json, listing->context->input.blindness);
	json_end_object(&listing->json);
}
#else
#define end_json end_text
#endif

static void print_stall(struct listing *listing, const struct session *session,
			const struct incident *incident)
{
	listing->shown++;
#ifdef HAVE_JANSSON
	if (as_json)
		json_write_item(&listing->json, "incidents", verdict_json(session, incident));
#endif
	if (!as_json)
		stall_text_print(listing->context->out, session, incident);
}

/* Spares most stalls the work of being printed for nothing, when only the longest are wanted. */
static bool could_be_shown(struct listing *listing, struct rank rank)
{
	struct hashmap kept = { 0 };
	uint32_t *ids;

	if (listing->cutoff.place && memcmp(&rank, &listing->cutoff, sizeof(rank)) > 0)
		return false;
	if (listing->limit > SMALL_LIMIT ||
	    hashmap_add(&listing->longest, BYTES_OF(rank)) < 2 * listing->limit)
		return true;
	ids = ranking_sort(&listing->longest, ranking_by_key, NULL);
	for (size_t i = 0; i < listing->limit; i++)
		hashmap_add(&kept, hashmap_key(&listing->longest, ids[i]));
	memcpy(&listing->cutoff, hashmap_key(&listing->longest, ids[listing->limit - 1]).bytes,
	       sizeof(rank));
	hashmap_free(&listing->longest);
	listing->longest = kept;
	free(ids);
	return true;
}

static int rank_stall(struct listing *listing, const struct session *session,
		      const struct incident *incident, struct error *error)
{
	const struct rank rank = { htobe64(INT64_MAX - (uint64_t)stall_length_ns(&incident->stall)),
				   htobe64(listing->stalls) };
	char *key;
	size_t length;
	FILE *stream;
	int result;

	if (!could_be_shown(listing, rank))
		return 0;
	stream = open_memstream(&key, &length);
	if (!stream)
		memory_exhausted();
	fwrite(&rank, sizeof(rank), 1, stream);
#ifdef HAVE_JANSSON
	if (as_json)
		json_print(verdict_json(session, incident), JSON_COMPACT, stream);
#endif
	if (!as_json)
		stall_text_print(stream, session, incident);
	if (fclose(stream))
		memory_exhausted();
	result = spill_add(&listing->spill, &listing->ranked, (struct text){ key, length },
			   (struct totals){ 0 }, error);
	free(key);
	return result;
}

static int print_ranked(void *state, struct text key, struct totals totals, struct error *error)
{
	struct text printed = text_from(key, sizeof(struct rank));
	struct listing *listing = state;

	(void)totals, (void)error;
#ifdef HAVE_JANSSON
	if (as_json)
		json_write_item(&listing->json, "incidents",
				json_loadb(printed.bytes, printed.length, 0, NULL));
#endif
	if (!as_json)
		fwrite(printed.bytes, 1, printed.length, listing->context->out);
	return ++listing->shown == listing->limit;
}

static int add_stall(struct listing *listing, const struct session *session,
		     const struct incident *incident, struct error *error)
{
	listing->stalls++;
	listing->has_alike |= incident->alike > 0;
	if (offenders_add(&listing->offenders, session, incident, error) < 0)
		return -1;
	if (listing->shown == listing->limit)
		return 0;
	if (listing->by_length)
		return rank_stall(listing, session, incident, error);
	print_stall(listing, session, incident);
	return 0;
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct listing *listing = state;
	const struct filter *filter = &listing->context->input.filter;

	listing->has_sessions |= !session->incident_count;
	for (size_t i = 0; i < session->incident_count; i++)
		listing->has_stalls |= !session->incidents[i].stall.withdrawn;

	if (!as_json && !listing->by_length && listing->shown < listing->limit &&
	    diagnosis_keeps_unstalled(filter, session)) {
		stall_text_print_none(listing->context->out, session,
				      listing->context->input.blindness->total_ns > 0);
		listing->shown++;
	}
	for (size_t i = 0; i < session->incident_count; i++)
		if (filter_keeps_incident(filter, session, &session->incidents[i]) &&
		    add_stall(listing, session, &session->incidents[i], error) < 0)
			return -1;
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct listing listing = { context, text_is(text_of(order_given), "length"),
				   .json.out = context->out };
	int result;

	if (order_given && !listing.by_length && strcmp(order_given, "time") != 0)
		return error_usage(error, "--sort: '%s' is no order; use time or length",
				   order_given);
	if (view_parse_limit(limit_given, &listing.limit, error) < 0 ||
	    (as_json && json_require("--json", error) < 0))
		return -1;
	if (summary_only)
		listing.limit = 0;
	stall_text_suit(context->out);

	result = view_read_sessions(context, add_session, &listing, error);
	if (!result)
		result =
			spill_visit(&listing.spill, &listing.ranked, print_ranked, &listing, error);
	if (!result)
		(as_json ? end_json : end_text)(&listing);
	offenders_free(&listing.offenders);
	hashmap_free(&listing.ranked);
	hashmap_free(&listing.longest);
	spill_free(&listing.spill);
	return result;
}

const struct view view_why = {
	.name = "why",
	.summary = "the verdict on each stall, and the repeat offenders",
	.options = options,
	.shows_empty_sessions = true,
	.shows_stalls = true,
	.show = show,
};
