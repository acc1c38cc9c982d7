#include "view/picture/svg.h"

#include <inttypes.h>
#include <stdlib.h>

#include "profile/columns.h"
#include "sys/clock.h"
#include "ui/display.h"
#include "view/picture/assets.h"
#include "view/picture/markup.h"

/* share/page/svg.js has these too. When the script runs, it uses the window's width instead. */
#define WIDTH_PX 1200
#define FRAMES_PX (0.98 * WIDTH_PX)
#define LETTER_PX 7.25
#define ROW_PX 17
#define HEAD_PX 78
#define FOOT_PX 30

#define FLUSH_BYTES ((size_t)64 * 1024)

enum colour {
	COLOUR_GROUP,
	COLOUR_USER,
	COLOUR_KERNEL,
	COLOUR_BLOCKED,
	COLOUR_PREEMPTED,
	COLOUR_GREW,
	COLOUR_SHRANK,
};

/* A frame's colour is a blend of pale and deep. */
static const struct {
	const char *legend;
	uint32_t pale, deep;
} palette[] = {
	[COLOUR_GROUP] = { NULL, 0xd5d9df, 0xc6ccd4 },
	[COLOUR_USER] = { "user", 0xfbcb7c, 0xf59b56 },
	[COLOUR_KERNEL] = { "kernel", 0xb0dfae, 0x74c49a },
	[COLOUR_BLOCKED] = { "blocked", 0xaed2f8, 0x7fb0f0 },
	[COLOUR_PREEMPTED] = { "preempted", 0xd8c4f5, 0xbb9aea },
	[COLOUR_GREW] = { "grew", 0xe8e8ea, 0xf4695e },
	[COLOUR_SHRANK] = { "shrank", 0xe8e8ea, 0x5b9cf0 },
};

/* Worked out once for each label, since a large graph has hundreds of frames of each. */
struct label_style {
	size_t start, end; /* of its name as markup, in the drawing's names; 0 until it is drawn */
	enum label_kind kind;
	double shade;
};

struct drawing {
	const struct calltree *tree;
	const struct svg_options *options;
	const struct call *calls;
	uint32_t deepest;
	double largest_change;
	unsigned colours_used;
	bool timed;
	struct buffer unit;	    /* as markup */
	struct label_style *styles; /* for each label */
	struct buffer names;
	struct buffer out;
};

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static double side_share(const struct drawing *drawing, const struct call *call, enum side side)
{
	return ratio(call->total[side], drawing->calls->total[side]);
}

static double change_of(const struct drawing *drawing, const struct call *call)
{
	return side_share(drawing, call, SIDE_AFTER) - side_share(drawing, call, SIDE_BEFORE);
}

/* In a comparison it is the mean of both shares, so that what vanished is seen as well. */
static double width_of(const struct drawing *drawing, const struct call *call)
{
	if (call == drawing->calls)
		return 1;
	if (drawing->options->differential)
		return side_share(drawing, call, SIDE_BEFORE) + change_of(drawing, call) / 2;
	return ratio(call_amount(call), call_amount(drawing->calls));
}

static void measure(struct drawing *drawing)
{
	for (uint32_t i = 0; i < drawing->calls->end;) {
		const struct call *call = &drawing->calls[i];
		double change = __builtin_fabs(change_of(drawing, call));

		if (width_of(drawing, call) < drawing->options->narrowest) {
			i = call->end;
			continue;
		}
		if (call->depth > drawing->deepest)
			drawing->deepest = call->depth;
		if (change > drawing->largest_change)
			drawing->largest_change = change;
		i++;
	}
}

static uint32_t blend(enum colour colour, double depth)
{
	uint32_t mixed = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		double pale = palette[colour].pale >> shift & 0xff;
		double deep = palette[colour].deep >> shift & 0xff;

		mixed |= (uint32_t)(pale + (deep - pale) * depth) << shift;
	}
	return mixed;
}

/* A frame that mostly waited is coloured by its state, and any other by its kind of code. */
static enum colour colour_of(const struct call *call, enum label_kind kind)
{
	const uint64_t *total = call->total;

	if (kind == LABEL_PROCESS || kind == LABEL_FILE)
		return COLOUR_GROUP;
	if (total[SAMPLE_BLOCKED] + total[SAMPLE_PREEMPTED] <= total[SAMPLE_RUNNING])
		return kind == LABEL_USER ? COLOUR_USER : COLOUR_KERNEL;
	return total[SAMPLE_BLOCKED] >= total[SAMPLE_PREEMPTED] ? COLOUR_BLOCKED : COLOUR_PREEMPTED;
}

/* A hash of the name, so that neighbours differ, and a function has one shade in every graph. */
static double shade_of(struct text name)
{
	unsigned sum = 0;

	for (size_t i = 0; i < name.length; i++)
		sum = sum * 31 + (unsigned char)name.bytes[i];
	return (sum % 8) / 7.0;
}

