/*
 * The answer to a question: for each of its parts, the samples ranked by code path and by the
 * part's other groupings.
 */
#pragma once

#include <stdio.h>

#include "ask/question.h"
#include "tally/ranking.h"

struct section {
	bool recorded;
	struct totals total;
	uint64_t kernel_weight;
	struct hashmap groups[PART_GROUPINGS_MAX];
	struct hashmap paths; /* by the length of the process's name, that name, and the path */
};

struct answer {
	const struct question *question;
	const char *operand;
	size_t depth;
	int64_t elapsed_ns;
	int64_t lost_samples;
	bool kernel_denied;
	struct section sections[QUESTION_PARTS_MAX];
	struct buffer key;
};

void answer_init(struct answer *answer, const struct question *question, const char *operand,
		 size_t depth);
void answer_free(struct answer *answer);
void answer_add(struct answer *answer, size_t part, const struct sample *sample);

/* limit is the most rows in each ranking, or 0 for all. */
void answer_print(const struct answer *answer, size_t limit, FILE *out);

double answer_percent(uint64_t part, uint64_t whole);
