#include "watch/detect/task_stat.h"

/* Numbered as in proc(5). */
enum { STATE = 3, PARENT, NICE = 19, THREADS, PROCESSOR = 39, RT_PRIORITY, POLICY, FIELDS };

static enum policy policy_of(int number)
{
	/* By the kernel's numbers. */
	static const enum policy policies[] = { POLICY_OTHER,	 POLICY_FIFO,	 POLICY_RR,
						POLICY_BATCH,	 POLICY_UNKNOWN, POLICY_IDLE,
						POLICY_DEADLINE, POLICY_EXT };

	return (size_t)number < COUNT_OF(policies) ? policies[number] : POLICY_UNKNOWN;
}

/* The name may hold anything, spaces and parentheses too, so the fields follow the last ')'. */
bool task_stat_parse(struct text line, struct task_stat *task)
{
	const char *open = line.length ? memchr(line.bytes, '(', line.length) : NULL;
	const char *close = open ? memrchr(line.bytes, ')', line.length) : NULL;
	struct text state;
	int fields[FIELDS];

	if (!close || close < open)
		return false;
	line = text_between(close + 1, line.bytes + line.length);
	state = text_word(&line);
	if (!state.length)
		return false;
	for (int field = STATE + 1; field < FIELDS; field++)
		if (!text_to_int(text_word(&line), &fields[field]))
			fields[field] = -1;
	*task = (struct task_stat){ .state = *state.bytes,
				    .parent = fields[PARENT],
				    .threads = fields[THREADS],
				    .cpu = fields[PROCESSOR],
				    .priority = fields[RT_PRIORITY],
				    .nice = fields[NICE],
				    .policy = policy_of(fields[POLICY]) };
	text_copy(text_between(open + 1, close), task->name, sizeof(task->name));
	return true;
}

/*
 * Lines are "ID:CONTROLLERS:PATH". With both versions mounted, any path says more than "/",
 * and the CPU controller's says most.
 */
void task_stat_parse_cgroup(struct text lines, char cgroup[CGROUP_BYTES])
{
	while (lines.length) {
		struct text path = text_cut(&lines, '\n'), controllers;

		text_cut(&path, ':');
		controllers = text_cut(&path, ':');
		if (path.length > 1 || !cgroup[0])
			text_copy(path, cgroup, CGROUP_BYTES);
		if (path.length > 1 && text_is(text_cut(&controllers, ','), "cpu"))
			return;
	}
}
