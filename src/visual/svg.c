#include "visual/svg.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "sys/display.h"
#include "visual/assets.h"
#include "visual/markup.h"

/* As a picture. Opened by itself it takes the window's width; share/page/svg.js knows these too. */
#define WIDTH_PX 1200
#define FRAMES_PX (0.98 * WIDTH_PX)
#define LETTER_PX 7.25
#define ROW_PX 17
#define HEAD_PX 78
#define FOOT_PX 30

enum colour {
	COLOUR_GROUP,
	COLOUR_USER,
	COLOUR_KERNEL,
	COLOUR_BLOCKED,
	COLOUR_PREEMPTED,
	COLOUR_GREW,
	COLOUR_SHRANK,
};

/* A frame's colour lies between the two ends. */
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

struct drawing {
	const struct calltree *tree;
	const struct svg_options *options;
	const struct call *calls;
	uint32_t deepest;
	double largest_change;
	unsigned colours_used;
	struct buffer unit; /* as markup */
	struct buffer name; /* of the frame being drawn, safe to show */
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

static void survey(struct drawing *drawing)
{
	for (uint32_t i = 0; i < drawing->calls->end;) {
		const struct call *call = &drawing->calls[i];
		double change = __builtin_fabs(change_of(drawing, call));

		if (width_of(drawing, call) < SVG_NARROWEST_SHARE) {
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

/* A frame that mostly waited is cold, whatever code it is. */
static enum colour colour_of(const struct call *call, enum label_kind kind)
{
	const uint64_t *total = call->total;

	if (kind == LABEL_PROCESS || kind == LABEL_FILE)
		return COLOUR_GROUP;
	if (total[SAMPLE_BLOCKED] + total[SAMPLE_PREEMPTED] <= total[SAMPLE_RUNNING])
		return kind == LABEL_USER ? COLOUR_USER : COLOUR_KERNEL;
	return total[SAMPLE_BLOCKED] >= total[SAMPLE_PREEMPTED] ? COLOUR_BLOCKED : COLOUR_PREEMPTED;
}

/* Neighbours differ a little, and a function looks the same in every graph. */
static double shade_of(struct text name)
{
	unsigned sum = 0;

	for (size_t i = 0; i < name.length; i++)
		sum = sum * 31 + (unsigned char)name.bytes[i];
	return (sum % 8) / 7.0;
}

static uint32_t fill_of(struct drawing *drawing, const struct call *call, struct call_label label)
{
	enum colour colour = colour_of(call, label.kind);
	double depth = shade_of(label.name);

	if (drawing->options->differential) {
		double change = change_of(drawing, call);

		colour = change > 0 ? COLOUR_GREW : COLOUR_SHRANK;
		depth = change != 0 ? __builtin_fabs(change) / drawing->largest_change : 0;
		depth *= 2 - depth; /* Middling changes would otherwise hardly show. */
	}
	drawing->colours_used |= 1U << colour;
	return blend(colour, depth);
}

static void append_amount(struct drawing *drawing, uint64_t amount)
{
	const char *unit = buffer_string(&drawing->unit);

	if (!strcmp(unit, UNIT_NS) && amount <= INT64_MAX)
		buffer_printf(&drawing->out, "%s", clock_duration((int64_t)amount).string);
	else
		buffer_printf(&drawing->out, "%" PRIu64 " %s", amount,
			      amount == 1 && !strcmp(unit, UNIT_SAMPLES) ? "sample" : unit);
}

static void describe_states(struct drawing *drawing, const struct call *call)
{
	static const char *const states[] = { "running", "preempted", "blocked" };

	append_amount(drawing, call_amount(call));
	buffer_printf(&drawing->out, ", %.2f%%", 100 * width_of(drawing, call));
	if (call->total[SAMPLE_RUNNING] == call_amount(call))
		return;
	for (size_t state = 0; state < COUNT_OF(states); state++) {
		if (!call->total[state])
			continue;
		buffer_printf(&drawing->out, "\n%s ", states[state]);
		append_amount(drawing, call->total[state]);
	}
}

static void describe_sides(struct drawing *drawing, const struct call *call)
{
	buffer_printf(&drawing->out, "%+.2f points", 100 * change_of(drawing, call));
	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
		buffer_printf(&drawing->out, "\n%s: ", side == SIDE_BEFORE ? "before" : "after");
		append_amount(drawing, call->total[side]);
		buffer_printf(&drawing->out, ", %.2f%%", 100 * side_share(drawing, call, side));
	}
}

static void draw_name(struct drawing *drawing, double x, unsigned y, double width)
{
	struct text name = buffer_text(&drawing->name);
	double letters = (width * FRAMES_PX - 6) / LETTER_PX;

	if (letters < 3)
		return;
	buffer_printf(&drawing->out, "<text x=\"%.4f%%\" y=\"%u\" dx=\"3\">", 100 * x, y + 12);
	if (display_width(name) <= (size_t)letters) {
		markup_append_safe(&drawing->out, name);
	} else {
		markup_append_safe(&drawing->out, display_head(name, (size_t)letters - 1));
		buffer_append(&drawing->out, TEXT("&#8230;"));
	}
	buffer_append(&drawing->out, TEXT("</text>"));
}

static void draw_frame(struct drawing *drawing, const struct call *call, double x, double width)
{
	struct call_label label = calltree_label(drawing->tree, call->label);
	unsigned row = drawing->options->hanging ? call->depth : drawing->deepest - call->depth;

	drawing->name.length = 0;
	display_append(&drawing->name, label.name);
	buffer_append(&drawing->out, TEXT("<g><title>"));
	markup_append_safe(&drawing->out, buffer_text(&drawing->name));
	buffer_append_byte(&drawing->out, '\n');
	(drawing->options->differential ? describe_sides : describe_states)(drawing, call);
	buffer_printf(&drawing->out,
		      "</title><rect x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\" "
		      "fill=\"#%06" PRIx32 "\"/>",
		      100 * x, row * ROW_PX, 100 * width, ROW_PX - 1,
		      fill_of(drawing, call, label));
	draw_name(drawing, x, row * ROW_PX, width);
	buffer_append(&drawing->out, TEXT("</g>\n"));
}

static void draw_frames(struct drawing *drawing)
{
	/* For each depth, where the next frame starts. */
	double *next_x = memory_alloc(drawing->deepest + 2, sizeof(*next_x));

	for (uint32_t i = 0; i < drawing->calls->end;) {
		const struct call *call = &drawing->calls[i];
		double x = next_x[call->depth], width = width_of(drawing, call);

		next_x[call->depth] += width;
		if (width < SVG_NARROWEST_SHARE) {
			i = call->end;
			continue;
		}
		next_x[call->depth + 1] = x;
		draw_frame(drawing, call, x, width);
		i++;
	}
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

static void write_head(const struct drawing *drawing, unsigned height_px, FILE *out)
{
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n"
		"<style>\n%s</style>\n"
		"<link xmlns=\"http://www.w3.org/1999/xhtml\" rel=\"icon\" href=\"data:,\"/>\n"
		"<text id=\"heading\" x=\"1%%\" y=\"26\">",
		WIDTH_PX, height_px, asset_svg_style);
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
	      "</svg>\n",
	      out);
}

void svg_write(struct calltree *tree, const struct svg_options *options, FILE *out)
{
	struct call *calls = calltree_flatten(tree);
	struct drawing drawing = { .tree = tree, .options = options, .calls = calls };
	unsigned height_px;

	markup_append(&drawing.unit, text_of(options->unit));
	survey(&drawing);
	draw_frames(&drawing);
	height_px = HEAD_PX + (drawing.deepest + 1) * ROW_PX + FOOT_PX;

	write_head(&drawing, height_px, out);
	fprintf(out, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", HEAD_PX);
	fwrite(drawing.out.bytes, 1, drawing.out.length, out);
	fprintf(out,
		"</svg>\n<text id=\"details\" x=\"1%%\" y=\"%u\"/>\n"
		"<script><![CDATA[\n\"use strict\";\n%s]]></script>\n</svg>\n",
		height_px - 11, asset_svg_script);

	buffer_free(&drawing.unit);
	buffer_free(&drawing.name);
	buffer_free(&drawing.out);
	free(calls);
}
