#include "stat/print.h"

#include <math.h>
#include <stdlib.h>

#include "sys/cgroup.h"
#include "sys/clock.h"
#include "ui/display.h"
#include "ui/json.h"
#include "ui/log.h"
#include "ui/terminal.h"

#define NUMBER_WIDTH 8
#define BOTTLENECK_WIDTH 18
#define NAME_WIDTH_MAX 72
#define ROWS_PER_HEADING 24

enum column_kind { TIME, LENGTH, PLACE, CGROUP, CONTAINER, FIGURE, EVENT, COUNTED };

struct column {
	enum column_kind kind;
	struct figure figure; /* its key, heading and decimals, whatever the kind */
	size_t counter;	      /* of an EVENT */
	size_t width;
};

/* Text or a number. With neither, the value is missing. */
struct value {
	struct text text;
	double number;
};

/* A printed row: of an interval, or of the totals. */
struct line {
	const struct result *result;
	bool total;
};

static struct text container_of(struct printer *printer, struct text cgroup)
{
	size_t known = printer->containers.count;
	struct buffer *name = hashmap_entry(&printer->containers, cgroup);

	/* Another machine's container has no name in this one's files. */
	if (printer->containers.count > known)
		cgroup_container_name(cgroup, printer->is_this_machine ? "" : "/dev/null", name);
	return buffer_text(name);
}

static struct value figure_value(const struct figure *figure, const struct result *result)
{
	double number = result->values[figure->quantity];

	if (figure->quantity == BOTTLENECK && !isnan(number))
		return (struct value){ quantity_bottleneck_name(number), NAN };
	return (struct value){ .number = number };
}

static struct value time_value(const struct printer *printer, struct line line)
{
	int64_t time_ns = printer->series->time_ns;

	if (line.total)
		return (struct value){ text_of(printer->format == PRINT_JSON ? "" : "total"), NAN };
	return (struct value){ .number = time_ns < 0 ? NAN : (double)time_ns / (double)SECOND_NS };
}

static struct value value_of(struct printer *printer, const struct column *column, struct line line)
{
	const struct result *result = line.result;

	switch (column->kind) {
	case TIME:
		return time_value(printer, line);
	case PLACE:
		return (struct value){ result->place, NAN };
	case CGROUP:
		return (struct value){ result->cgroup, NAN };
	case CONTAINER:
		return (struct value){ container_of(printer, result->cgroup), NAN };
	case EVENT:
		return (struct value){ .number = result->counts[column->counter].value };
	case COUNTED:
		return (struct value){ .number = result->counted_percent };
	default:
		return figure_value(&column->figure, result);
	}
}

static bool is_name(const struct column *column)
{
	return column->kind == PLACE || column->kind == CGROUP || column->kind == CONTAINER;
}

static size_t shown_width(struct text text)
{
	char safe[4 * NAME_WIDTH_MAX];
	size_t width = display_width((struct text){ safe, display_copy(text, safe, sizeof(safe)) });

	return MIN(width, NAME_WIDTH_MAX);
}

static struct column *add_column(struct printer *printer, enum column_kind kind,
				 struct figure figure)
{
	struct column *column =
		MEMORY_PUSH(printer->columns, printer->column_count, printer->column_capacity);
	size_t least = figure.quantity == BOTTLENECK ? BOTTLENECK_WIDTH : NUMBER_WIDTH;

	*column = (struct column){ kind, figure, .width = shown_width(text_of(figure.heading)) };
	if (!is_name(column) && column->width < least)
		column->width = least;
	return column;
}

/* Only if some row has such a name. In CSV and JSON, a cgroup always has a container column. */
static void add_name_column(struct printer *printer, enum column_kind kind, const char *key)
{
	struct column *column = add_column(printer, kind, (struct figure){ key, key, 0, 0 });
	const struct tally *tally = &printer->series->tally;
	bool wanted = false;
	struct result result;

	for (size_t row = 0; row < tally->rows.count; row++) {
		size_t width;

		tally_total(tally, row, &result);
		width = shown_width(value_of(printer, column, (struct line){ &result, true }).text);
		column->width = MAX(column->width, width);
		wanted |= width || (printer->set && printer->set->of_network) ||
			  (kind == CONTAINER && printer->format != PRINT_TABLE &&
			   result.cgroup.length);
	}
	printer->column_count -= !wanted;
}

