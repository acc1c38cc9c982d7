/*
 * Where this machine's devices send their interrupts.
 */
#pragma once

#include "sys/buffer.h"
#include "sys/cpus.h"

/* Returns how many that are in use go to the CPUs, or -1; and names the first few. */
int interrupts_list(const cpu_set_t *cpus, struct buffer *names);
