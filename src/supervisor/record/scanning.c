#include "supervisor/record/scanning.h"

#include <inttypes.h>
#include <stdlib.h>

#include "supervisor/service/async_io.h"
#include "ui/log.h"

#define STUCK_NS (3 * SECOND_NS)
#define FIRST_REPORT_NS (3 * PERF_TIMEOUT_NS)
#define MOST_DOUBLINGS 6

/* A new scanner goes back so far, since a miss is found only from its start. */
#define REREAD_NS SECOND_NS

static void take_stream_report(struct scanning *scanning, struct stream *stream, enum job_perf perf,
			       const struct scan_report *report)
{
	const struct stream_report *read = &report->streams[perf];
	const struct stream_order *order = &scanning->order.streams[perf];

	for (size_t i = 0; i < stream->count; i++)
		if (stream->parts[i]->serial == read->serial)
			stream_note_read(stream->parts[i], read->head_end,
					 (struct stream_mark){ read->newest_ns, read->offset },
					 read->complete_ns);
	if (report->is_last && order->flushed_ns >= order->excerpt.until_ns)
		scanning->finished[perf] = order->serial;
	if (read->is_outdated && read->serial == stream->serials)
		scanning->outdated[perf] = true;
}

static void take_rates(struct scanning *scanning, const struct scan_report *report, int64_t now_ns)
{
	const struct trace_detail before = scanning->shedding.wanted;
	const struct trace_detail *after = &scanning->shedding.wanted;

	shedding_note_busy(&scanning->shedding, &scanning->order.streams[JOB_TRACER].excerpt.detail,
			   &report->busy, now_ns);
	if (memcmp(&before, after, sizeof(before)) != 0)
		log_warning("cpu %s has up to %" PRId64 " scheduler and interrupt events a second, "
			    "and the limit is %" PRId64
			    "; until that falls, only its %s are traced",
			    cpus_format(&report->busy).string, report->highest_hz,
			    scanning->order.most_events_hz,
			    CPU_EQUAL(&before.minimal, &after->minimal) ?
				    "interrupts and its real-time and watched threads" :
				    "watched threads");
}

bool scanning_collect(struct scanning *scanning, struct stream streams[JOB_PERFS], int64_t now_ns)
{
	struct findings *findings = &scanning->findings;
	struct scan_report report;
	bool is_behind = false;

	while (scanner_receive(&scanning->scanner, &report, now_ns)) {
		for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
			take_stream_report(scanning, &streams[perf], perf, &report);
		for (size_t i = 0; i < report.miss_count; i++)
			*MEMORY_PUSH(findings->misses, findings->miss_count,
				     findings->miss_capacity) = report.misses[i];
		findings->read_ns = MAX(findings->read_ns, report.read_ns);
		findings->places = report.places;
		for (enum blind_reason reason = 0; reason < BLIND_REASON_COUNT; reason++)
			time_range_add(&findings->unseen[reason], report.unseen[reason]);
		if (report.has_rates)
			take_rates(scanning, &report, now_ns);
		is_behind = !report.is_last;
		if (report.is_last)
			scanning->failures = 0;
	}
	return is_behind;
}

static void note_failure(struct scanning *scanning, const struct recorder *recorder,
			 const struct error *error, int64_t now_ns)
{
	scanning->restart_ns =
		now_ns +
		(scanning->failures ? SECOND_NS << MIN(scanning->failures, MOST_DOUBLINGS) : 0);
	scanning->failures++;
	recorder->metrics->failures++;
	log_warning("%s; starting another", error->message);
}

/* False while none is there to take an order. */
static bool keep_running(struct scanning *scanning, const struct stream streams[JOB_PERFS],
			 const struct recorder *recorder, int64_t now_ns)
{
	struct scanner *scanner = &scanning->scanner;
	int fds[SCANNER_FDS] = { async_io_log_fd(), recorder->metrics->cycles_fd };
	struct error error;

	if (scanner_lag_ns(scanner, now_ns) > (scanner->has_reported ? STUCK_NS : FIRST_REPORT_NS))
		child_abandon(&scanner->child);
	if (child_poll(&scanner->child) && !scanner->child.timed_out)
		return true;
	if (scanner->child.pid || now_ns < scanning->restart_ns)
		scanning->findings.stuck_until_ns = now_ns;
	if (scanner->child.running)
		return false;
	if (scanner->child.pid) {
		if (child_result(&scanner->child, SCANNER_NAME, &error) == 0)
			error_set(&error, SCANNER_NAME " has ended");
		scanner_release(scanner);
		note_failure(scanning, recorder, &error, now_ns);
	}
	if (now_ns < scanning->restart_ns)
		return false;
	for (size_t i = 2; i < COUNT_OF(fds); i++)
		fds[i] = streams[i / 2 - 1].fds[i % 2];
	scanning->order.log_fd = fds[0];
	scanning->order.table_fd = fds[1];
	scanning->order.rules = recorder->settings->rules;
	scanning->order.reported_ns = scanning->findings.read_ns;
	if (scanner_start(scanner, recorder->converter_fd, fds, recorder->settings->threads,
			  recorder->placement, &error) < 0) {
		note_failure(scanning, recorder, &error, now_ns);
		return false;
	}
	scanning_place(scanning, recorder->placement, now_ns);
	return true;
}