/* A table leaves out the figures that nothing here can give, and says so. */
static void add_figures(struct printer *printer, const struct result *first)
{
	double possible[QUANTITY_COUNT];
	struct buffer absent = { 0 };

	tally_possible(&printer->series->tally, possible);
	for (const struct figure *figure = printer->set->figures; figure->key; figure++) {
		bool known =
			!isnan(possible[figure->quantity]) ||
			!isnan(first->values[figure->quantity]) ||
			(printer->is_this_machine &&
			 (figure->quantity == BUSY_MS || figure->quantity == UTILISATION_PERCENT));

		if (known || printer->format != PRINT_TABLE)
			add_column(printer, FIGURE, *figure);
		if (!known)
			buffer_printf(&absent, "%s%s", absent.length ? ", " : "", figure->key);
	}
	if (absent.length)
		log_info("not measured%s: %s", printer->is_this_machine ? " here" : "",
			 buffer_string(&absent));
	buffer_free(&absent);
}

static int event_decimals(const struct counter *counter)
{
	return *counter->unit && strcmp(counter->unit, "ns") != 0 ? 2 : 0;
}

static void add_events(struct printer *printer)
{
	const struct hashmap *counters = &printer->series->tally.counters;

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = hashmap_value(counters, i);
		const char *name = hashmap_key(counters, i).bytes;
		struct figure figure = { name, name, NO_QUANTITY, event_decimals(counter) };

		if (printer->set && set_uses(printer->set, counter->quantity))
			continue;
		add_column(printer, EVENT, figure)->counter = i;
		if (!counter->supported)
			log_warning("%s was not measured: the machine does not support it", name);
	}
}

static void choose_columns(struct printer *printer, const struct result *first)
{
	printer->containers = HASHMAP_OF(struct buffer);
	printer->counter_count = printer->series->tally.counters.count;
	if (printer->guesses_set)
		printer->set = set_guess(&printer->series->tally);
	add_column(printer, TIME, (struct figure){ "time", "time", NO_QUANTITY, 3 });
	if (printer->format != PRINT_TABLE)
		add_column(printer, LENGTH, (struct figure){ "seconds", "", SECONDS, 6 });
	add_name_column(printer, PLACE, "where");
	add_name_column(printer, CGROUP, "cgroup");
	add_name_column(printer, CONTAINER, "container");
	if (printer->set)
		add_figures(printer, first);
	/* JSON has every event in an object of its own. */
	if (printer->shows_other_events && printer->format != PRINT_JSON)
		add_events(printer);
	add_column(printer, COUNTED, (struct figure){ "counted_percent", "counted%", 0, 2 });
}

static void format_value(struct value value, int decimals, struct buffer *out)
{
	if (!isnan(value.number))
		buffer_printf(out, "%.*f", decimals, value.number);
	display_append(out, value.text);
}

void print_format_figure(const struct figure *figure, const struct result *result,
			 struct buffer *out)
{
	format_value(figure_value(figure, result), figure->decimals, out);
}

/* A number too long for its column loses its decimals, and then gets a prefix: "12.35G". */
static void fit_number(double number, size_t width, struct buffer *cell)
{
	if (cell->length > width) {
		cell->length = 0;
		buffer_printf(cell, "%.0f", number);
	}
	number /= 1000;
	for (const char *prefix = "MGTPE"; *prefix && (cell->length > width); prefix++) {
		number /= 1000;
		if (number >= 1000 && prefix[1])
			continue;
		cell->length = 0;
		buffer_printf(cell, "%.2f%c", number, *prefix);
	}
}

static void put_table_cell(const struct column *column, struct value value, struct buffer *line)
{
	struct buffer cell = { 0 };
	size_t width;
	int padding;

	format_value(value, column->figure.decimals, &cell);
	if (!isnan(value.number) && column->kind != TIME)
		fit_number(value.number, column->width, &cell);
	if (!cell.length)
		buffer_append_byte(&cell, '-');
	width = display_width(buffer_text(&cell));
	padding = width < column->width ? (int)(column->width - width) : 0;
	buffer_printf(line, "%*s%s%*s", is_name(column) ? 0 : padding, "", buffer_string(&cell),
		      is_name(column) ? padding : 0, "");
	buffer_free(&cell);
}

static void put_csv_cell(const struct column *column, struct value value, struct buffer *line)
{
	struct buffer cell = { 0 };
	const char *string;
	bool quoted;

	format_value(value, column->figure.decimals, &cell);
	string = buffer_string(&cell);
	quoted = strpbrk(string, ",\"");
	if (quoted)
		buffer_append_byte(line, '"');
	/* A spreadsheet would take it for a formula. */
	if (value.text.length && strchr("=+-@", *string))
		buffer_append_byte(line, '\'');
	for (; *string; string++) {
		if (*string == '"')
			buffer_append_byte(line, '"');
		buffer_append_byte(line, *string);
	}
	if (quoted)
		buffer_append_byte(line, '"');
	buffer_free(&cell);
}

