#include "stat/metric_only.h"

#include <ctype.h>

#include "stat/quantity.h"

/* perf ends these with a comma, whatever the separator. */
static const char *const leading_headings[] = {
	"time,",    "socket,", "die,",	"core,", "node,",
	"cluster,", "cache,",  "cpus,", "cpu,",	 "comm-pid,"
};

/* "bad speculation" until perf 6.3; "%  tma_bad_speculation" since. */
static void name_metric(struct text heading, struct buffer *name)
{
	text_skip(&heading, "%");
	for (struct text word; (word = text_word(&heading)).length;)
		buffer_printf(name, "%s%.*s", name->length ? "_" : "", TEXT_ARGS(word));
}

bool metric_only_heading(struct metric_only *layout, struct text line)
{
	struct metric_only found = { 0 };
	bool topdown = false;

	line = text_trim(line);
	if (!line.length || isdigit((unsigned char)*line.bytes) ||
	    !ispunct((unsigned char)line.bytes[line.length - 1]))
		return false;
	found.separator = line.bytes[line.length - 1];
	for (size_t i = 0; i < COUNT_OF(leading_headings); i++)
		text_skip(&line, leading_headings[i]);
	while (line.length) {
		struct buffer name = { 0 };

		name_metric(text_cut(&line, found.separator), &name);
		topdown |= quantity_is_topdown(quantity_of(buffer_text(&name)));
		args_add(&found.names, buffer_string(&name));
		buffer_free(&name);
	}
	metric_only_free(topdown ? layout : &found);
	if (topdown)
		*layout = found;
	return topdown;
}

bool metric_only_expand(const struct metric_only *layout, struct text line, struct buffer *lines)
{
	char separator = layout->separator;
	struct text values = line;
	size_t fields = 0;
	struct text start;

	for (size_t i = 0; i < line.length; i++)
		fields += line.bytes[i] == separator;
	if (!layout->names.count || fields < layout->names.count)
		return false;
	for (; fields > layout->names.count; fields--)
		text_cut(&values, separator);
	start = (struct text){ line.bytes, line.length - values.length };
	for (size_t i = 0; i < layout->names.count; i++) {
		struct text value = text_cut(&values, separator);

		if (value.length &&
		    quantity_is_topdown(quantity_of(text_of(layout->names.argv[i]))))
			buffer_printf(lines, "%.*s%c%.*s%c%% %s\n", TEXT_ARGS(start), separator,
				      TEXT_ARGS(value), separator, layout->names.argv[i]);
	}
	return true;
}

void metric_only_free(struct metric_only *layout)
{
	args_free(&layout->names);
	*layout = (struct metric_only){ 0 };
}
