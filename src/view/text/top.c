/*
 * The view "top": where the samples fell, the most first. By address it is the original's bare
 * list; every other grouping is a table with shares.
 */
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/stacks.h"
#include "profile/frame.h"
#include "profile/symbols.h"
#include "ui/display.h"
#include "ui/json.h"
#include "ui/table.h"
#include "view/view.h"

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
} groupings[] = {
	{ "address", 4, { PART_COMM, PART_PATHNAME, PART_ADDR, PART_NAME } },
	{ "function", 3, { PART_COMM, PART_NAME, PART_PATHNAME } },
	{ "process", 2, { PART_PID, PART_COMM } },
	{ "file", 1, { PART_PATHNAME } },
	{ "line", 3, { PART_LINE, PART_NAME, PART_PATHNAME } },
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
	{ "weight", 0, POPT_ARG_NONE, &settings.by_weight, 0,
	  "add up the samples' weights, not their number", NULL },
	{ "json", 0, POPT_ARG_NONE, &settings.json, 0, "write JSON", NULL },
	POPT_TABLEEND,
};

/* The samples of one site, which have not yet been added to its group. */
struct tally {
	struct stack_totals totals;
	uint32_t group;
	int pid;
};

struct top {
	const struct grouping *grouping;
	struct hashmap groups; /* from each part's length and bytes to struct stack_totals */
	struct stack_totals all;
	struct symbols symbols;
	struct buffer key;
	struct tally *tallies; /* by site */
	size_t tally_count;
	size_t tally_capacity;
};

struct entry {
	struct text key;
	struct stack_totals totals;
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

	memcpy(&length, key->bytes, sizeof(length));
	part = (struct text){ key->bytes + sizeof(length), length };
	*key = text_between(part.bytes + length, key->bytes + key->length);
	return part;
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
		values[PART_LINE] = symbols_line(&top->symbols, leaf->path, leaf->address);
	top->key.length = 0;
	for (size_t i = 0; i < top->grouping->count; i++)
		add_part(&top->key, values[top->grouping->parts[i]]);
	return hashmap_add(&top->groups, buffer_text(&top->key));
}

static void settle(struct top *top, struct tally *tally)
{
	if (!tally->totals.samples)
		return;
	stack_totals_merge(hashmap_value(&top->groups, tally->group), tally->totals);
	stack_totals_merge(&top->all, tally->totals);
	tally->totals = (struct stack_totals){ 0 };
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct top *top = state;

	/* A site says nothing of the pid, which matters as a part, or if it is the idle task's. */
	int pid = top->grouping->parts[0] == PART_PID ? sample->pid : !sample->pid;
	struct tally *tally;

	(void)error;
	while (top->tally_count <= sample->site)
		MEMORY_PUSH(top->tallies, top->tally_count, top->tally_capacity);
	tally = &top->tallies[sample->site];
	if (!sample->site || !tally->totals.samples || tally->pid != pid) {
		settle(top, tally);
		tally->group = find_group(top, sample);
		tally->pid = pid;
	}
	stack_totals_add(&tally->totals, sample);
	return 0;
}

static uint64_t amount(const struct stack_totals *totals)
{
	return settings.by_weight ? totals->weight : totals->samples;
}

static int by_amount_then_key(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;
	struct text rest_a = a->key, rest_b = b->key;
	int order = (amount(&a->totals) < amount(&b->totals)) -
		    (amount(&a->totals) > amount(&b->totals));

	while (!order && rest_a.length)
		order = text_compare(next_part(&rest_a), next_part(&rest_b));
	return order;
}

static struct entry *sorted_entries(const struct top *top)
{
	struct entry *entries = memory_alloc(top->groups.count + 1, sizeof(*entries));

	for (size_t id = 0; id < top->groups.count; id++)
		entries[id] =
			(struct entry){ hashmap_key(&top->groups, id),
					*(struct stack_totals *)hashmap_value(&top->groups, id) };
	qsort(entries, top->groups.count, sizeof(*entries), by_amount_then_key);
	return entries;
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

static double percent(const struct top *top, const struct entry *entry)
{
	return amount(&top->all) ?
		       100.0 * (double)amount(&entry->totals) / (double)amount(&top->all) :
		       0;
}

static void print_list(const struct top *top, const struct entry *entries, size_t count, FILE *out)
{
	struct buffer line = { 0 };

	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		struct text key = entry->key;
		struct cell cell;

		line.length = 0;
		buffer_printf(&line, "%" PRIu64, amount(&entry->totals));
		for (size_t i = 0; i < top->grouping->count; i++) {
			next_cell(&key, top->grouping->parts[i], &cell);
			buffer_append_byte(&line, ' ');
			display_append(&line, cell.text.length ? cell.text : TEXT("-"));
		}
		buffer_append_byte(&line, '\n');
		fwrite(line.bytes, 1, line.length, out);
	}
	buffer_free(&line);
}

