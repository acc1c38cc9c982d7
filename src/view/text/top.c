/*
 * The view "top": where the samples fell, the most first. By address it is the plain list that the
 * original poor-perf printed; every other grouping is a table with shares.
 */
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "profile/frame.h"
#include "symbols/symbols.h"
#include "tally/time_scale.h"
#include "ui/display.h"
#include "ui/json.h"
#include "ui/log.h"
#include "ui/table.h"
#include "view/spill.h"
#include "view/view.h"

#define PERCENT_DIGITS 14

/* As many groups as the reader keeps sites for. */
#define GROUPS_BYTES ((size_t)56 << 20)

enum part { PART_PID, PART_COMM, PART_PATHNAME, PART_ADDR, PART_NAME, PART_LINE, PART_COUNT };

static const struct {
	const char *key;
	struct table_column column;
} parts[PART_COUNT] = {
	[PART_PID] = { "pid", { "PID", .right = true } },
	[PART_COMM] = { "comm", { .heading = "PROCESS" } },
	[PART_PATHNAME] = { "pathname", { "FILE", .elastic = true } },
	[PART_ADDR] = { "addr", { .heading = "ADDRESS" } },
	[PART_NAME] = { "name", { "FUNCTION", .elastic = true } },
	[PART_LINE] = { "line", { "LINE", .elastic = true } },
};

static const struct grouping {
	const char *name;
	size_t count;
	enum part parts[4];
	bool tells_builds;
} groupings[] = {
	{ "address", 4, { PART_COMM, PART_PATHNAME, PART_ADDR, PART_NAME }, false },
	{ "function", 3, { PART_COMM, PART_NAME, PART_PATHNAME }, true },
	{ "process", 2, { PART_PID, PART_COMM }, false },
	{ "file", 1, { PART_PATHNAME }, false },
	{ "line", 3, { PART_LINE, PART_NAME, PART_PATHNAME }, true },
};

static struct {
	char *by;
	char *limit;
	int by_weight;
	int json;
} settings;

static const struct poptOption options[] = {
	{ "by", 0, POPT_ARG_STRING, &settings.by, 0,
	  "group by address (the default), function, process, file or line", "WHAT" },
	{ "limit", 0, POPT_ARG_STRING, &settings.limit, 0, "show only the first N", "N" },
	WEIGHT_OPTION(&settings.by_weight),
	{ "json", 0, POPT_ARG_NONE, &settings.json, 0, "write JSON", NULL },
	POPT_TABLEEND,
};

struct top;
typedef void row_printer(struct top *top, struct text key, const struct totals *totals);

struct top {
	const struct grouping *grouping;
	struct hashmap groups; /* from each part's length and bytes to struct totals */
	struct spill spill;
	struct totals all;
	struct time_scale time;
	bool has_folded_time;	/* the stacks of stalls, in place of samples */
	struct symbols symbols; /* for the lines of input that gives no builds */
	struct buffer key, label;

	/*
	 * By sample->site: samples that are yet to be added to their group, which spares a look-up
	 * for each. The counts are bytes, so that they stay in the CPU's cache.
	 */
	uint8_t *site_samples;
	uint32_t *site_groups;
	size_t site_count;
	size_t samples_capacity, groups_capacity;

	/* The groups again, with one more part in front, which puts the largest first. */
	struct hashmap ranked;
	struct spill ranked_spill;

	row_printer *print_row;
	size_t rows_left;
	FILE *out;
	struct table table;
	struct json_writer json;
};

/* A part of a key as it is shown; empty if it is unknown. */
struct cell {
	struct text text;
	char number[24];
};

static void add_part(struct buffer *key, struct text part)
{
	uint32_t length = (uint32_t)part.length;

	buffer_append(key, HASHMAP_KEY(length));
	buffer_append(key, part);
}

static struct text next_part(struct text *key)
{
	uint32_t length;
	struct text part;

	if (!key->length)
		return TEXT("");
	memcpy(&length, key->bytes, sizeof(length));
	part = (struct text){ key->bytes + sizeof(length), length };
	*key = text_between(part.bytes + length, key->bytes + key->length);
	return part;
}