static const struct label_style *style_of(struct drawing *drawing, const struct call *call)
{
	struct label_style *style = &drawing->styles[call->label];

	if (!style->end) {
		struct call_label label = calltree_label(drawing->tree, call->label);

		*style = (struct label_style){ drawing->names.length, 0, label.kind,
					       shade_of(label.name) };
		markup_append(&drawing->names, label.name);
		buffer_append_byte(&drawing->names, '\n');
		style->end = drawing->names.length;
	}
	return style;
}

static uint32_t fill_of(struct drawing *drawing, const struct call *call,
			const struct label_style *style)
{
	enum colour colour = colour_of(call, style->kind);
	double depth = style->shade;

	if (drawing->options->differential) {
		double change = change_of(drawing, call);

		colour = change > 0 ? COLOUR_GREW : COLOUR_SHRANK;
		depth = change != 0 ? __builtin_fabs(change) / drawing->largest_change : 0;
		depth *= 2 - depth; /* Middling changes would otherwise hardly show. */
	}
	drawing->colours_used |= 1U << colour;
	return blend(colour, depth);
}

/* With printf, numbers would take longer than all the rest of a large graph. */
static inline void append_number(struct buffer *out, uint64_t number, unsigned base,
				 int least_digits)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	for (; number || end - first < least_digits; number /= base)
		*--first = "0123456789abcdef"[number % base];
	buffer_append(out, text_between(first, end));
}

static inline void append_percent(struct buffer *out, double share, int decimals)
{
	const uint64_t one = decimals == 2 ? 100 : 10000;
	uint64_t scaled = (uint64_t)(share * (double)(200 * one) + 1) / 2;

	append_number(out, scaled / one, 10, 1);
	buffer_append_byte(out, '.');
	append_number(out, scaled % one, 10, decimals);
	buffer_append_byte(out, '%');
}

static void append_amount(struct drawing *drawing, uint64_t amount)
{
	struct text unit = buffer_text(&drawing->unit);

	if (drawing->timed) {
		buffer_append(&drawing->out, text_of(clock_duration((int64_t)amount).string));
		return;
	}
	append_number(&drawing->out, amount, 10, 1);
	buffer_append_byte(&drawing->out, ' ');
	buffer_append(&drawing->out,
		      amount == 1 && text_is(unit, UNIT_SAMPLES) ? TEXT("sample") : unit);
}

static void append_figures(struct drawing *drawing, uint64_t amount, double share)
{
	append_amount(drawing, amount);
	buffer_append(&drawing->out, TEXT(", "));
	append_percent(&drawing->out, share, 2);
}

static void describe_states(struct drawing *drawing, const struct call *call)
{
	append_figures(drawing, call_amount(call), width_of(drawing, call));
	if (call->total[SAMPLE_RUNNING] == call_amount(call))
		return;
	for (size_t state = 0; state < CALLTREE_PARTS; state++) {
		if (!call->total[state])
			continue;
		buffer_printf(&drawing->out, "\n%s ", state_names[state]);
		append_amount(drawing, call->total[state]);
	}
}

static void describe_sides(struct drawing *drawing, const struct call *call)
{
	buffer_printf(&drawing->out, "%+.2f points", 100 * change_of(drawing, call));
	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
		buffer_printf(&drawing->out, "\n%s: ", side == SIDE_BEFORE ? "before" : "after");
		append_figures(drawing, call->total[side], side_share(drawing, call, side));
	}
}

static void append_position(struct buffer *out, double x, unsigned y)
{
	buffer_append(out, TEXT(" x=\""));
	append_percent(out, x, 4);
	buffer_append(out, TEXT("\" y=\""));
	append_number(out, y, 10, 1);
}

static void draw_name(struct drawing *drawing, const struct call *call, double x, unsigned y,
		      size_t letters)
{
	struct buffer safe = { 0 };
	struct text name;
	bool cut;

	display_append(&safe, calltree_label(drawing->tree, call->label).name);
	name = buffer_text(&safe);
	cut = display_width(name) > letters;
	buffer_append(&drawing->out, TEXT("<text"));
	append_position(&drawing->out, x, y + 12);
	buffer_append(&drawing->out, TEXT("\" dx=\"3\">"));
	markup_append_safe(&drawing->out, cut ? display_head(name, letters - 1) : name);
	buffer_append(&drawing->out, cut ? TEXT("&#8230;</text>") : TEXT("</text>"));
	buffer_free(&safe);
}

