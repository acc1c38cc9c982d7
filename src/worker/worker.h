/*
 * The converter as the supervisor's child, at normal priority: it judges one job, writes its
 * session and logs its verdicts. Whatever may be slow or may crash happens here.
 */
#pragma once

/* Does the job on standard input, and returns the exit status. */
int worker_main(void);
