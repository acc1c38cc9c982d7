/*
 * Properties of reading perf stat's output: every layout gives back what was written, totals do not
 * depend on how the bytes arrive, and no damage breaks the reader. And containers' names.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "stat/print.h"
#include "sys/cgroup.h"
#include "sys/files.h"
#include "sys/workspace.h"
#include "ui/log.h"

#include <cmocka.h>

#define ROUNDS 20000
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define PICK(array) ((array)[below(COUNT_OF(array))])

struct written {
	bool timed;
	const char *place;
	const char *event;
	const char *cgroup;
	double value;
	double percent;
};

static unsigned seed = 1;

static size_t below(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

static void put_hundredths(struct buffer *line, size_t hundredths, char point)
{
	buffer_printf(line, "%zu%c%02zu", hundredths / 100, point, hundredths % 100);
}

/* As tools/perf/util/stat-display.c prints one. */
static struct written write_line(struct buffer *line, char separator, char point)
{
	static const char *const places[] = { "",   "CPU12",   "S1",   "S0-D0-C3",
					      "N0", "a b-123", "Sun-7" };
	static const char *const events[] = { "cycles:u", "sched:sched_switch", "cs [software]",
					      "cpu/event=0x3c,umask=0,any=1/k", "r01a2" };
	static const char *const cgroups[] = { "", "", "/", "system.slice/a.service", "12" };
	struct written written = { below(2), PICK(places), PICK(events), PICK(cgroups), NAN, NAN };
	size_t number = below(2) ? below(200) : below(1000000000);
	size_t kind = below(4);

	if (written.timed)
		buffer_printf(line, "     3.000000250%c", separator);
	if (*written.place)
		buffer_printf(line, "%s%c", written.place, separator);
	if (*written.place && strchr("SN", *written.place) && written.place[1] <= '9')
		buffer_printf(line, "%zu%c", 1 + below(128), separator);
	if (kind == 0)
		buffer_printf(line, below(2) ? "<not counted>" : "<not supported>");
	else if (kind == 1)
		put_hundredths(line, number, point);
	else
		buffer_printf(line, "%zu", number);
	written.value = kind ? (double)number / (kind == 1 ? 100 : 1) : NAN;
	buffer_printf(line, "%c%s%c%s", separator, kind == 1 ? "MiB" : "", separator,
		      written.event);
	if (*written.cgroup)
		buffer_printf(line, "%c%s", separator, written.cgroup);
	if (!below(4))
		buffer_printf(line, "%c4%c85%%", separator, point);
	buffer_printf(line, "%c%zu%c", separator, kind ? 1000 + below(1000000) : 0, separator);
	number = below(2) ? 10000 : below(kind ? 10000 : 1);
	put_hundredths(line, number, point);
	written.percent = (double)number / 100;
	buffer_printf(line, below(2) ? "%c%c" : "%c2%cGHz", separator, separator);
	return written;
}

static void every_layout_is_read_back(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct buffer line = { 0 };
		struct written written = write_line(&line, ",,;|\t"[below(5)], ".,"[below(2)]);
		struct stat_line parsed;
		char separator = 0;

		if (!stat_line_parse(buffer_text(&line), &separator, &parsed) ||
		    parsed.time_ns != (written.timed ? 3000000250 : STAT_LINE_UNTIMED) ||
		    !text_is(parsed.place, written.place) ||
		    !text_is(parsed.event, written.event) ||
		    !text_is(parsed.cgroup, written.cgroup) ||
		    parsed.counted_percent != written.percent ||
		    (isnan(written.value) ? !isnan(parsed.value) : parsed.value != written.value))
			fail_msg("misread: %s", buffer_string(&line));
		buffer_free(&line);
	}
}

