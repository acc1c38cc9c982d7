#include "profile/columns.h"

#include "profile/sample.h"

const char *const column_names[COLUMN_COUNT] = {
	[COLUMN_TIME] = "time",	  [COLUMN_CPU] = "cpu",		  [COLUMN_PID] = "pid",
	[COLUMN_COMM] = "comm",	  [COLUMN_PATHNAME] = "pathname", [COLUMN_ADDR] = "addr",
	[COLUMN_NAME] = "name",	  [COLUMN_TID] = "tid",		  [COLUMN_THREAD] = "thread",
	[COLUMN_EVENT] = "event", [COLUMN_WEIGHT] = "weight",	  [COLUMN_STACK] = "stack",
	[COLUMN_STATE] = "state", [COLUMN_DETAIL] = "detail",
};

const char *const state_names[] = {
	[SAMPLE_RUNNING] = "running",
	[SAMPLE_PREEMPTED] = "preempted",
	[SAMPLE_BLOCKED] = "blocked",
	NULL,
};
