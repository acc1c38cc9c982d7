/*
 * What a sample counts for in a picture or an export, and the words that say so. Zeroed, a meter
 * counts samples, except that wall-clock time always goes by its weight.
 */
#pragma once

#include "sys/buffer.h"
#include "view/view.h"

#define UNIT_SAMPLES "samples"
#define UNIT_NS "ns"

#define WEIGHT_OPTION(flag)                                                                        \
	{                                                                                          \
		"weight", 0, POPT_ARG_NONE, flag, 0,                                               \
			"add up the samples' weights, not their number", NULL                      \
	}

struct meter {
	bool by_weight;
	bool may_mix; /* the caller keeps unlike units apart, so they are no error */
	bool mixed;

	/* Those of the latest sample. */
	bool weighs;
	char event[96]; /* its plain name; empty if unknown */
	char unit[96];	/* UNIT_SAMPLES, UNIT_NS, or the event */

	uint64_t total;

	/* To tell when all that has to be worked out again. */
	const struct session *session;
	char spelling[96];
};

/* Gives the sample's amount and adds it to the total, which must stay within 63 bits. */
int meter_take(struct meter *meter, const struct sample *sample, uint64_t *amount,
	       struct error *error);

/* Appends where the samples come from, and how many were lost: "web1, 2026-03-02 08:15:40". */
void meter_origin(const struct report *report, const struct session_list *sessions,
		  struct buffer *out);

/* Appends "samples of cycles", or "weight of cycles". */
void meter_describe(const struct meter *meter, struct buffer *out);
