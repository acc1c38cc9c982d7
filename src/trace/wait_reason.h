/*
 * What a blocked thread waits for, by the stack with which it left the CPU.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"

/* By the kernel's frames, and in broad terms. */
enum wait_kind wait_reason_in_kernel(const struct sample *sample);

/*
 * Also tells a mutex from a condition, a major fault from other I/O, and mmap_lock from the rest.
 */
enum wait_kind wait_reason_of(const struct sample *sample);

/* Of a call of futex, by the program's frames: a mutex, a read-write lock, or any futex. */
enum wait_kind wait_reason_of_futex(const struct sample *sample);

/* Whether it waits on a futex, in code that does not show if that is a lock or a condition. */
bool wait_reason_may_be_lock(const struct sample *sample);

/* "blocked on disk I/O" */
const char *wait_reason_words(enum wait_kind wait);
