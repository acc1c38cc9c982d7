/*
 * The amount that a sample adds to a picture or an export, and its unit. Zeroed, a meter counts
 * samples, except that wall-clock samples always count by their weight.
 */
#pragma once

#include "profile/sample.h"
#include "sys/buffer.h"
#include "sys/clock.h"

#define UNIT_SAMPLES "samples"
#define UNIT_NS "ns"

struct meter {
	bool by_weight;
	bool by_time; /* nanoseconds, where the input tells them */
	bool may_mix; /* the caller keeps different units apart, so they are no error */
	bool mixed;

	/* These describe the latest sample. */
	bool uses_weight;
	int64_t period_ns; /* that it counts as; or 0 */
	char event[96];	   /* its plain name; empty if unknown */
	char unit[96];	   /* UNIT_SAMPLES, UNIT_NS, or the event */

	uint64_t total;

	/* They are worked out again when the session or the spelling of the event changes. */
	int session;
	char spelling[96];
};

/* Gives the sample's amount and adds it to the total, which must stay within 63 bits. */
int meter_add(struct meter *meter, const struct sample *sample, uint64_t *amount,
	      struct error *error);

static inline bool meter_is_time(const struct meter *meter)
{
	return !strcmp(meter->unit, UNIT_NS);
}

/* "1.50 s", or a plain number. */
struct label meter_format(const struct meter *meter, uint64_t amount);

/* Appends "samples of cycles", or "weight of cycles". */
void meter_describe(const struct meter *meter, struct buffer *out);
