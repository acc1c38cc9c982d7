/*
 * A libFuzzer target for the output of perf stat, all the way to each output format. What is
 * printed must not depend on how the input is cut into pieces.
 */
#include <stdlib.h>

#include "stat/print.h"
#include "sys/clock.h"
#include "ui/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_log(enum log_level level, struct text line)
{
	(void)level, (void)line;
}

static void show_row(void *printer, const struct result *result)
{
	print_interval(printer, result);
}

static char *print(struct text input, size_t piece_bytes, enum print_format format)
{
	struct series series;
	struct printer printer = {
		.format = format, .series = &series, .guesses_set = true, .shows_other_events = true
	};
	struct error error;
	char *printed;
	size_t length;
	int result = 0;

	printer.out = open_memstream(&printed, &length);
	series_init(&series);
	series.listener = (struct tally_listener){ .show = show_row, .state = &printer };
	for (size_t at = 0; at < input.length && result == 0; at += piece_bytes) {
		struct text piece = { input.bytes + at, MIN(piece_bytes, input.length - at) };

		result = series_feed(&series, piece, &error);
	}
	if (result == 0 && series_end(&series, &error) == 0)
		print_totals(&printer);
	fclose(printer.out);
	print_free(&printer);
	series_free(&series);
	return printed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum print_format formats[] = { PRINT_TABLE, PRINT_CSV, PRINT_JSON };
	enum print_format format = formats[size % COUNT_OF(formats)];
	struct text input = { (const char *)data, size };
	char *whole, *in_pieces;

	log_redirect(ignore_log);
	whole = print(input, size, format);
	in_pieces = print(input, 1 + size % 97, format);
	if (strcmp(whole, in_pieces) != 0 || strchr(whole, '\033'))
		abort();
	free(whole);
	free(in_pieces);
	return 0;
}
