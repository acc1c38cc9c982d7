#include "stat/stat.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "perf/measure.h"
#include "perf/perf.h"
#include "stat/kernel_stats.h"
#include "stat/net_loop.h"
#include "stat/saved.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "ui/log.h"

#define CGROUP_DEPTH_MAX 32

struct counting {
	const struct stat_plan *plan;
	struct series series;
	struct printer printer;
	struct kernel_stats stats;
	int64_t stats_interval;
};

static int is_cgroup(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

/* Finds the cgroups that hold a process. Stops at a container, whose counts include its subtree. */
static void find_cgroups(const char *root, const char *name, int depth, struct args *cgroups)
{
	char *path = memory_format("%s/%s", root, name);
	bool container = cgroup_container_id(text_of(name)).length;
	struct dirent **entries = NULL;
	char pid[16];
	int count = 0;

	if (!cgroup_suits_perf(name))
		log_warning("cgroup %s is left out: perf cannot be given its name", name);
	else if (*name &&
		 (container || file_peek(pid, sizeof(pid), "%s/cgroup.procs", path).length))
		args_add(cgroups, name);
	if (cgroup_suits_perf(name) && !container && depth < CGROUP_DEPTH_MAX &&
	    cgroups->count <= STAT_CGROUPS_MAX)
		count = scandir(path, &entries, is_cgroup, alphasort);
	for (int i = 0; i < count; i++) {
		char *child = memory_format("%s%s%s", name, *name ? "/" : "", entries[i]->d_name);

		find_cgroups(root, child, depth + 1, cgroups);
		free(child);
		free(entries[i]);
	}
	free(entries);
	free(path);
}

static int choose_cgroups(const struct stat_plan *plan, struct args *cgroups, struct error *error)
{
	const char *top = plan->scope.cgroup;
	char root[PATH_MAX];

	if (!plan->per_cgroup) {
		args_add(cgroups, top);
		return 0;
	}
	if (cgroup_mount_point(root, error) < 0)
		return -1;
	find_cgroups(root, top ? top : "", 0, cgroups);
	if (!cgroups->count)
		return error_set(error, "no cgroup below %s/%s holds a process; %s", root,
				 top ? top : "", "leave out --per-cgroup");
	if (cgroups->count > STAT_CGROUPS_MAX)
		return error_set(error, "there are more than %d cgroups; %s", STAT_CGROUPS_MAX,
				 "choose a part of the tree with --cgroup");
	return 0;
}

static int add_events(const struct stat_plan *plan, const struct args *cgroups, struct args *args,
		      struct error *error)
{
	struct buffer list = { 0 };

	/* For whole CPUs the clock includes idle time, so kernel_stats is used instead. */
	if (plan->set && set_uses(plan->set, TASK_MS) &&
	    (cgroups->count || scope_follows_threads(&plan->scope)))
		args_add(args, "-e", "task-clock");
	if (plan->set &&
	    set_add_events(plan->set, plan->perf, plan->scope.mode == SCOPE_USER, args, error) < 0)
		return -1;
	for (const char *const *event = plan->events; event && *event; event++)
		args_add(args, "-e", *event);
	for (size_t i = 0; i < cgroups->count; i++)
		buffer_printf(&list, "%s%s", i ? "," : "", cgroups->argv[i]);
	if (list.length)
		args_add(args, "--for-each-cgroup", buffer_string(&list));
	buffer_free(&list);
	return 0;
}

static int build_args(const struct stat_plan *plan, const struct args *cgroups,
		      struct measure *measure, struct error *error)
{
	int64_t duration_ns = plan->scope.duration_ns;
	int64_t interval_ns =
		duration_ns && duration_ns < plan->interval_ns ? duration_ns : plan->interval_ns;
	struct args *args = &measure->perf.stat;

	perf_args(args, plan->perf, "stat");
	args_add(args, "-x;", "--log-fd", "1", "-I");
	args_printf(args, "%" PRId64, interval_ns / MILLISECOND_NS);

	/* If perf counts the intervals itself, no partial one follows the last. */
	measure->ends_by_itself = duration_ns && duration_ns % interval_ns == 0 &&
				  duration_ns / interval_ns <= INT_MAX;
	if (measure->ends_by_itself) {
		args_add(args, "--interval-count");
		args_printf(args, "%" PRId64, duration_ns / interval_ns);
	}
	if (add_events(plan, cgroups, args, error) < 0)
		return -1;
	if (plan->per_cpu || (plan->set && plan->set->per_socket))
		args_add(args, plan->per_cpu ? "-A" : "--per-socket");
	scope_args(&plan->scope, args);
	return 0;
}

static void complete_row(void *state, struct result *result)
{
	struct counting *counting = state;

	if (counting->stats_interval <= counting->series.tally.interval)
		kernel_stats_read(&counting->stats);
	counting->stats_interval = counting->series.tally.interval + 1;
	kernel_stats_fill(&counting->stats, result);
}

static void show_row(void *state, const struct result *result)
{
	print_interval(&((struct counting *)state)->printer, result);
}

static int flush_output(struct counting *counting, struct error *error)
{
	return fflush(counting->printer.out) ? error_errno(error, "cannot write the counts") : 0;
}

static int on_output(void *state, struct text bytes, struct error *error)
{
	struct counting *counting = state;

	if (series_feed(&counting->series, bytes, error) < 0)
		return error_prefix(error, "the output of perf stat");
	return flush_output(counting, error);
}

static int on_timeout(void *state, struct error *error)
{
	struct counting *counting = state;

	series_close_interval(&counting->series);
	return flush_output(counting, error);
}

static int64_t timeout_ns(void *state)
{
	return series_timeout_ns(&((struct counting *)state)->series);
}

static void on_ready(void *state)
{
	kernel_stats_read(&((struct counting *)state)->stats);
}

static struct counting *counting_begin(const struct stat_plan *plan, struct error *error)
{
	FILE *out = plan->to_stderr ? stderr : file_create(plan->output, error);
	struct counting *counting;

	if (!out)
		return NULL;
	counting = memory_alloc(1, sizeof(*counting));
	counting->plan = plan;
	series_init(&counting->series);
	counting->series.listener = (struct tally_listener){ .show = show_row, .state = counting };
	counting->printer = (struct printer){ .out = out,
					      .format = plan->format,
					      .series = &counting->series,
					      .set = plan->set,
					      .shows_other_events = plan->events || !plan->set };
	return counting;
}

/* Even after a failure, the totals of what was counted are worth having. */
static int counting_finish(struct counting *counting, int result, struct error *error)
{
	const struct series *series = &counting->series;
	struct error later;

	if (series->tally.counters.count <= TALLY_COUNTERS_MAX)
		print_totals(&counting->printer);
	if (series->skipped_lines && result == 0)
		log_warning("passed over %" PRId64 " line(s) that are not counts, the first being "
			    "line %" PRId64,
			    series->skipped_lines, series->first_skipped_line);
	if (!counting->plan->to_stderr && file_finish(counting->printer.out, counting->plan->output,
						      result < 0 ? &later : error) < 0)
		result = -1;
	print_free(&counting->printer);
	series_free(&counting->series);
	kernel_stats_free(&counting->stats);
	free(counting);
	return result;
}

static void warn_of_changed_ids(const struct scope *scope)
{
	if (scope->command && scope_follows_threads(scope) &&
	    workload_changes_ids(scope->command[0]))
		log_warning("the counts end at the exec of %s: %s; %s", scope->command[0],
			    "the kernel counts no program that changes its user or group",
			    "run poor-perf as that user and group");
}

static int count_live(const struct stat_plan *plan, const struct args *cgroups,
		      struct measure *measure, struct error *error)
{
	struct counting *counting = counting_begin(plan, error);
	const struct measure_listener listener = { on_output, on_timeout, timeout_ns, on_ready,
						   counting };
	int result;

	if (!counting)
		return -1;
	kernel_stats_init(&counting->stats, &plan->scope, cgroups);
	counting->series.listener.complete = complete_row;
	counting->series.tally.watches_cpus = !scope_follows_threads(&plan->scope);
	counting->printer.is_this_machine = true;
	measure->listener = &listener;
	warn_of_changed_ids(measure->scope);
	result = measure_run(measure, error);
	measure->listener = NULL;
	if (result == 0 && series_end(&counting->series, error) < 0)
		result = error_set(error, "perf stat printed no counts; see `poor-perf check`");
	return counting_finish(counting, result, error);
}

static int count_network(const struct stat_plan *plan, struct measure *measure, struct error *error)
{
	struct counting *counting;

	if (plan->dry_run) {
		log_info("the set '%s' runs no perf; it reads /proc/PID/net", plan->set->name);
		return 0;
	}
	counting = counting_begin(plan, error);
	if (!counting)
		return -1;
	counting->printer.is_this_machine = true;
	return counting_finish(counting,
			       net_loop_run(measure, plan->interval_ns, &counting->series,
					    counting->printer.out, error),
			       error);
}

int stat_count(const struct stat_plan *plan, struct error *error)
{
	struct measure measure = { .scope = &plan->scope };
	struct args cgroups = { 0 };
	int result;

	if (plan->set && plan->set->of_network)
		return measure_finish(&measure, count_network(plan, &measure, error), error);
	result = choose_cgroups(plan, &cgroups, error);
	if (result == 0)
		result = build_args(plan, &cgroups, &measure, error);
	if (result == 0 && plan->dry_run)
		measure_print(&measure);
	else if (result == 0)
		result = count_live(plan, &cgroups, &measure, error);
	args_free(&cgroups);
	return measure_finish(&measure, result, error);
}

/* Saved output may simply be of other events than the set's. */
static int check_set_matches(const struct counting *counting, const char *path, struct error *error)
{
	const struct tally *tally = &counting->series.tally;
	const struct set *set = counting->printer.set;
	bool fits = !set;

	for (size_t i = 0; !fits && i < tally->counters.count; i++)
		fits = set_uses(set,
				((struct counter *)hashmap_value(&tally->counters, i))->quantity);
	if (!fits)
		return error_set(error, "%s has none of the events of the set '%s'; %s", path,
				 set->name, "name no set, and all of its events are shown");
	if (tally->repeats)
		log_warning("%" PRId64
			    " count(s) repeat an event within an interval, and are left out",
			    tally->repeats);
	if (isnan(tally->total_seconds))
		log_info("%s does not say how long it took; for rates, give --duration", path);
	return 0;
}

int stat_replay(const struct stat_plan *plan, const char *path, struct error *error)
{
	struct counting *counting = counting_begin(plan, error);
	int result;

	if (!counting)
		return -1;
	counting->series.untimed_ns = plan->scope.duration_ns;
	counting->printer.guesses_set = !plan->set;
	result = saved_read(&counting->series, path, error);
	if (result == 0)
		result = check_set_matches(counting, path, error);
	return counting_finish(counting, result, error);
}
