/*
 * Incidents grouped by host, process and function: who keeps doing it. The groups borrow their
 * names from the sessions.
 */
#pragma once

#include <stdio.h>

#include "profile/session.h"
#include "sys/hashmap.h"
#include "ui/json.h"

struct offender {
	const char *host; /* the input's name, where a profile does not tell its host */
	const struct verdict *verdict;
	int64_t incidents;
	int64_t starved_ns; /* negative if no incident's is known */
	int64_t longest_ns;
	int hosts; /* on how many this process and function offend */
	struct label last;
};

struct offenders {
	struct hashmap groups;
	struct hashmap hosts;
};

void offenders_init(struct offenders *offenders);
void offenders_add(struct offenders *offenders, const struct session *session,
		   const struct incident *incident);

/* Both list the worst first. */
void offenders_print(const struct offenders *offenders, FILE *out);
#ifdef HAVE_JANSSON
json_t *offenders_json(const struct offenders *offenders);
#endif

void offenders_free(struct offenders *offenders);
