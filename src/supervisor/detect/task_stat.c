#include "supervisor/detect/task_stat.h"

#include "sys/proc_stat.h"

static enum policy policy_of(int number)
{
	/* By the kernel's numbers. */
	static const enum policy policies[] = { POLICY_OTHER,	 POLICY_FIFO,	 POLICY_RR,
						POLICY_BATCH,	 POLICY_UNKNOWN, POLICY_IDLE,
						POLICY_DEADLINE, POLICY_EXT };

	return (size_t)number < COUNT_OF(policies) ? policies[number] : POLICY_UNKNOWN;
}

static int number_of(struct text field)
{
	int number;

	return text_to_int(field, &number) ? number : -1;
}

bool task_stat_parse(struct text line, struct task_stat *task)
{
	struct text fields[PROC_STAT_FIELDS];

	if (!proc_stat_split(line, fields))
		return false;
	*task = (struct task_stat){ .state = *fields[PROC_STAT_STATE].bytes,
				    .parent = number_of(fields[PROC_STAT_PARENT]),
				    .cpu = number_of(fields[PROC_STAT_PROCESSOR]),
				    .priority = number_of(fields[PROC_STAT_RT_PRIORITY]),
				    .nice = number_of(fields[PROC_STAT_NICE]),
				    .policy = policy_of(number_of(fields[PROC_STAT_POLICY])) };
	text_copy(fields[PROC_STAT_NAME], task->name, sizeof(task->name));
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
