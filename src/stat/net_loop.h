/*
 * The intervals of the set "net". No perf runs, so this keeps the time and runs the command.
 */
#pragma once

#include <stdio.h>

#include "perf/measure.h"
#include "stat/series.h"

/* Closes an interval of the series each time. The measure is then ready for measure_finish(). */
int net_loop_run(struct measure *measure, int64_t interval_ns, struct series *series, FILE *out,
		 struct error *error);
