/*
 * The states that an idle CPU can enter, as cpuidle lists them for the first CPU.
 */
#pragma once

#include <stdbool.h>

/* A state that takes less to leave than this makes no thread late. */
#define DEEP_IDLE_EXIT_US 10

struct idle_state {
	int number;
	int exit_us;
	char name[16];
	bool is_disabled;
};

/* False if there is no such state. They are numbered from 0, the shallowest. */
bool idle_state_read(int number, struct idle_state *state);
