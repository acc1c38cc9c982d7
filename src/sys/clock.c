#include "sys/clock.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "sys/memory.h"
#include "sys/text.h"

#define LONGEST_DAYS 3650
#define CENTURY_SECONDS (INT64_C(36525) * 24 * 3600)

static const struct unit {
	const char *name;
	int64_t ns;
} units[] = {
	{ "ns", 1 },	       { "us", MICROSECOND_NS }, { "ms", MILLISECOND_NS },
	{ "s", SECOND_NS },    { "min", MINUTE_NS },	 { "h", HOUR_NS },
	{ "d", 24 * HOUR_NS }, { "m", MINUTE_NS },	 { "", SECOND_NS },
};

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

int64_t clock_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_thread_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

int64_t clock_wall_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t clock_boot_wall_ns(void)
{
	return clock_wall_ns() - read_clock(CLOCK_BOOTTIME);
}

int64_t clock_ns_of(struct timespec time)
{
	return MAX(MIN((int64_t)time.tv_sec, CENTURY_SECONDS), -CENTURY_SECONDS) * SECOND_NS +
	       time.tv_nsec;
}

struct timespec clock_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / SECOND_NS),
				  .tv_nsec = (long)(ns % SECOND_NS) };
}

void clock_sleep_until(int64_t time_ns)
{
	const struct timespec until = clock_timespec(time_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

int clock_timeout_ms(int64_t deadline_ns)
{
	int64_t left_ns = deadline_ns - clock_now_ns();

	if (deadline_ns == NEVER_NS)
		return -1;
	if (left_ns <= 0)
		return 0;
	return left_ns / MILLISECOND_NS < INT_MAX ? (int)(left_ns / MILLISECOND_NS) + 1 : INT_MAX;
}

int clock_parse_duration(const char *string, int64_t *ns, struct error *error)
{
	size_t digits = strspn(string, "0123456789.");
	char *end;
	double number = strtod(string, &end);

	for (size_t i = 0; digits && end == string + digits && i < COUNT_OF(units); i++) {
		if (!text_is(text_trim(text_of(end)), units[i].name))
			continue;
		number *= (double)units[i].ns;
		if (number > (double)(HOUR_NS * 24 * LONGEST_DAYS))
			return error_usage(error, "'%s' is too long; the limit is %d days", string,
					   LONGEST_DAYS);
		*ns = (int64_t)(number + 0.5);
		return 0;
	}
	return error_usage(error, "'%s' is not a time; write it as 5, 250ms, 1.5s or 2m", string);
}

struct label clock_duration(int64_t ns)
{
	const struct unit *unit = units;
	struct label label;
	double size = ns < 0 ? -(double)ns : (double)ns;
	int decimals;

	while (unit->ns < HOUR_NS && size >= 999.5 * (double)unit->ns)
		unit++;
	size /= (double)unit->ns;
	decimals = unit->ns == 1 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
	snprintf(label.string, sizeof(label.string), "%.*f %s", decimals, ns < 0 ? -size : size,
		 ns ? unit->name : "s");
	return label;
}

struct label clock_date(int64_t wall_ns)
{
	time_t seconds = (time_t)(wall_ns / SECOND_NS);
	struct label label = { "" };
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(label.string, sizeof(label.string), DATE_FORMAT, &local);
	return label;
}

struct label clock_seconds(int64_t time_ns)
{
	struct label label;

	snprintf(label.string, sizeof(label.string), "%lld.%06d", (long long)(time_ns / SECOND_NS),
		 (int)(time_ns % SECOND_NS / MICROSECOND_NS));
	return label;
}
