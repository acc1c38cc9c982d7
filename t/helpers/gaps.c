/*
 * gaps MILLISECONDS: reads the clock in a loop, and prints the percentage of the time that
 * something else had the CPU.
 */
#include <stdio.h>
#include <stdlib.h>

#include "now.h"

#define LONGEST_OWN_STEP_NS 500

int main(int argc, char **argv)
{
	int64_t length_ns = (argc > 1 ? atoi(argv[1]) : 1000) * MILLISECOND_NS;
	int64_t start_ns = now_ns(), last_ns = start_ns, lost_ns = 0;

	while (last_ns < start_ns + length_ns) {
		int64_t step_ns = now_ns() - last_ns;

		lost_ns += step_ns > LONGEST_OWN_STEP_NS ? step_ns : 0;
		last_ns += step_ns;
	}
	printf("%.2f\n", 100.0 * (double)lost_ns / (double)length_ns);
	return 0;
}
