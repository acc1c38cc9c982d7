/*
 * Facts that the kernel may hide from us, and that verdicts need. The watchdog's start and
 * poor-perf check report them in the same words.
 */
#pragma once

struct hidden_facts {
	const char *loss;
	const char *fix;
};

/* Each returns NULL if nothing is hidden. */
const struct hidden_facts *visibility_of_kernel(void);
const struct hidden_facts *visibility_of_cgroups(void);

void visibility_warn(void);
