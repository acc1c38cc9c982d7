#include "scan/scan.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "perf/data/losses.h"
#include "perf/data/stream_reader.h"
#include "perf/tracing.h"
#include "scan/thread_misses.h"
#include "supervisor/service/async_io.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"

/* An event has its time a moment before it is in the ring. */
#define WRITING_NS (2 * MILLISECOND_NS)

#define CHUNKS_A_REPORT 64

#define MODULES_INTERVAL_NS (5 * SECOND_NS)
#define LARGEST_MODULES_BYTES ((size_t)1 << 20)

struct followed {
	struct stream_reader reader;
	struct stream_report *report;
	int64_t round_end_ns;
};

static struct {
	struct scan_order order;
	struct scan_report report;
	struct followed streams[JOB_PERFS];
	struct thread_misses misses;

	int64_t last_ns[CPUS_MAX]; /* of each CPU's latest event */
	int64_t events[CPUS_MAX];  /* since counted_ns */
	int64_t counted_ns;

	struct buffer modules;
	int64_t modules_ns;
} scan;

static void send_report(bool is_last)
{
	struct scan_report *report = &scan.report;
	const char *end = (const char *)&report->misses[report->miss_count];

	report->is_last = is_last;
	if (send(STDIN_FILENO, report, (size_t)(end - (const char *)report), MSG_NOSIGNAL) < 0)
		_exit(EXIT_SUCCESS);
	memset(report->unseen, 0, sizeof(report->unseen));
	report->has_rates = false;
	report->miss_count = 0;
}

static void report_miss(const struct thread_miss *miss)
{
	if (miss->trigger.to_ns <= scan.order.reported_ns)
		return;
	scan.report.misses[scan.report.miss_count++] = *miss;
	if (scan.report.miss_count == SCAN_MOST_MISSES)
		send_report(false);
}

static void note_loss(const struct record *record)
{
	int64_t from_ns = scan.last_ns[record->cpu] ?: scan.report.read_ns ?: record->time_ns - 1;

	time_range_add(&scan.report.unseen[BLIND_LOST],
		       (struct time_range){ from_ns, record->time_ns });
}

static void count_event(const struct record *record)
{
	struct losses losses = { 0 };

	if (record->header.type == PERF_RECORD_SAMPLE) {
		scan.events[record->cpu] +=
			record->sample_type & PERF_SAMPLE_CALLCHAIN ? TRACING_STACK_COST : 1;
		scan.last_ns[record->cpu] = record->time_ns;
	} else if (losses_told_by(record)) {
		losses_add_record(&losses, record);
		scan.events[record->cpu] += MIN(losses_total(&losses), INT32_MAX);
		note_loss(record);
	}
	scan.counted_ns = scan.counted_ns ?: record->time_ns;
}

/* perf empties each CPU's ring in a round. No record of a round is older than the last but one. */
static void take_record(void *context, const struct record *record)
{
	struct followed *stream = context;
	enum job_perf perf = (enum job_perf)(stream - scan.streams);

	if (record->header.type == RECORD_FINISHED_ROUND) {
		stream->report->complete_ns = stream->round_end_ns;
		stream->round_end_ns = stream->reader.newest_ns;
	} else if (perf == JOB_TRACKER) {
		stream->report->is_outdated |= losses_told_by(record);
		thread_misses_add_task(&scan.misses, record);
	} else if (perf == JOB_TRACER) {
		if (record->time_ns > 0 && cpus_has(&scan.order.traced, record->cpu))
			count_event(record);
		thread_misses_add_event(&scan.misses, record);
	}
}

static void measure_rates(int64_t until_ns)
{
	struct scan_report *report = &scan.report;
	int64_t milliseconds = (until_ns - scan.counted_ns) / MILLISECOND_NS;

	if (!scan.counted_ns || until_ns - scan.counted_ns < SECOND_NS)
		return;
	report->has_rates = true;
	report->highest_hz = 0;
	CPU_ZERO(&report->busy);
	FOR_EACH_CPU (cpu, &scan.order.traced) {
		int64_t rate_hz = scan.events[cpu] * 1000 / milliseconds;

		if (rate_hz > scan.order.most_events_hz)
			cpus_add(&report->busy, cpu);
		report->highest_hz = MAX(report->highest_hz, rate_hz);
		scan.events[cpu] = 0;
	}
	scan.counted_ns = 0;
}

