/*
 * Time as signed nanoseconds: reading the clocks, and durations as people type and read them.
 */
#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN and MAX, for comparing times */
#include <time.h>

#include "sys/error.h"

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (60 * MINUTE_NS)

#define DATE_FORMAT "%Y-%m-%d %H:%M:%S"

/* No deadline. */
#define NEVER_NS INT64_MAX

/* CLOCK_MONOTONIC, which is also the clock of our recordings. */
int64_t clock_now_ns(void);

/* Since the epoch. It can jump, so use it for dates and never for deadlines. */
int64_t clock_wall_ns(void);

/* The CPU time of the calling thread. */
int64_t clock_thread_ns(void);

/* Since the epoch, when the machine started. */
int64_t clock_boot_wall_ns(void);

struct timespec clock_timespec(int64_t ns);

/* A time beyond a century from 1970, which a file can be given, counts as that far. */
int64_t clock_ns_of(struct timespec time);

void clock_sleep_until(int64_t time_ns);

/* The timeout for poll() that reaches deadline_ns. */
int clock_timeout_ms(int64_t deadline_ns);

/* "250ms", "1.5s", "2m"; a bare number is seconds. */
int clock_parse_duration(const char *string, int64_t *ns, struct error *error);

/* A short string returned by value: clock_duration(ns).string lives to the end of the statement. */
struct label {
	char string[40];
};

/* Three significant digits and a unit: "1.50 s", "20.0 ms". */
struct label clock_duration(int64_t ns);

/* "YYYY-MM-DD HH:MM:SS" in local time. */
struct label clock_date(int64_t wall_ns);

/* A time as a trace shows it: "512.131000". */
struct label clock_seconds(int64_t time_ns);