/* The oldest part that has not been read to its end. */
static struct stream_order order_for(const struct scanning *scanning, const struct stream *stream,
				     enum job_perf perf)
{
	int64_t from_ns = scanning->findings.read_ns - REREAD_NS;

	for (size_t i = 0; i < stream->count; i++) {
		const struct stream_part *part = stream->parts[i];

		if (part->serial > scanning->finished[perf] && part->whole.from_ns != NEVER_NS)
			return (struct stream_order){ part->serial,
						      stream_part_since(part, from_ns),
						      part->flushed_ns };
	}
	return (struct stream_order){ .excerpt.until_ns = NEVER_NS };
}

void scanning_advance(struct scanning *scanning, const struct stream streams[JOB_PERFS],
		      const struct recorder *recorder, int64_t now_ns)
{
	struct scan_order *order = &scanning->order;

	if (placement_follow_lag(&scanning->hurried_until_ns,
				 scanning->scanner.has_order ? now_ns - scanning->ordered_ns : 0,
				 now_ns))
		scanning_place(scanning, recorder->placement, now_ns);
	if (!keep_running(scanning, streams, recorder, now_ns) || scanning->scanner.has_order)
		return;
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		order->streams[perf] = order_for(scanning, &streams[perf], perf);
	CPU_OR(&scanning->findings.shed, &scanning->shedding.wanted.reduced,
	       &order->streams[JOB_TRACER].excerpt.detail.reduced);
	order->traced = recorder->settings->traced;
	order->threshold_ns = recorder->settings->miss_threshold_ns;
	order->most_events_hz = recorder_most_events_hz(recorder->settings);
	scanner_send(&scanning->scanner, order, now_ns);
	scanning->ordered_ns = now_ns;
	order->discard_count = 0;
}

/* Ends the gap where the excerpt begins, if that is sooner. The next can start after that. */
static void narrow(struct byte_range *gap, int64_t *next_start, const struct excerpt *excerpt)
{
	const struct byte_range *const ranges[] = { &excerpt->head, &excerpt->records };

	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		if (ranges[i]->fd != gap->fd || ranges[i]->end <= gap->start ||
		    ranges[i]->start >= gap->end)
			continue;
		gap->end = ranges[i]->start;
		*next_start = ranges[i]->end;
	}
}

/* Until the first byte that is needed. It may end before it starts. */
static struct byte_range find_gap(const struct stream *stream, enum job_perf perf,
				  const struct job *jobs, struct byte_range gap,
				  int64_t *next_start)
{
	*next_start = NEVER_NS;
	for (size_t i = 0; i < stream->count; i++) {
		struct excerpt needed = stream->parts[i]->whole;

		if (stream->parts[i]->flushed_ns != NEVER_NS)
			needed.records.end = NEVER_NS;
		narrow(&gap, next_start, &needed);
	}
	for (; jobs; jobs = jobs->next)
		for (int i = 0; jobs->is_streamed && i < jobs->file_counts[perf]; i++)
			narrow(&gap, next_start, &jobs->excerpts[perf][i]);
	return gap;
}

/* What is left out for lack of room is found again next time. */
static void discard(struct scanning *scanning, const struct byte_range *gap)
{
	struct scan_order *order = &scanning->order;

	if (!scanning->scanner.child.running)
		byte_range_discard(gap);
	else if (order->discard_count < SCAN_MOST_DISCARDS)
		order->discards[order->discard_count++] = *gap;
}

void scanning_discard(struct scanning *scanning, const struct stream streams[JOB_PERFS],
		      const struct job *jobs)
{
	scanning->order.discard_count = 0;
	for (size_t i = 0; i < 2 * (size_t)JOB_PERFS; i++) {
		const struct stream *stream = &streams[i / 2];
		struct byte_range rest = stream_file(stream, i % 2);

		while (rest.start < rest.end) {
			const struct byte_range gap =
				find_gap(stream, (enum job_perf)(i / 2), jobs, rest, &rest.start);

			if (gap.start < gap.end)
				discard(scanning, &gap);
		}
	}
}

void scanning_place(const struct scanning *scanning, const struct placement *placement,
		    int64_t now_ns)
{
	if (scanning->scanner.child.running)
		placement_apply(placement, scanning->scanner.child.pid,
				now_ns < scanning->hurried_until_ns ? ROLE_LAGGING : ROLE_WORKER);
}

void scanning_halt(struct scanning *scanning)
{
	child_abandon(&scanning->scanner.child);
	scanning->order.discard_count = 0;
	memset(scanning->outdated, 0, sizeof(scanning->outdated));
}

void scanning_free(struct scanning *scanning)
{
	scanner_release(&scanning->scanner);
	free(scanning->findings.misses);
}