static void totals_do_not_depend_on_the_pieces(void **state)
{
	struct buffer text = { 0 };
	struct series series;
	struct result result;
	struct error error;
	double faults = 0;

	(void)state;
	for (int line = 0; line < 2000; line++) {
		size_t count = below(1000000);

		buffer_printf(&text, "%d.000000000;CPU%d;%zu;;faults;9;100.00;;\n", 1 + line / 2,
			      line % 2, count);
		faults += line % 2 ? (double)count : 0;
	}
	series_init(&series);
	for (size_t at = 0, size; at < text.length; at += size) {
		size = 1 + below(text.length - at < 90 ? text.length - at : 90);
		assert_int_equal(
			series_feed(&series, (struct text){ text.bytes + at, size }, &error), 0);
		if (series_timeout_ns(&series) == 0)
			series_close_interval(&series);
	}
	assert_int_equal(series_end(&series, &error), 0);
	tally_total(&series.tally, 1, &result);
	assert_int_equal(series.tally.interval, 1000);
	assert_true(result.values[FAULTS] == faults && result.values[SECONDS] == 1000);
	series_free(&series);
	buffer_free(&text);
}

static void show(void *printer, const struct result *result)
{
	print_interval(printer, result);
}

static void damaged_input_prints_only_text(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS / 20; round++) {
		struct buffer text = { 0 };
		struct series series;
		struct error error;
		char *printed;
		size_t length;
		struct printer printer = { .out = open_memstream(&printed, &length),
					   .format = below(2) ? PRINT_CSV : PRINT_TABLE,
					   .series = &series,
					   .shows_other_events = true };

		buffer_printf(&text, "%s\n", below(4) ? "" : "time,retiring,%  tma_core_bound,");
		for (int line = 0; line < 6; line++) {
			write_line(&text, ',', '.');
			buffer_append_byte(&text, '\n');
		}
		for (int damage = 0; damage < 8; damage++)
			text.bytes[below(text.length)] = ",;/\n\0339.<%\377"[below(11)];
		series_init(&series);
		series.listener = (struct tally_listener){ .show = show, .state = &printer };
		if (series_feed(&series, buffer_text(&text), &error) == 0 &&
		    series_end(&series, &error) == 0)
			print_totals(&printer);
		fclose(printer.out);
		assert_int_equal(strlen(printed), length);
		assert_null(strpbrk(printed, "\033\377"));
		assert_null(strstr(printed, "nan"));
		free(printed);
		print_free(&printer);
		series_free(&series);
		buffer_free(&text);
	}
}

static void assert_container(const char *cgroup, const char *root, const char *expected)
{
	struct buffer name = { 0 };

	cgroup_container_name(text_of(cgroup), root, &name);
	assert_string_equal(buffer_string(&name), expected);
	buffer_free(&name);
}

static void plant(const char *root, const char *name, const char *contents)
{
	char *path = memory_format("%s/%s", root, name);
	FILE *file;

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(contents, file);
	fclose(file);
	free(path);
}

/* The runtimes' files are written here to their formats; no runtime made them. */
static void containers_are_named(void **state)
{
	struct workspace workspace = { 0 };
	const char *root = workspace.path;
	struct error error;

	(void)state;
	assert_int_equal(workspace_create(&workspace, &error), 0);
	assert_container("system.slice/ssh.service", root, "");
	assert_container("machine.slice/libpod-conmon-" ID ".scope", root, "");
	assert_container("/lxc.payload.web/init.scope", root, "web");
	assert_container("docker/" ID, root, "0123456789ab");
	plant(root, "var/lib/containers/storage/overlay-containers/containers.json",
	      "[{\"id\":\"f\",\"names\":[\"other\"]},{\"id\":\"" ID "\",\"names\":[\"pod\"]}]");
	assert_container("machine.slice/libpod-" ID ".scope/container", root, "pod");
	plant(root, "var/log/containers/upf_core_main-" ID ".log", "");
	assert_container("kubepods.slice/cri-containerd-" ID ".scope", root, "upf_core_main");
	plant(root, "var/lib/docker/containers/" ID "/config.v2.json",
	      "{\"ID\":\"" ID "\",\"Config\":{},\"Name\":\"/mixer\"}");
	assert_container("system.slice/docker-" ID ".scope", root, "mixer");
	workspace_remove(&workspace);
}

static void say_nothing(enum log_level level, struct text line)
{
	(void)level;
	(void)line;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_is_read_back),
		cmocka_unit_test(totals_do_not_depend_on_the_pieces),
		cmocka_unit_test(damaged_input_prints_only_text),
		cmocka_unit_test(containers_are_named),
	};

	log_redirect(say_nothing);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
