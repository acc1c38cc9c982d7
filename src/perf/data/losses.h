/*
 * The samples that a recording lost, which three kinds of record tell of. Zeroed, there are none.
 */
#pragma once

#include "perf/data/datafile.h"

struct losses {
	int64_t ring;	  /* PERF_RECORD_LOST: a ring was full */
	int64_t hardware; /* PERF_RECORD_LOST_SAMPLES from the kernel: a PMU dropped them */

	/*
	 * The same record without a time, which perf 6.1 and later add as they end. It repeats the
	 * rings' losses, with the last ones, which a ring tells only when it has room again.
	 */
	int64_t summary;
};

/* Whether it is of either type. Samples that a BPF filter dropped, as it was told to, are none. */
bool losses_told_by(const struct record *record);

void losses_add(struct losses *losses, uint32_t type, int64_t time_ns, uint64_t count);

/* Ignores other records. */
void losses_add_record(struct losses *losses, const struct record *record);

int64_t losses_total(const struct losses *losses);
