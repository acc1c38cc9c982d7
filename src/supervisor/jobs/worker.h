/*
 * The worker is a child at normal priority that converts one job, writes it, and logs its verdicts.
 * Whatever may be slow or may crash happens here. It is this same program, started under another
 * name: a fork would share the supervisor's locked pages, and make the real-time loop fault on
 * them.
 */
#pragma once

#define WORKER_NAME PACKAGE_NAME "-work"

/*
 * Does the job on standard input, and returns the exit status. outcome is NULL unless it is mapped
 * already.
 */
int worker_main(void *outcome);
