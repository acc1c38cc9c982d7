#include "analysis/offenders.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ui/table.h"

static const struct table_column columns[] = {
	{ .heading = "stalls", .right = true },	   { .heading = "starved", .right = true },
	{ .heading = "longest", .right = true },   { .heading = "last" },
	{ .heading = "host", .elastic = true },	   { .heading = "cause" },
	{ .heading = "process", .elastic = true }, { .heading = "function", .elastic = true },
	{ .heading = "hosts", .right = true },
};

void offenders_init(struct offenders *offenders)
{
	*offenders = (struct offenders){ HASHMAP_OF(struct offender), HASHMAP_OF(int) };
}

static const char *place(const struct verdict *verdict)
{
	return verdict->function ?: verdict->file ?: "";
}

/* The same on every host. */
static void append_offence(struct buffer *key, const struct verdict *verdict)
{
	buffer_printf(key, "%d%c%s%c%s", verdict->cause, 0, verdict->culprit.comm, 0,
		      place(verdict));
}

void offenders_add(struct offenders *offenders, const struct session *session,
		   const struct incident *incident)
{
	const char *host = session->host ?: session->input ?: "";
	struct label date = session_date(session, incident->stall.start_ns);
	int64_t starved_ns = incident->stall.starved_ns;
	struct buffer key = { 0 };
	struct offender *group;
	int *hosts;

	append_offence(&key, &incident->verdict);
	hosts = hashmap_entry(&offenders->hosts, buffer_text(&key));
	buffer_printf(&key, "%c%s", 0, host);
	group = hashmap_entry(&offenders->groups, buffer_text(&key));
	buffer_free(&key);

	if (!group->incidents) {
		*group = (struct offender){ host, &incident->verdict, 0, -1, -1, 0, date };
		++*hosts;
	}
	group->incidents++;
	if (starved_ns >= 0 && __builtin_add_overflow(group->starved_ns < 0 ? 0 : group->starved_ns,
						      starved_ns, &group->starved_ns))
		group->starved_ns = INT64_MAX;
	if (starved_ns > group->longest_ns)
		group->longest_ns = starved_ns;
	if (strcmp(date.string, group->last.string) > 0)
		group->last = date;
}

static int compare_worst_first(const void *first, const void *second)
{
	const struct offender *a = first;
	const struct offender *b = second;

	if (a->incidents != b->incidents)
		return a->incidents > b->incidents ? -1 : 1;
	if (a->starved_ns != b->starved_ns)
		return a->starved_ns > b->starved_ns ? -1 : 1;
	return strcmp(a->host, b->host)						  ?:
		       strcmp(a->verdict->culprit.comm, b->verdict->culprit.comm) ?:
		       strcmp(place(a->verdict), place(b->verdict));
}

static struct offender *sorted(const struct offenders *offenders)
{
	struct offender *list = memory_alloc(offenders->groups.count, sizeof(*list));
	struct buffer key = { 0 };

	for (size_t i = 0; i < offenders->groups.count; i++) {
		list[i] = *(struct offender *)hashmap_value(&offenders->groups, i);
		key.length = 0;
		append_offence(&key, list[i].verdict);
		list[i].hosts = *(int *)hashmap_value(
			&offenders->hosts, hashmap_find(&offenders->hosts, buffer_text(&key)));
	}
	buffer_free(&key);
	qsort(list, offenders->groups.count, sizeof(*list), compare_worst_first);
	return list;
}

static void add_duration(struct table *table, int64_t ns)
{
	table_printf(table, "%s", ns < 0 ? "" : clock_duration(ns).string);
}

void offenders_print(const struct offenders *offenders, FILE *out)
{
	struct offender *list = sorted(offenders);
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (const struct offender *group = list; group < list + offenders->groups.count; group++) {
		table_printf(&table, "%" PRId64, group->incidents);
		add_duration(&table, group->starved_ns);
		add_duration(&table, group->longest_ns);
		table_add(&table, text_of(group->last.string));
		table_add(&table, text_of(group->host));
		table_add(&table, text_of(cause_names[group->verdict->cause]));
		table_add(&table, text_of(group->verdict->culprit.comm));
		table_style(&table, STYLE_RED);
		table_add(&table, text_of(place(group->verdict)));
		table_printf(&table, "%d", group->hosts);
	}
	table_finish(&table, out);
	free(list);
}

#ifdef HAVE_JANSSON
json_t *offenders_json(const struct offenders *offenders)
{
	struct offender *list = sorted(offenders);
	json_t *array = json_array();

	/* clang-format off */
	for (const struct offender *group = list; group < list + offenders->groups.count; group++)
		json_array_append_new(array, json_pack("{so ss so so sI so so so si}",
			"host", json_text(text_of(group->host)),
			"cause", cause_names[group->verdict->cause],
			"comm", json_text(text_of(group->verdict->culprit.comm)),
			"function", json_text(text_of(place(group->verdict))),
			"incidents", (json_int_t)group->incidents,
			"starved_ns", json_known(group->starved_ns),
			"longest_ns", json_known(group->longest_ns),
			"last", json_text(text_of(group->last.string)),
			"hosts", group->hosts));
	/* clang-format on */
	free(list);
	return array;
}
#endif

void offenders_free(struct offenders *offenders)
{
	hashmap_free(&offenders->groups);
	hashmap_free(&offenders->hosts);
}
