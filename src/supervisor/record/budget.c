#include "supervisor/record/budget.h"

#include "sys/clock.h"

bool budget_spend(struct budget *budget, int limit, int64_t now_ns)
{
	int64_t minute = now_ns / MINUTE_NS;
	int64_t spent = 0;

	for (int i = 0; i < BUDGET_MINUTES; i++) {
		if (minute - budget->minutes[i].minute >= BUDGET_MINUTES)
			budget->minutes[i].spent = 0;
		spent += budget->minutes[i].spent;
	}
	if (limit && spent >= limit)
		return false;
	budget->minutes[minute % BUDGET_MINUTES].minute = minute;
	budget->minutes[minute % BUDGET_MINUTES].spent++;
	return true;
}

void budget_refund(struct budget *budget, int64_t now_ns)
{
	for (int64_t minute = now_ns / MINUTE_NS, left = BUDGET_MINUTES; minute >= 0 && left;
	     minute--, left--) {
		if (budget->minutes[minute % BUDGET_MINUTES].spent) {
			budget->minutes[minute % BUDGET_MINUTES].spent--;
			return;
		}
	}
}