static void print_table(const struct top *top, const struct entry *entries, size_t count, FILE *out)
{
	const struct grouping *grouping = top->grouping;
	struct table_column columns[2 + COUNT_OF(grouping->parts)] = {
		{ settings.by_weight ? "WEIGHT" : "SAMPLES", .right = true },
		{ "SHARE", .right = true },
	};
	struct table table;

	for (size_t i = 0; i < grouping->count; i++)
		columns[2 + i] = parts[grouping->parts[i]].column;
	table_init(&table, columns, 2 + grouping->count);
	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		double share = percent(top, entry);
		struct text key = entry->key;
		struct cell cell;

		table_printf(&table, "%" PRIu64, amount(&entry->totals));
		table_printf(&table, "%.1f%%", share);
		table_style(&table, share >= 50 ? STYLE_RED :
				    share >= 10 ? STYLE_YELLOW :
						  STYLE_PLAIN);
		for (size_t i = 0; i < grouping->count; i++) {
			next_cell(&key, grouping->parts[i], &cell);
			table_add(&table, cell.text);
			if (i && grouping->parts[i] == PART_PATHNAME)
				table_style(&table, STYLE_DIM);
		}
	}
	table_finish(&table, out);
}

#ifdef HAVE_JANSSON
static json_int_t json_amount(uint64_t number)
{
	return number > INT64_MAX ? INT64_MAX : (json_int_t)number;
}

static void print_json(const struct top *top, const struct entry *entries, size_t count, FILE *out)
{
	json_t *rows = json_array();

	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		json_t *row = json_pack("{sIsIsf}", "samples", json_amount(entry->totals.samples),
					"weight", json_amount(entry->totals.weight), "percent",
					percent(top, entry));
		struct text key = entry->key;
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
		json_array_append_new(rows, row);
	}
	json_print(json_pack("{sssIsIso}", "by", top->grouping->name, "samples",
			     json_amount(top->all.samples), "weight", json_amount(top->all.weight),
			     "rows", rows),
		   JSON_INDENT(2) | JSON_REAL_PRECISION(6), out);
}
#endif

static void print(const struct top *top, size_t limit, FILE *out)
{
	struct entry *entries = sorted_entries(top);
	size_t count = top->groups.count < limit ? top->groups.count : limit;

	if (!settings.json)
		(top->grouping == groupings ? print_list : print_table)(top, entries, count, out);
#ifdef HAVE_JANSSON
	else
		print_json(top, entries, count, out);
#endif
	free(entries);
}

static int read_settings(struct top *top, int *limit, struct error *error)
{
	size_t i = 0;

	while (settings.by && i < COUNT_OF(groupings) &&
	       strcmp(settings.by, groupings[i].name) != 0)
		i++;
	if (i == COUNT_OF(groupings))
		return error_usage(error, "--by: cannot group by '%s'; %s", settings.by,
				   "use address, function, process, file or line");
	top->grouping = &groupings[i];
	if (settings.limit && (!text_to_int(text_of(settings.limit), limit) || *limit < 1))
		return error_usage(error, "--limit: '%s' is not a whole number above 0",
				   settings.limit);
	if (top->grouping->parts[0] == PART_LINE && symbols_require("--by line", error) < 0)
		return -1;
	return settings.json ? json_require("--json", error) : 0;
}

static int show(const struct report *report, struct error *error)
{
	struct top top = { .grouping = groupings,
			   .groups = HASHMAP_OF(struct stack_totals),
			   .symbols = { .sysroot = report->sysroot } };
	struct session_list sessions = { 0 };
	int limit = INT32_MAX;
	int result = read_settings(&top, &limit, error);

	if (!result)
		result = report_read(report, &(struct sink){ .sample = add_sample, .state = &top },
				     &sessions, error);
	for (size_t site = 0; site < top.tally_count; site++)
		settle(&top, &top.tallies[site]);
	if (!result) {
		symbols_warn(&top.symbols);
		print(&top, (size_t)limit, report->out);
	}
	free(top.tallies);
	session_list_free(&sessions);
	symbols_free(&top.symbols);
	hashmap_free(&top.groups);
	buffer_free(&top.key);
	return result;
}

const struct view view_top = {
	.name = "top",
	.summary = "where the samples fell: by address, function, process, file or line",
	.options = options,
	.leaves_only = true,
	.show = show,
};
