/*
 * poor-perf-scan: reads what the waiting perfs write, for the supervisor. It says where their
 * records begin, measures each CPU's events, and finds the misses of the watched threads.
 */
#pragma once

/* As main(). */
int scan_main(int argc, const char **argv);
