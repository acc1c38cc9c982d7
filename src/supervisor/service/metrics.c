#include "supervisor/service/metrics.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "supervisor/service/cycle_table.h"
#include "sys/files.h"

/* node_exporter runs as another user, and the figures name only the watched threads. */
#define METRICS_MODE 0644

void metrics_init(struct metrics *metrics, const cpu_set_t *heartbeats, const cpu_set_t *all)
{
	const cpu_set_t others = cpus_without(all, heartbeats);

	metrics->cpus = memory_share((size_t)CPU_COUNT(all), sizeof(*metrics->cpus));
	FOR_EACH_CPU (cpu, heartbeats)
		metrics->cpus[metrics->cpu_count++].cpu = cpu;
	metrics->heartbeat_count = metrics->cpu_count;
	FOR_EACH_CPU (cpu, &others)
		metrics->cpus[metrics->cpu_count++].cpu = cpu;
}

struct cpu_metrics *metrics_of_cpu(const struct metrics *metrics, int cpu)
{
	struct cpu_metrics *found = metrics->cpus;

	while (found->cpu != cpu)
		found++;
	return found;
}

static double seconds(int64_t ns)
{
	return (double)ns / SECOND_NS;
}

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP poor_perf_%s %s\n# TYPE poor_perf_%s %s\n", name, help, name, type);
}

static void print_single(FILE *out, const char *name, const char *type, const char *help,
			 int64_t value)
{
	describe(out, name, type, help);
	fprintf(out, "poor_perf_%s %" PRId64 "\n", name, value);
}

static void print_bucket(FILE *out, const char *name, const char *labels, int64_t bound_ns,
			 int64_t count)
{
	char bound[16] = "+Inf";

	if (bound_ns != NEVER_NS)
		snprintf(bound, sizeof(bound), "%g", seconds(bound_ns));
	fprintf(out, "poor_perf_%s_bucket{%s,le=\"%s\"} %" PRId64 "\n", name, labels, bound, count);
}

static void print_histogram(FILE *out, const char *name, const char *labels,
			    const struct histogram *histogram)
{
	int64_t count = 0;

	/* The finest buckets are those of a real-time heartbeat: 1, 2 and 5 us. */
	for (int us = 1; histogram->by_microsecond && us <= 5; us++) {
		count += histogram->by_microsecond[us - 1];
		if (us <= 2 || us == 5)
			print_bucket(out, name, labels, us * MICROSECOND_NS, count);
	}
	count = 0;
	for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		count += histogram->counts[bucket];
		print_bucket(out, name, labels, histogram_bound_ns(bucket), count);
	}
	fprintf(out, "poor_perf_%s_sum{%s} %.9f\npoor_perf_%s_count{%s} %" PRId64 "\n", name,
		labels, seconds(histogram->sum_ns), name, labels, count);
}

static void print_cpus(FILE *out, const struct metrics *metrics)
{
	const struct cpu_metrics *end = metrics->cpus + metrics->cpu_count;
	const struct cpu_metrics *one;

	describe(out, "stalls_total", "counter", "Stalls, profiled or not.");
	for (one = metrics->cpus; one < end; one++)
		for (int cause = 0; cause < CAUSE_COUNT; cause++)
			fprintf(out,
				"poor_perf_stalls_total{cpu=\"%d\",cause=\"%s\"} %" PRId64 "\n",
				one->cpu, cause_names[cause], one->stalls[cause]);
	describe(out, "stall_seconds_total", "counter", "The time of stalls, by where it went.");
	for (one = metrics->cpus; one < end; one++)
		for (int kind = 0; kind < SHARE_KIND_COUNT; kind++)
			fprintf(out, "poor_perf_stall_seconds_total{cpu=\"%d\",kind=\"%s\"} %.6f\n",
				one->cpu, share_kind_names[kind], seconds(one->share_ns[kind]));
	describe(out, "starved", "gauge", "Whether the CPU is starved now.");
	for (one = metrics->cpus; one < end; one++)
		fprintf(out, "poor_perf_starved{cpu=\"%d\"} %d\n", one->cpu, one->starved);
	describe(out, "starved_seconds_total", "counter", "Time for which the CPU was starved.");
	for (one = metrics->cpus; one < end; one++)
		fprintf(out, "poor_perf_starved_seconds_total{cpu=\"%d\"} %.6f\n", one->cpu,
			seconds(one->starved_ns));
}

