#include "sys/proc_stat.h"

/* The name may hold anything, spaces and parentheses too, so the fields follow the last ')'. */
bool proc_stat_split(struct text line, struct text fields[PROC_STAT_FIELDS])
{
	const char *open = line.length ? memchr(line.bytes, '(', line.length) : NULL;
	const char *close = open ? memrchr(line.bytes, ')', line.length) : NULL;

	if (!close || close < open)
		return false;
	fields[PROC_STAT_NAME] = text_between(open + 1, close);
	line = text_between(close + 1, line.bytes + line.length);
	for (int field = PROC_STAT_STATE; field < PROC_STAT_FIELDS; field++)
		fields[field] = text_word(&line);
	return fields[PROC_STAT_STATE].length;
}