static void draw_frame(struct drawing *drawing, const struct call *call, double x, double width)
{
	unsigned row = drawing->options->hanging ? call->depth : drawing->deepest - call->depth;
	const struct label_style *style = style_of(drawing, call);
	double letters = (width * FRAMES_PX - 6) / LETTER_PX;
	struct buffer *out = &drawing->out;

	buffer_append(out, TEXT("<g><title>"));
	buffer_append(out, text_between(drawing->names.bytes + style->start,
					drawing->names.bytes + style->end));
	(drawing->options->differential ? describe_sides : describe_states)(drawing, call);
	buffer_append(out, TEXT("</title><rect"));
	append_position(out, x, row * ROW_PX);
	buffer_append(out, TEXT("\" width=\""));
	append_percent(out, width, 4);
	buffer_append(out, TEXT("\" height=\"16\" fill=\"#"));
	append_number(out, fill_of(drawing, call, style), 16, 6);
	buffer_append(out, TEXT("\"/>"));
	if (letters >= 3)
		draw_name(drawing, call, x, row * ROW_PX, (size_t)letters);
	buffer_append(out, TEXT("</g>\n"));
}

static void flush(struct drawing *drawing, FILE *out)
{
	fwrite(drawing->out.bytes, 1, drawing->out.length, out);
	drawing->out.length = 0;
}

static void draw_frames(struct drawing *drawing, FILE *out)
{
	/* For each depth, where the next frame starts. */
	double *next_x = memory_alloc(drawing->deepest + 2, sizeof(*next_x));

	for (uint32_t i = 0; i < drawing->calls->end;) {
		const struct call *call = &drawing->calls[i];
		double x = next_x[call->depth], width = width_of(drawing, call);

		next_x[call->depth] += width;
		if (width < drawing->options->narrowest) {
			i = call->end;
			continue;
		}
		next_x[call->depth + 1] = x;
		draw_frame(drawing, call, x, width);
		if (drawing->out.length >= FLUSH_BYTES)
			flush(drawing, out);
		i++;
	}
	flush(drawing, out);
	free(next_x);
}

static void write_legend(unsigned colours_used, FILE *out)
{
	fputs("<text class=\"note\" x=\"1%\" y=\"66\">", out);
	for (enum colour colour = 0; colour < COUNT_OF(palette); colour++)
		if (palette[colour].legend && colours_used >> colour & 1)
			fprintf(out, "<tspan fill=\"#%06" PRIx32 "\">&#9632;</tspan> %s&#8195;",
				palette[colour].deep, palette[colour].legend);
	fputs("</text>\n", out);
}

/* The heading comes last, so that it covers the frames when the script scrolls it over them. */
static void write_head(const struct drawing *drawing, FILE *out)
{
	fprintf(out,
		"<g id=\"head\"><rect width=\"100%%\" height=\"%d\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"1%%\" y=\"26\">",
		HEAD_PX);
	markup_print(out, text_of(drawing->options->title));
	fputs("</text>\n<text class=\"note\" x=\"1%\" y=\"46\">", out);
	markup_print(out, text_of(drawing->options->subtitle));
	fputs("</text>\n", out);
	write_legend(drawing->colours_used, out);

	/* The script shows these, since they are of no use without it. */
	fputs("<svg id=\"controls\" x=\"99%\" overflow=\"visible\" display=\"none\">\n"
	      "<text id=\"reset\" x=\"-360\" y=\"66\" text-anchor=\"end\">Reset zoom</text>\n"
	      "<text id=\"matched\" class=\"note\" x=\"-240\" y=\"66\" text-anchor=\"end\"/>\n"
	      "<foreignObject x=\"-230\" y=\"50\" width=\"230\" height=\"26\">"
	      "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\" "
	      "aria-label=\"Search\" placeholder=\"Search: name or /regex/\"/></foreignObject>\n"
	      "</svg></g>\n",
	      out);
}

void svg_write(struct calltree *tree, const struct svg_options *options, FILE *out)
{
	struct call *calls = calltree_flatten(tree);
	struct drawing drawing = { .tree = tree, .options = options, .calls = calls };
	unsigned height_px;

	markup_append(&drawing.unit, text_of(options->unit));
	drawing.timed = !strcmp(options->unit, UNIT_NS);
	drawing.styles = memory_alloc(tree->labels.count, sizeof(*drawing.styles));
	measure(&drawing);
	height_px = HEAD_PX + (drawing.deepest + 1) * ROW_PX + FOOT_PX;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n"
		"<style>\n%s</style>\n"
		"<link xmlns=\"http://www.w3.org/1999/xhtml\" rel=\"icon\" href=\"data:,\"/>\n",
		WIDTH_PX, height_px, asset_svg_style);
	fprintf(out, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", HEAD_PX);
	draw_frames(&drawing, out);
	fputs("</svg>\n", out);
	write_head(&drawing, out);
	fprintf(out,
		"<text id=\"details\" x=\"1%%\" y=\"%u\"/>\n"
		"<script><![CDATA[\n\"use strict\";\n%s]]></script>\n</svg>\n",
		height_px - 11, asset_svg_script);

	buffer_free(&drawing.unit);
	buffer_free(&drawing.names);
	free(drawing.styles);
	buffer_free(&drawing.out);
	free(calls);
}