/* Three more parts, which only some keys have. */
static void add_unnamed(struct top *top, const struct frame *leaf)
{
	const uint64_t offset = htobe64(leaf->function_offset);

	add_part(&top->key, frame_name_or_label(leaf, &top->label));
	add_part(&top->key, text_of(leaf->build->id.string));
	add_part(&top->key, offset ? HASHMAP_KEY(offset) : TEXT(""));
}

static uint32_t find_group(struct top *top, const struct sample *sample)
{
	const struct frame *leaf = sample->frames;

	/* With the high byte first, numbers sort as their bytes do. */
	const uint64_t pid = htobe64((uint64_t)sample->pid), address = htobe64(leaf->address);
	struct pathname_room room;
	struct text values[PART_COUNT] = {
		[PART_PID] = sample->pid < 0 ? TEXT("") : HASHMAP_KEY(pid),
		[PART_COMM] = sample->comm,
		[PART_PATHNAME] = sample_pathname(sample, &room),
		[PART_ADDR] = sample->folded ? TEXT("") : HASHMAP_KEY(address),
		[PART_NAME] = leaf->name,
	};

	if (top->grouping->parts[0] == PART_LINE && leaf->kind == FRAME_USER)
		values[PART_LINE] = build_line(
			leaf->build ?: symbols_unchecked_build(&top->symbols, leaf->path),
			leaf->address);
	top->key.length = 0;
	for (size_t i = 0; i < top->grouping->count; i++)
		add_part(&top->key, values[top->grouping->parts[i]]);
	if (top->grouping->tells_builds && frame_has_label(leaf))
		add_unnamed(top, leaf);
	return hashmap_add(&top->groups, buffer_text(&top->key));
}

static void add_to_group(struct top *top, uint32_t group, struct totals totals)
{
	totals_add(ranking_totals(&top->groups, group), totals);
	totals_add(&top->all, totals);
}

static void flush_site(struct top *top, size_t site)
{
	const uint8_t samples = top->site_samples[site];

	if (samples)
		add_to_group(top, top->site_groups[site], (struct totals){ samples, samples });
	top->site_samples[site] = 0;
}

static void flush_sites(struct top *top)
{
	for (size_t site = 0; site < top->site_count; site++)
		flush_site(top, site);
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct top *top = state;

	/* A site may span pids. That matters when grouping by pid, and for the idle task's. */
	const size_t site = sample->pid && top->grouping->parts[0] != PART_PID ? sample->site : 0;

	time_scale_add(&top->time, sample);
	top->has_folded_time |= sample->folded && top->time.of_spans;
	if (site < top->site_count && top->site_samples[site] &&
	    top->site_samples[site] < UINT8_MAX) {
		top->site_samples[site]++;
		return 0;
	}
	if (spill_is_due(&top->spill, &top->groups))
		flush_sites(top);
	if (spill_if_due(&top->spill, &top->groups, error) < 0)
		return -1;
	if (!site) {
		add_to_group(top, find_group(top, sample), totals_of(sample));
		return 0;
	}
	while (top->site_count <= site)
		MEMORY_PUSH(top->site_samples, top->site_count, top->samples_capacity);
	top->site_groups = memory_reserve(top->site_groups, &top->groups_capacity, top->site_count,
					  sizeof(*top->site_groups));
	flush_site(top, site);
	top->site_groups[site] = find_group(top, sample);
	top->site_samples[site] = 1;
	return 0;
}

static uint64_t amount(const struct totals *totals)
{
	return settings.by_weight ? totals->weight : totals->samples;
}

static int by_parts(struct text a, struct text b)
{
	const char *differs = a.bytes + text_common_length(a, b);
	int order = 0;

	while (!order && (a.length || b.length)) {
		const struct text of_a = next_part(&a), of_b = next_part(&b);

		if (!a.length || a.bytes > differs)
			order = text_compare(of_a, of_b);
	}
	return order;
}

static void next_cell(struct text *key, enum part part, struct cell *cell)
{
	uint64_t number;

	cell->text = next_part(key);
	if (!cell->text.length || (part != PART_PID && part != PART_ADDR))
		return;
	memcpy(&number, cell->text.bytes, sizeof(number));
	snprintf(cell->number, sizeof(cell->number), part == PART_PID ? "%" PRIu64 : "0x%" PRIx64,
		 be64toh(number));
	cell->text = text_of(cell->number);
}