/* A line without a result is the heading. */
static void print_cells(struct printer *printer, struct line line)
{
	bool table = printer->format == PRINT_TABLE;
	bool bold = table && (!line.result || line.total);
	struct buffer text = { 0 };

	for (size_t i = 0; i < printer->column_count; i++) {
		const struct column *column = &printer->columns[i];
		struct value heading = {
			text_of(table ? column->figure.heading : column->figure.key), NAN
		};

		if (i)
			buffer_append(&text, table ? TEXT("  ") : TEXT(","));
		(table ? put_table_cell : put_csv_cell)(
			column, line.result ? value_of(printer, column, line) : heading, &text);
	}
	fprintf(printer->out, "%s%s%s\n",
		bold ? terminal_style(fileno(printer->out), STYLE_BOLD) : "", buffer_string(&text),
		bold ? terminal_style(fileno(printer->out), STYLE_PLAIN) : "");
	buffer_free(&text);
}

#ifdef HAVE_JANSSON
static json_t *json_rounded(double number, int decimals)
{
	char digits[64];

	if (!isfinite(number))
		return json_null();
	if (!decimals && number < (double)INT64_MAX)
		return json_integer((json_int_t)(number + 0.5));
	snprintf(digits, sizeof(digits), "%.*f", decimals, number);
	return json_real(strtod(digits, NULL));
}

static json_t *json_events(const struct hashmap *counters, const struct result *result)
{
	json_t *events = json_object();

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = hashmap_value(counters, i);
		struct buffer name = { 0 };

		display_append(&name, hashmap_key(counters, i));
		json_object_set_new(
			events, buffer_string(&name),
			json_pack("{so so so sb}", "count",
				  json_rounded(result->counts[i].value, event_decimals(counter)),
				  "unit", json_text(text_of(counter->unit)), "counted_percent",
				  json_rounded(result->counts[i].counted_percent, 2), "supported",
				  counter->supported));
		buffer_free(&name);
	}
	return events;
}

static void print_json(struct printer *printer, struct line line)
{
	json_t *object = json_pack("{ss ss?}", "type", line.total ? "total" : "interval", "set",
				   printer->set ? printer->set->name : NULL);

	for (size_t i = 0; i < printer->column_count; i++) {
		const struct column *column = &printer->columns[i];
		struct value value = value_of(printer, column, line);

		json_object_set_new(object, column->figure.key,
				    value.text.length ?
					    json_text(value.text) :
					    json_rounded(value.number, column->figure.decimals));
	}
	json_object_set_new(object, "events",
			    json_events(&printer->series->tally.counters, line.result));
	json_print(object, JSON_COMPACT | JSON_REAL_PRECISION(15), printer->out);
}
#else
#define print_json(printer, line) abort() /* json_require() has refused the format */
#endif

static void print_line(struct printer *printer, struct line line)
{
	if (printer->format == PRINT_JSON) {
		print_json(printer, line);
		return;
	}
	if (!printer->rows_since_heading++)
		print_cells(printer, (struct line){ 0 });
	print_cells(printer, line);
	if (printer->rows_since_heading == ROWS_PER_HEADING && printer->format == PRINT_TABLE &&
	    terminal_columns(fileno(printer->out)))
		printer->rows_since_heading = 0;
}

void print_interval(struct printer *printer, const struct result *result)
{
	if (!printer->column_count)
		choose_columns(printer, result);
	/* A run without intervals has only its totals. */
	if (printer->series->time_ns != STAT_LINE_UNTIMED)
		print_line(printer, (struct line){ result, false });
}

void print_totals(struct printer *printer)
{
	const struct tally *tally = &printer->series->tally;
	struct result result;

	if (printer->column_count && printer->shows_other_events && printer->format != PRINT_JSON &&
	    tally->counters.count > printer->counter_count)
		log_warning(
			"events that the first interval lacks have no column; --json has them all");
	for (size_t row = 0; printer->column_count && row < tally->rows.count; row++) {
		tally_total(tally, row, &result);
		print_line(printer, (struct line){ &result, true });
	}
}

void print_free(struct printer *printer)
{
	for (size_t i = 0; i < printer->containers.count; i++)
		buffer_free(hashmap_value(&printer->containers, i));
	hashmap_free(&printer->containers);
	free(printer->columns);
}
