/*
 * The line of a task's stat file in /proc.
 */
#pragma once

#include "sys/text.h"

/* Numbered as in proc(5). */
enum proc_stat_field {
	PROC_STAT_NAME = 2,
	PROC_STAT_STATE,
	PROC_STAT_PARENT,
	PROC_STAT_NICE = 19,
	PROC_STAT_START_TIME = 22,
	PROC_STAT_PROCESSOR = 39,
	PROC_STAT_RT_PRIORITY,
	PROC_STAT_POLICY,
	PROC_STAT_FIELDS,
};

/* Those that the line lacks are empty. False if it is no such line. */
bool proc_stat_split(struct text line, struct text fields[PROC_STAT_FIELDS]);
