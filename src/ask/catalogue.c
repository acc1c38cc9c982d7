#include "ask/catalogue.h"

#include "ask/plan.h"
#include "perf/tracefs.h"
#include "perf/trial.h"
#include "ui/table.h"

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
static enum ability diagnosis(const struct question *question, const char *perf, struct error *why)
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
	static const struct table_column columns[] = { { .heading = "question" },
						       { .heading = "here" },
						       { .heading = "answers" } };
	struct buffer counted = { 0 };
	struct error perf_trouble;
	bool perf_works = trial_run(perf, "-e", "cpu-clock", true, &counted, &perf_trouble) > 0;
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (const struct question *question = questions; question->name; question++) {
		struct error why = perf_trouble;
		enum ability ability = perf_works ? diagnosis(question, perf, &why) : UNABLE;

		table_printf(&table, "%s%s%s", question->name, question->operand ? " " : "",
			     question->operand ? question->operand : "");
		table_add(&table, text_of(abilities[ability].word));
		table_style(&table, abilities[ability].style);
		table_add(&table, text_of(question->summary));
		for (struct text rest = text_of(why.message); ability != ABLE && rest.length;) {
			struct text clause = text_trim(text_cut(&rest, ';'));

			table_add(&table, TEXT(" "));
			table_add(&table, TEXT(" "));
			table_printf(&table, "  %.*s", TEXT_ARGS(clause));
			table_style(&table, STYLE_DIM);
		}
	}
	table_finish(&table, stdout);
	buffer_free(&counted);
}
