/*
 * The PERF_RECORD_ lines of perf script's --show options: tasks, mappings, switches and losses.
 */
#pragma once

#include "perf/data/losses.h"
#include "perf/script/line.h"
#include "perf/script/tasks.h"

enum record_outcome { RECORD_FAILED = -1, RECORD_READ, RECORD_UNREADABLE };

/* Whether the head is that of such a record, and not of a sample. */
bool script_record_is(const struct script_head *head);

/* Updates tasks and losses, and passes task events to the sink. Ignores other records. */
enum record_outcome script_record_read(const struct script_head *head, struct tasks *tasks,
				       struct losses *losses, const struct sink *sink,
				       struct error *error);
