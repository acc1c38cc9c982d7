#include "ask/answer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ask/meaning.h"
#include "sys/clock.h"
#include "ui/display.h"
#include "ui/table.h"

#define PROCESS_NAME_BYTES 64
#define COLUMNS_MAX 5

/* The usual width of the columns before a path, and the least width that a path gets. */
#define LEADING_COLUMNS 46
#define NARROWEST_PATH 34

/* A table that is being filled from one ranking. */
struct listing {
	const struct part *part;
	uint64_t whole;
	bool of_paths;
	struct table table;
	size_t path_width; /* 0 for no wrapping */
};

static const char *const unit_headings[] = {
	[UNIT_EVENTS] = "events",
	[UNIT_BYTES] = "bytes",
	[UNIT_NANOSECONDS] = "time",
};

void answer_init(struct answer *answer, const struct question *question, const char *operand,
		 size_t depth)
{
	*answer = (struct answer){ .question = question, .operand = operand, .depth = depth };
}

void answer_free(struct answer *answer)
{
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++) {
		hashmap_free(&answer->sections[part].paths);
		for (size_t i = 0; i < PART_GROUPINGS_MAX; i++)
			hashmap_free(&answer->sections[part].groups[i]);
	}
	buffer_free(&answer->key);
}

double answer_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

void answer_add(struct answer *answer, size_t index, const struct sample *sample)
{
	const struct part *part = &answer->question->parts[index];
	struct section *section = &answer->sections[index];
	struct text process = part->in_interrupts ? TEXT("") : sample->comm;
	struct buffer *key = &answer->key;

	totals_add(&section->total, totals_of(sample));
	if (sample->frames->kind != FRAME_USER)
		section->kernel_weight += sample->weight;
	for (size_t i = 0; i < PART_GROUPINGS_MAX && part->groupings[i].name; i++) {
		key->length = 0;
		part->groupings[i].name(sample, key);
		ranking_add(&section->groups[i], buffer_text(key), totals_of(sample));
	}
	if (process.length > PROCESS_NAME_BYTES)
		process.length = PROCESS_NAME_BYTES;
	key->length = 0;
	buffer_append_byte(key, (char)process.length);
	buffer_append(key, process);
	meaning_path(sample, answer->depth, part->in_interrupts, key);
	ranking_add(&section->paths, buffer_text(key), totals_of(sample));
}

static struct label format_weight(enum unit unit, uint64_t weight)
{
	struct label label;

	if (unit == UNIT_NANOSECONDS)
		return clock_duration((int64_t)weight);
	snprintf(label.string, sizeof(label.string), "%" PRIu64, weight);
	return label;
}

/* Cuts off the start of path as many whole frames as fit the width, and at least one. */
static struct text next_line(struct text *path, size_t width)
{
	const char *end = path->bytes + path->length;
	const char *cut = NULL;
	struct text line;

	for (const char *at = path->bytes; width && path->length > width && at < end; at++) {
		if (cut && (size_t)(at - path->bytes) > width)
			break;
		if (at > path->bytes && text_starts_with(text_between(at, end), " < "))
			cut = at;
	}
	line = text_between(path->bytes, cut ? cut : end);
	*path = text_between(cut ? cut + 1 : end, end);
	return line;
}

static void add_row(struct listing *listing, struct totals amount, struct text process,
		    struct text name)
{
	struct table *table = &listing->table;

	table_printf(table, "%.1f%%", answer_percent(amount.weight, listing->whole));
	if (listing->part->unit != UNIT_SAMPLES)
		table_printf(table, "%s", format_weight(listing->part->unit, amount.weight).string);
	table_printf(table, "%" PRIu64, amount.samples);
	if (listing->of_paths && !listing->part->in_interrupts)
		table_add(table, process);
	table_add(table, next_line(&name, listing->path_width));
	while (name.length) {
		for (size_t i = 1; i < table->column_count; i++)
			table_add(table, TEXT(" "));
		table_add(table, next_line(&name, listing->path_width));
	}
}