static void pass_on_trace(int64_t until_ns)
{
	until_ns = MIN(until_ns, scan.order.streams[JOB_TRACER].excerpt.until_ns);
	if (until_ns <= scan.report.read_ns)
		return;
	if (scan.order.stop_ns && until_ns >= scan.order.stop_ns)
		thread_misses_finish(&scan.misses, until_ns);
	else
		thread_misses_advance(&scan.misses, until_ns);
	scan.report.read_ns = until_ns;
	measure_rates(until_ns);
}

static void begin_part(enum job_perf perf)
{
	struct followed *stream = &scan.streams[perf];
	const struct stream_order *order = &scan.order.streams[perf];

	stream_reader_free(&stream->reader);
	*stream = (struct followed){ { take_record, .context = stream },
				     .report = &scan.report.streams[perf] };
	*stream->report = (struct stream_report){ .serial = order->serial };
	if (perf != JOB_TRACER)
		return;
	thread_misses_set_detail(&scan.misses, &order->excerpt.detail);
	memset(scan.events, 0, sizeof(scan.events));
	scan.counted_ns = 0;
}

/* A long read is reported on the way, so that it is not taken for a hang. */
static void read_stream(enum job_perf perf)
{
	struct followed *stream = &scan.streams[perf];
	const struct stream_order *order = &scan.order.streams[perf];

	if (!order->serial)
		return;
	if (order->serial != scan.report.streams[perf].serial)
		begin_part(perf);
	for (int chunks = 1; stream_reader_next(&stream->reader, &order->excerpt); chunks++) {
		stream->report->head_end = stream->reader.head_end;
		stream->report->offset = stream->reader.offset;
		stream->report->newest_ns = stream->reader.newest_ns;
		if (chunks % CHUNKS_A_REPORT)
			continue;
		if (perf == JOB_TRACER)
			pass_on_trace(stream->report->complete_ns);
		send_report(false);
	}
	if (perf == JOB_TRACER)
		pass_on_trace(MAX(stream->report->complete_ns, order->flushed_ns - WRITING_NS));
}

/* perf learns the modules' addresses only at its start. Their counts of users do not matter. */
static void check_modules(void)
{
	struct buffer lines = { 0 }, modules = { 0 };
	struct error ignored;

	file_load("/proc/modules", LARGEST_MODULES_BYTES, &lines, &ignored);
	for (struct text rest = buffer_text(&lines); rest.length;)
		for (struct text line = text_cut(&rest, '\n'), word;
		     (word = text_word(&line)).length;)
			if (text_starts_with(word, "0x"))
				buffer_append(&modules, word);
	if (scan.modules_ns && !text_equal(buffer_text(&modules), buffer_text(&scan.modules)))
		scan.report.streams[JOB_SAMPLER].is_outdated =
			scan.report.streams[JOB_TRACER].is_outdated = true;
	buffer_free(&lines);
	buffer_free(&scan.modules);
	scan.modules = modules;
	scan.modules_ns = clock_now_ns();
}

static void carry_out_order(void)
{
	/* The tasks come first, so that the trace's are known. */
	static const enum job_perf perfs[] = { JOB_TRACKER, JOB_TRACER, JOB_SAMPLER };

	for (size_t i = 0; i < COUNT_OF(perfs); i++)
		read_stream(perfs[i]);
	if (clock_now_ns() >= scan.modules_ns + MODULES_INTERVAL_NS)
		check_modules();
	for (size_t i = 0; i < scan.order.discard_count; i++)
		byte_range_discard(&scan.order.discards[i]);
	scan.report.places = thread_misses_places(&scan.misses);
	send_report(true);
}

static bool take_order(void)
{
	return recv(STDIN_FILENO, &scan.order, sizeof(scan.order), 0) == sizeof(scan.order);
}

int scan_main(int argc, const char **argv)
{
	struct error error;

	/* Signals for "poor-perf" by name or by cgroup are the supervisor's. */
	signals_block(SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2);
	prctl(PR_SET_NAME, SCANNER_NAME);
	if (argc < 2 || strcmp(argv[1], PACKAGE_VERSION) != 0 || !take_order()) {
		log_error("the scanner was given no order; only " PACKAGE_STRING " starts it");
		return EXIT_FAILURE;
	}
	if (argc > 2) {
		scan.misses.report = report_miss;
		scan.misses.unseen = scan.report.unseen;
		if (thread_misses_init(&scan.misses, argv + 2, &scan.order, &error) < 0) {
			log_error("%s", error.message);
			return EXIT_FAILURE;
		}
	}
	async_io_log_to(scan.order.log_fd);
	do
		carry_out_order();
	while (take_order());
	return EXIT_SUCCESS;
}
