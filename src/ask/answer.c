#include "ask/answer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ask/meaning.h"
#include "sys/clock.h"
#include "ui/display.h"
#include "ui/table.h"

#define PROCESS_NAME_BYTES 64
#define COLUMNS_MAX 5

/* What the columns before a path usually take, and the least that is left for it. */
#define LEADING_COLUMNS 46
#define NARROWEST_PATH 34

struct rank {
	struct text key;
	struct stack_totals amount;
};

/* One ranking on its way into a grid. */
struct ranking {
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
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++) {
		answer->sections[part].paths = HASHMAP_OF(struct stack_totals);
		for (size_t i = 0; i < PART_GROUPINGS_MAX; i++)
			answer->sections[part].groups[i] = HASHMAP_OF(struct stack_totals);
	}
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

	stack_totals_add(&section->total, sample);
	if (sample->frames->kind != FRAME_USER)
		section->kernel_weight += sample->weight;
	for (size_t i = 0; i < PART_GROUPINGS_MAX && part->groupings[i].name; i++) {
		key->length = 0;
		part->groupings[i].name(sample, key);
		stack_totals_add(hashmap_entry(&section->groups[i], buffer_text(key)), sample);
	}
	if (process.length > PROCESS_NAME_BYTES)
		process.length = PROCESS_NAME_BYTES;
	key->length = 0;
	buffer_append_byte(key, (char)process.length);
	buffer_append(key, process);
	meaning_path(sample, answer->depth, part->in_interrupts, key);
	stack_totals_add(hashmap_entry(&section->paths, buffer_text(key)), sample);
}

static struct label format_weight(enum unit unit, uint64_t weight)
{
	struct label label;

	if (unit == UNIT_NANOSECONDS)
		return clock_duration((int64_t)weight);
	snprintf(label.string, sizeof(label.string), "%" PRIu64, weight);
	return label;
}

static int by_weight(const void *first, const void *second)
{
	const struct rank *a = first, *b = second;

	if (a->amount.weight != b->amount.weight)
		return a->amount.weight > b->amount.weight ? -1 : 1;
	return text_compare(a->key, b->key);
}

/* As many whole frames as fit, and at least one. */
static struct text take_frames(struct text *path, size_t width)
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

static void add_row(struct ranking *ranking, struct stack_totals amount, struct text process,
		    struct text name)
{
	struct table *table = &ranking->table;

	table_printf(table, "%.1f%%", answer_percent(amount.weight, ranking->whole));
	if (ranking->part->unit != UNIT_SAMPLES)
		table_printf(table, "%s", format_weight(ranking->part->unit, amount.weight).string);
	table_printf(table, "%" PRIu64, amount.samples);
	if (ranking->of_paths && !ranking->part->in_interrupts)
		table_add(table, process);
	table_add(table, take_frames(&name, ranking->path_width));
	while (name.length) {
		for (size_t i = 1; i < table->column_count; i++)
			table_add(table, TEXT(" "));
		table_add(table, take_frames(&name, ranking->path_width));
	}
}

static void add_rows(struct ranking *ranking, const struct hashmap *table, size_t limit)
{
	struct rank *ranks = memory_alloc(table->count, sizeof(*ranks));
	struct stack_totals rest = { 0 };
	char label[64];

	for (size_t i = 0; i < table->count; i++)
		ranks[i] = (struct rank){ hashmap_key(table, i),
					  *(struct stack_totals *)hashmap_value(table, i) };
	qsort(ranks, table->count, sizeof(*ranks), by_weight);
	for (size_t i = 0; i < table->count; i++) {
		struct text name = ranks[i].key;
		struct text process = TEXT("");

		if (ranking->of_paths) {
			process = (struct text){ name.bytes + 1, (size_t)*name.bytes };
			name = text_between(process.bytes + process.length,
					    name.bytes + name.length);
		}
		if (!limit || i < limit) {
			add_row(ranking, ranks[i].amount, process, name);
		} else {
			rest.weight += ranks[i].amount.weight;
			rest.samples += ranks[i].amount.samples;
		}
	}
	snprintf(label, sizeof(label), "(%zu more; --limit 0 shows all)", table->count - limit);
	if (rest.samples)
		add_row(ranking, rest, TEXT(""), text_of(label));
	free(ranks);
}

static void print_ranking(struct ranking ranking, const char *heading, const struct hashmap *table,
			  size_t limit, FILE *out)
{
	const struct part *part = ranking.part;
	struct table_column columns[COLUMNS_MAX] = { { "share", .right = true } };
	size_t room = terminal_columns(fileno(out));
	size_t count = 1;

	if (part->unit != UNIT_SAMPLES)
		columns[count++] =
			(struct table_column){ unit_headings[part->unit], .right = true };
	columns[count++] = (struct table_column){ part->noun, .right = true };
	if (ranking.of_paths && !part->in_interrupts)
		columns[count++] = (struct table_column){ .heading = "process" };
	columns[count++] = (struct table_column){ heading, .elastic = true };
	if (room && ranking.of_paths)
		ranking.path_width = room > LEADING_COLUMNS + NARROWEST_PATH ?
					     room - LEADING_COLUMNS :
					     NARROWEST_PATH;
	table_init(&ranking.table, columns, count);
	add_rows(&ranking, table, limit);
	fputc('\n', out);
	table_finish(&ranking.table, out);
}

static void print_section(const struct answer *answer, size_t index, size_t limit, FILE *out)
{
	const struct part *part = &answer->question->parts[index];
	const struct section *section = &answer->sections[index];
	struct ranking ranking = { .part = part, .whole = section->total.weight };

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
		print_ranking(ranking, part->groupings[i].heading, &section->groups[i], limit, out);
	ranking.of_paths = true;
	print_ranking(ranking, "path (callee < caller)", &section->paths, limit, out);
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
