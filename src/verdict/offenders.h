/*
 * Incidents grouped by host, cause, process and function, to show which ones recur. Zeroed,
 * it is empty.
 */
#pragma once

#include "profile/sample.h"
#include "profile/session.h"
#include "sys/hashmap.h"

struct offender {
	const char *host; /* the input's name, if the profile names no host */
	enum cause cause;
	const char *comm;
	char thread[KERNEL_COMM_BYTES + 1]; /* if all were of one name, and that is not comm */
	const char *function;		    /* its file, if it has no name */
	int64_t incidents;  /* with the alike ones that they stand for, as is starved_ns */
	int64_t starved_ns; /* negative if it is known for none of the incidents */
	int64_t longest_ns;
	struct label last; /* the date of the latest incident */
	uint32_t offence;  /* its id in offenders.offences */
};

struct offenders {
	struct hashmap groups;	 /* to struct offender */
	struct hashmap offences; /* from cause, process and function to the number of hosts */
};

/* Returns the id of its group. Fails when the groups outgrow their limit. */
int offenders_add(struct offenders *offenders, const struct session *session,
		  const struct incident *incident, struct error *error);

/* The ids of the groups: the most incidents first, then the most time starved. The caller frees. */
uint32_t *offenders_sort(const struct offenders *offenders);

/* The number of hosts that had the same cause, process and function. */
int offenders_hosts(const struct offenders *offenders, const struct offender *offender);

void offenders_free(struct offenders *offenders);