static struct text label_of(const struct grouping *grouping, struct text key)
{
	for (size_t i = 0; i < grouping->count; i++)
		next_part(&key);
	return next_part(&key);
}

static double percent(const struct top *top, const struct totals *totals)
{
	return amount(&top->all) ? 100.0 * (double)amount(totals) / (double)amount(&top->all) : 0;
}

static void print_line(struct top *top, struct text key, const struct totals *totals)
{
	struct buffer *line = &top->label;
	struct cell cell;

	line->length = 0;
	buffer_printf(line, "%" PRIu64, amount(totals));
	for (size_t i = 0; i < top->grouping->count; i++) {
		next_cell(&key, top->grouping->parts[i], &cell);
		buffer_append_byte(line, ' ');
		display_append(line, cell.text.length ? cell.text : TEXT("-"));
	}
	buffer_append_byte(line, '\n');
	fwrite(line->bytes, 1, line->length, top->out);
}

static void print_table_row(struct top *top, struct text key, const struct totals *totals)
{
	const struct grouping *grouping = top->grouping;
	struct text label = label_of(grouping, key);
	double share = percent(top, totals);
	struct table *table = &top->table;
	struct cell cell;

	table_printf(table, "%" PRIu64, amount(totals));
	table_printf(table, "%.1f%%", share);
	table_style(table, share >= 50 ? STYLE_RED : share >= 10 ? STYLE_YELLOW : STYLE_PLAIN);
	for (size_t i = 0; i < grouping->count; i++) {
		next_cell(&key, grouping->parts[i], &cell);
		table_add(table,
			  grouping->parts[i] == PART_NAME && !cell.text.length ? label : cell.text);
		if (i && grouping->parts[i] == PART_PATHNAME)
			table_style(table, STYLE_DIM);
	}
	if (!top->time.unknown)
		table_printf(table, "%s",
			     clock_duration(time_scale_ns(&top->time, *totals)).string);
	table_print_if_long(table, top->out);
}

static int rank_group(void *state, struct text key, struct totals totals, struct error *error)
{
	const uint64_t rank = htobe64(~amount(&totals));
	struct top *top = state;

	top->key.length = 0;
	add_part(&top->key, HASHMAP_KEY(rank));
	buffer_append(&top->key, key);
	return spill_add(&top->ranked_spill, &top->ranked, buffer_text(&top->key), totals, error);
}

/* Groups that are all in memory need no merging, and so no sorting yet. */
static int rank_groups(struct top *top, struct error *error)
{
	if (top->spill.count)
		return spill_visit(&top->spill, &top->groups, rank_group, top, error);
	for (size_t id = 0; id < top->groups.count; id++)
		if (rank_group(top, hashmap_key(&top->groups, id),
			       *ranking_totals(&top->groups, id), error) < 0)
			return -1;
	return 0;
}

static int visit_row(void *state, struct text key, struct totals totals, struct error *error)
{
	struct top *top = state;

	(void)error;
	next_part(&key);
	top->print_row(top, key, &totals);
	return !--top->rows_left;
}

static int print_rows(struct top *top, row_printer *print_row, struct error *error)
{
	top->print_row = print_row;
	return spill_visit(&top->ranked_spill, &top->ranked, visit_row, top, error);
}

static int print_table(struct top *top, struct error *error)
{
	const struct grouping *grouping = top->grouping;
	struct table_column columns[3 + COUNT_OF(grouping->parts)] = {
		{ settings.by_weight ? "WEIGHT" : "SAMPLES", .right = true },
		{ "SHARE", .right = true },
	};
	int result;

	for (size_t i = 0; i < grouping->count; i++)
		columns[2 + i] = parts[grouping->parts[i]].column;
	columns[2 + grouping->count] = (struct table_column){ "TIME", .right = true };
	table_init(&top->table, columns, 2 + grouping->count + !top->time.unknown);
	result = print_rows(top, print_table_row, error);
	table_finish(&top->table, top->out);
	return result;
}

#ifdef HAVE_JANSSON
static json_int_t json_amount(uint64_t number)
{
	return number > INT64_MAX ? INT64_MAX : (json_int_t)number;
}