static void add_rows(struct listing *listing, const struct hashmap *groups, size_t limit)
{
	uint32_t *ids = ranking_sort(groups, ranking_by_weight, ranking_by_key);
	size_t shown = limit ? MIN(limit, groups->count) : groups->count;
	struct totals rest = { 0 };
	char label[64];

	for (size_t i = 0; i < shown; i++) {
		struct text name = hashmap_key(groups, ids[i]);
		struct text process = TEXT("");

		if (listing->of_paths) {
			process = (struct text){ name.bytes + 1, (size_t)*name.bytes };
			name = text_between(process.bytes + process.length,
					    name.bytes + name.length);
		}
		add_row(listing, *ranking_totals(groups, ids[i]), process, name);
	}
	for (size_t i = shown; i < groups->count; i++)
		totals_add(&rest, *ranking_totals(groups, ids[i]));
	snprintf(label, sizeof(label), "(%zu more; --limit 0 shows all)", groups->count - shown);
	if (rest.samples)
		add_row(listing, rest, TEXT(""), text_of(label));
	free(ids);
}

static void print_ranking(struct listing listing, const char *heading, const struct hashmap *groups,
			  size_t limit, FILE *out)
{
	const struct part *part = listing.part;
	struct table_column columns[COLUMNS_MAX] = { { "share", .right = true } };
	size_t room = terminal_columns(fileno(out));
	size_t count = 1;

	if (part->unit != UNIT_SAMPLES)
		columns[count++] =
			(struct table_column){ unit_headings[part->unit], .right = true };
	columns[count++] = (struct table_column){ part->noun, .right = true };
	if (listing.of_paths && !part->in_interrupts)
		columns[count++] = (struct table_column){ .heading = "process" };
	columns[count++] = (struct table_column){ heading, .elastic = true };
	if (room && listing.of_paths)
		listing.path_width = room > LEADING_COLUMNS + NARROWEST_PATH ?
					     room - LEADING_COLUMNS :
					     NARROWEST_PATH;
	table_init(&listing.table, columns, count);
	add_rows(&listing, groups, limit);
	fputc('\n', out);
	table_finish(&listing.table, out);
}

static void print_section(const struct answer *answer, size_t index, size_t limit, FILE *out)
{
	const struct part *part = &answer->question->parts[index];
	const struct section *section = &answer->sections[index];
	struct listing listing = { .part = part, .whole = section->total.weight };

	fprintf(out, "%s%s:%s ", terminal_style(fileno(out), STYLE_BOLD), part->title,
		terminal_style(fileno(out), STYLE_PLAIN));
	if (part->unit != UNIT_SAMPLES)
		fprintf(out, "%s%s%s, from ",
			format_weight(part->unit, section->total.weight).string,
			part->unit == UNIT_NANOSECONDS ? "" : " ",
			part->unit == UNIT_NANOSECONDS ? "" : unit_headings[part->unit]);
	fprintf(out, "%" PRIu64 " %s in %s\n", section->total.samples, part->noun,
		clock_duration(answer->elapsed_ns).string);
	if (!section->total.samples || part->is_baseline)
		return;
	for (size_t i = 0; i < PART_GROUPINGS_MAX && part->groupings[i].name; i++)
		print_ranking(listing, part->groupings[i].heading, &section->groups[i], limit, out);
	listing.of_paths = true;
	print_ranking(listing, "path (callee < caller)", &section->paths, limit, out);
}

void answer_print(const struct answer *answer, size_t limit, FILE *out)
{
	struct buffer sentence = { 0 };
	struct buffer safe = { 0 };
	bool first;

	if (answer->question->conclude)
		answer->question->conclude(answer, &sentence);
	display_append(&safe, buffer_text(&sentence));
	first = !safe.length;
	if (safe.length)
		fprintf(out, "%s\n", buffer_string(&safe));
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++) {
		if (!answer->sections[part].recorded)
			continue;
		fputs(first ? "" : "\n", out);
		print_section(answer, part, limit, out);
		first = false;
	}
	buffer_free(&sentence);
	buffer_free(&safe);
}
