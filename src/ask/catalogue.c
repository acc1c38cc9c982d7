#include "ask/catalogue.h"

#include "ask/plan.h"
#include "perf/tracefs.h"
#include "perf/trial.h"
#include "sys/grid.h"

enum ability { UNABLE, PARTLY_ABLE, ABLE };

static const struct {
	const char *word;
	enum style style;
} abilities[] = {
	[UNABLE] = { "no", STYLE_RED },
	[PARTLY_ABLE] = { "partly", STYLE_YELLOW },
	[ABLE] = { "yes", STYLE_GREEN },
};

static enum ability judge_probes(struct error *why)
{
	if (!tracefs_find(why))
		return UNABLE;
	if (probe_check(PROBE_USER, why) < 0)
		error_prefix(why, "not for BINARY:FUNCTION");
	else if (probe_check(PROBE_KERNEL, why) < 0)
		error_prefix(why, "not for kernel functions");
	else
		return ABLE;
	return PARTLY_ABLE;
}

/* By the plan that asking it would make, so that the two cannot disagree. */
static enum ability judge(const struct question *question, const char *perf, struct error *why)
{
	const struct request request = { .question = question, .perf = perf };
	enum ability ability = UNABLE;
	struct plan plan;

	if (question->operand)
		return judge_probes(why);
	if (plan_make(&plan, &request, why) == 0) {
		ability = plan.omissions.length ? PARTLY_ABLE : ABLE;
		error_set(why, "%s", buffer_string(&plan.omissions));
	}
	plan_free(&plan);
	return ability;
}

void catalogue_print(const char *perf)
{
	static const struct grid_column columns[] = { { .heading = "question" },
						      { .heading = "here" },
						      { .heading = "answers" } };
	struct buffer counted = { 0 };
	struct error perf_trouble;
	bool perf_works = trial_run(perf, "-e", "cpu-clock", true, &counted, &perf_trouble) > 0;
	struct grid grid;

	grid_init(&grid, columns, COUNT_OF(columns));
	for (const struct question *question = questions; question->name; question++) {
		struct error why = perf_trouble;
		enum ability ability = perf_works ? judge(question, perf, &why) : UNABLE;

		grid_printf(&grid, "%s%s%s", question->name, question->operand ? " " : "",
			    question->operand ? question->operand : "");
		grid_add(&grid, text_of(abilities[ability].word));
		grid_style(&grid, abilities[ability].style);
		grid_add(&grid, text_of(question->summary));
		for (struct text rest = text_of(why.message); ability != ABLE && rest.length;) {
			struct text clause = text_trim(text_cut(&rest, ';'));

			grid_add(&grid, TEXT(" "));
			grid_add(&grid, TEXT(" "));
			grid_printf(&grid, "  %.*s", TEXT_ARGS(clause));
			grid_style(&grid, STYLE_DIM);
		}
	}
	grid_finish(&grid, stdout);
	buffer_free(&counted);
}