static void print_json_row(struct top *top, struct text key, const struct totals *totals)
{
	json_t *row = json_pack("{sIsIsf}", "samples", json_amount(totals->samples), "weight",
				json_amount(totals->weight), "percent", percent(top, totals));
	struct cell cell;
	int64_t pid;

	for (size_t i = 0; i < top->grouping->count; i++) {
		enum part part = top->grouping->parts[i];

		next_cell(&key, part, &cell);
		json_object_set_new(row, parts[part].key,
				    part == PART_PID && text_to_int64(cell.text, &pid) ?
					    json_integer(pid) :
					    json_text(cell.text));
	}
	if (!top->time.unknown)
		json_object_set_new(row, "time_ns",
				    json_integer(time_scale_ns(&top->time, *totals)));
	if (next_part(&key).length) {
		json_object_set_new(row, "build_id", json_text(next_part(&key)));
		next_cell(&key, PART_ADDR, &cell);
		json_object_set_new(row, "offset", json_text(cell.text));
	}
	json_write_item(&top->json, "rows", row);
}

static int print_json(struct top *top, struct error *error)
{
	top->json = (struct json_writer){ .out = top->out, .digits = PERCENT_DIGITS };
	json_write_member(&top->json, "by", json_string(top->grouping->name));
	json_write_member(&top->json, "samples", json_integer(json_amount(top->all.samples)));
	json_write_member(&top->json, "weight", json_integer(json_amount(top->all.weight)));
	if (print_rows(top, print_json_row, error) < 0)
		return -1;
	json_end_list(&top->json, "rows");
	json_end_object(&top->json);
	return 0;
}
#else
#define print_json print_table
#endif

static int print(struct top *top, struct error *error)
{
	flush_sites(top);
	if (rank_groups(top, error) < 0)
		return -1;
	spill_free(&top->spill);
	if (settings.json)
		return print_json(top, error);
	return top->grouping == groupings ? print_rows(top, print_line, error) :
					    print_table(top, error);
}

/* The number of a run's rows says little. It stays the default only as it has been released. */
static void prefer_time(const struct top *top, const struct view_context *context)
{
	if (!top->time.of_spans || top->time.unknown)
		return;
	if (context->input.filter.states || top->has_folded_time)
		settings.by_weight = true;
	else if (!settings.by_weight && terminal_columns(fileno(context->out)))
		log_info(
			"this counts spans of time; %s",
			"--weight ranks by their length, and --state running leaves out the waits");
}

static int read_settings(struct top *top, struct error *error)
{
	size_t i = 0;

	while (settings.by && i < COUNT_OF(groupings) &&
	       strcmp(settings.by, groupings[i].name) != 0)
		i++;
	if (i == COUNT_OF(groupings))
		return error_usage(error, "--by: cannot group by '%s'; %s", settings.by,
				   "use address, function, process, file or line");
	top->grouping = &groupings[i];
	if (view_parse_limit(settings.limit, &top->rows_left, error) < 0)
		return -1;
	if (top->grouping->parts[0] == PART_LINE && symbols_require("--by line", error) < 0)
		return -1;
	return settings.json ? json_require("--json", error) : 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct top top = { .grouping = groupings,
			   .groups = HASHMAP_OF(struct totals),
			   .spill = { by_parts, .most_bytes = GROUPS_BYTES },
			   .ranked_spill = { by_parts, .most_bytes = GROUPS_BYTES },
			   .symbols = { .places = context->input.places },
			   .out = context->out };
	int result = read_settings(&top, error);

	if (!result)
		result = view_read(context, add_sample, &top, error);
	if (!result) {
		symbols_warn(&top.symbols);
		prefer_time(&top, context);
		result = print(&top, error);
	}
	free(top.site_samples);
	free(top.site_groups);
	symbols_free(&top.symbols);
	hashmap_free(&top.groups);
	hashmap_free(&top.ranked);
	spill_free(&top.spill);
	spill_free(&top.ranked_spill);
	buffer_free(&top.key);
	buffer_free(&top.label);
	return result;
}

const struct view view_top = {
	.name = "top",
	.summary = "where the samples fell: by address, function, process, file or line",
	.options = options,
	.leaves_only = true,
	.show = show,
};
