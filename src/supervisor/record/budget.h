/*
 * So many in any hour, counted by the minute. Pure; zeroed, nothing has been spent.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The current minute, and sixty whole ones. */
#define BUDGET_MINUTES 61

struct budget {
	struct {
		int64_t minute;
		int spent;
	} minutes[BUDGET_MINUTES];
};

/* Spends one, unless limit have been spent in the last hour. A limit of 0 is none. */
bool budget_spend(struct budget *budget, int limit, int64_t now_ns);

/* Takes back the latest that was spent. */
void budget_refund(struct budget *budget, int64_t now_ns);