static void print_heartbeats(FILE *out, const struct metrics *metrics)
{
	static const char *const figures[] = { "min", "mean", "max" };
	const struct cpu_metrics *end = metrics->cpus + metrics->heartbeat_count;
	char name[64];

	describe(out, "heartbeat_lateness_seconds", "histogram", "How late the heartbeat woke.");
	for (const struct cpu_metrics *one = metrics->cpus; one < end; one++) {
		snprintf(name, sizeof(name), "cpu=\"%d\"", one->cpu);
		print_histogram(out, "heartbeat_lateness_seconds", name, &one->lateness);
	}
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		snprintf(name, sizeof(name), "heartbeat_lateness_%s_seconds", figures[i]);
		describe(out, name, "gauge", "Of all beats so far.");
		for (const struct cpu_metrics *one = metrics->cpus; one < end; one++) {
			const struct histogram *lateness = &one->lateness;
			int64_t beats = lateness->beats;
			const int64_t ns[] = { lateness->least_ns, lateness->sum_ns / MAX(beats, 1),
					       lateness->worst_ns };

			if (beats)
				fprintf(out, "poor_perf_%s{cpu=\"%d\"} %.9f\n", name, one->cpu,
					seconds(ns[i]));
		}
	}
}

static void print_cycles(FILE *out, int table_fd)
{
	static const char *const metrics[][3] = {
		{ "cycle_seconds", "histogram", "How long a watched thread's cycles took." },
		{ "cycle_period_seconds", "gauge", "Its period." },
		{ "cycle_deadline_seconds", "gauge", "Its deadline." },
		{ "cycles_near_deadline_total", "counter", "Its cycles over 80% of that." },
		{ "cycles_missed_total", "counter", "Its cycles over that." },
	};
	struct cycle_counts row;

	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		describe(out, metrics[i][0], metrics[i][1], metrics[i][2]);
		for (size_t at = 0; table_fd && cycle_table_read(table_fd, at, &row, sizeof(row));
		     at++) {
			const double values[] = { 0, seconds(row.figures.period_ns),
						  seconds(row.figures.deadline_ns),
						  (double)row.near_deadline,
						  (double)row.figures.misses };

			if (row.shown_until_ns < clock_now_ns() || values[i] < 0)
				continue;
			if (i)
				fprintf(out, "poor_perf_%s{%s} %.15g\n", metrics[i][0], row.labels,
					values[i]);
			else
				print_histogram(out, metrics[i][0], row.labels, &row.lengths);
		}
	}
}

static void print_metrics(FILE *out, const struct metrics *metrics)
{
	print_cpus(out, metrics);
	print_heartbeats(out, metrics);
	print_cycles(out, metrics->cycles_fd);
	describe(out, "misses_total", "counter", "Times that a thread was late, explained or not.");
	for (enum stall_source source = SOURCE_REALTIME_HEARTBEAT; source <= SOURCE_LATE; source++)
		fprintf(out, "poor_perf_misses_total{source=\"%s\"} %" PRId64 "\n",
			source_names[source], metrics->misses[source]);
	print_single(out, "refused_lines_total", "counter", "Late lines that could not be used.",
		     metrics->refused_lines);
	describe(out, "sessions_total", "counter", "Sessions written.");
	for (enum session_kind kind = SESSION_WATCHDOG; kind <= SESSION_ONESHOT; kind++)
		fprintf(out, "poor_perf_sessions_total{trigger=\"%s\"} %" PRId64 "\n",
			session_kind_name(kind), metrics->sessions[kind]);
	print_single(out, "unprofiled_stalls_total", "counter", "Stalls beyond a budget.",
		     metrics->unprofiled_stalls);
	print_single(out, "unsampled_stalls_total", "counter",
		     "Stalls with a session and no sample.", metrics->unsampled_stalls);
	print_single(out, "failures_total", "counter",
		     "Failures to record, convert, write or --exec.", metrics->failures);
	print_single(out, "lost_samples_total", "counter", "Samples that perf lost.",
		     metrics->lost_samples);
	describe(out, "blind_seconds_total", "counter", "Time in which a miss could not be seen.");
	for (enum blind_reason reason = BLIND_START; reason < BLIND_REASON_COUNT; reason++)
		fprintf(out, "poor_perf_blind_seconds_total{reason=\"%s\"} %.6f\n",
			blind_reason_names[reason], seconds(metrics->blind_ns[reason]));
	print_single(out, "trace_shed", "gauge", "Whether some CPU is traced with less detail.",
		     metrics->trace_shed);
	print_single(out, "last_update_timestamp_seconds", "gauge", "When this file was written.",
		     clock_wall_ns() / SECOND_NS);
}

static int print_file(const void *metrics, FILE *out, struct error *error)
{
	(void)error;
	print_metrics(out, metrics);
	return 0;
}

int metrics_write(const struct metrics *metrics, const char *path, struct error *error)
{
	char draft[PATH_MAX];

	/* The collector reads only *.prom. With a fixed name, a kill leaves one draft at most. */
	snprintf(draft, sizeof(draft), "%s.new", path);
	return file_replace(path, draft, METRICS_MODE, print_file, metrics, error);
}
