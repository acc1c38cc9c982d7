#include "top/top.h"

#include <unistd.h>

#include "sys/files.h"
#include "sys/signals.h"
#include "top/screen.h"
#include "top/snapshot_text.h"
#include "ui/log.h"

/* Each warning is given once, until there have been so many. */
#define MOST_WARNINGS 20

static void warn_once(struct hashmap *given, struct text lines)
{
	while (lines.length && given->count < MOST_WARNINGS) {
		const struct text line = text_cut(&lines, '\n');
		const size_t known = given->count;

		if (hashmap_add(given, line) == known)
			log_warnings(line);
	}
}

static int print_snapshots(struct top_sampler *sampler, int signal_fd, struct error *error)
{
	const struct top_plan *plan = sampler->plan;
	struct hashmap warnings = { 0 };
	struct top_snapshot *snapshot;
	int result;

	while ((result = top_sampler_next(sampler, signal_fd, &snapshot, error)) > 0) {
		warn_once(&warnings, buffer_text(&snapshot->warnings));
		snapshot_text_print_heading(snapshot, plan->event, stdout);
		snapshot_text_print(snapshot, &plan->choice, (size_t)plan->limit ?: SIZE_MAX, 0,
				    stdout);
		top_snapshot_free(snapshot);
		if (putchar('\n') == EOF || fflush(stdout) != 0)
			break;
	}
	hashmap_free(&warnings);
	return MIN(result, 0);
}

int top_run(const struct top_plan *plan, struct error *error)
{
	int signal_fd = signals_open(error, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE);
	struct top_sampler sampler;
	int result;

	if (signal_fd < 0)
		return -1;
	result = top_sampler_open(&sampler, plan, error);
	if (result == 0 && !plan->plain && screen_is_possible())
		result = screen_run(&sampler, signal_fd, error);
	else if (result == 0)
		result = print_snapshots(&sampler, signal_fd, error);
	top_sampler_close(&sampler);

	/* Once all is cleaned up, a reader that has gone ends us as it does any filter. */
	if (signals_next(signal_fd) == SIGPIPE) {
		signals_restore();
		raise(SIGPIPE);
	}
	file_close(&signal_fd);
	return result;
}
