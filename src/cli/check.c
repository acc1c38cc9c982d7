/*
 * poor-perf check: runs each check, and prints what it found and how to fix it.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/watch_options.h"
#include "selftest/checks.h"
#include "ui/display.h"
#include "ui/terminal.h"

static const struct usage usage = {
	.operands =
		"[OPTION...]\n\nSays what works on this machine, and how to fix what does not.\n",
	.options = perf_option_table,
};

static const struct {
	const char *word;
	enum style style;
} grades[] = {
	[GRADE_OK] = { "ok", STYLE_GREEN },
	[GRADE_NOTE] = { "note", STYLE_DIM },
	[GRADE_WARNING] = { "warning", STYLE_YELLOW },
	[GRADE_FAILURE] = { "FAILED", STYLE_RED },
};

static enum grade run_check(const struct check *check, struct checker *checker)
{
	enum grade grade = check->run(checker);
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(&checker->found));
	printf("%s%-8s%s %-19s %s\n", terminal_style(STDOUT_FILENO, grades[grade].style),
	       grades[grade].word, terminal_style(STDOUT_FILENO, STYLE_PLAIN), check->name,
	       buffer_string(&safe));
	if (checker->fix)
		printf("%28s fix: %s\n", "", checker->fix);
	checker->fix = NULL;
	buffer_free(&checker->found);
	buffer_free(&safe);
	return grade;
}

int command_check(int argc, const char **argv, struct error *error)
{
	int parsed = options_parse(&usage, argc, argv, NULL, error);
	struct checker checker = { .perf = perf_options.perf,
				   .defaults = watch_options_defaults() };
	bool failed = false;

	if (parsed != 0)
		return parsed < 0 ? -1 : 0;
	if (perf_options.dry_run) {
		checks_describe(&checker);
		return 0;
	}
	for (const struct check *check = checks; check->name; check++)
		failed |= run_check(check, &checker) == GRADE_FAILURE;
	fflush(stdout);
	return failed ? error_set(error, "the watchdog cannot work here until that is fixed") : 0;
}
