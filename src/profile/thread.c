#include "profile/thread.h"

static const struct field thread_fields[] = {
	{ FIELD("pid", FIELD_INT, struct thread, pid) },
	{ FIELD("tid", FIELD_INT, struct thread, tid) },
	{ FIELD("parent_pid", FIELD_INT, struct thread, parent_pid) },
	{ FIELD("parent_tid", FIELD_INT, struct thread, parent_tid) },
	{ FIELD("name", FIELD_CHARS, struct thread, name) },
	{ FIELD("start_ns", FIELD_INT64, struct thread, start_ns) },
	{ FIELD("end_ns", FIELD_INT64, struct thread, end_ns) },
	{ FIELD("exited", FIELD_INT, struct thread, exited) },
	{ FIELD("running_ns", FIELD_INT64, struct thread, running_ns) },
	{ FIELD("preempted_ns", FIELD_INT64, struct thread, preempted_ns) },
	{ FIELD("blocked_ns", FIELD_INT64, struct thread, blocked_ns) },
	{ FIELD("created_by", FIELD_STRING, struct thread, created_by) },
	{ FIELD("arguments", FIELD_STRING, struct thread, arguments) },
	{ 0 },
};

static const struct field exec_fields[] = {
	{ FIELD("pid", FIELD_INT, struct thread_exec, pid) },
	{ FIELD("tid", FIELD_INT, struct thread_exec, tid) },
	{ FIELD("time_ns", FIELD_INT64, struct thread_exec, time_ns) },
	{ FIELD("name", FIELD_CHARS, struct thread_exec, name) },
	{ 0 },
};

static const struct field totals_fields[] = {
	{ FIELD("wall_ns", FIELD_INT64, struct run_totals, wall_ns) },
	{ FIELD("running_ns", FIELD_INT64, struct run_totals, running_ns) },
	{ FIELD("preempted_ns", FIELD_INT64, struct run_totals, preempted_ns) },
	{ FIELD("blocked_ns", FIELD_INT64, struct run_totals, blocked_ns) },
	{ FIELD("threads", FIELD_INT64, struct run_totals, threads) },
	{ FIELD("processes", FIELD_INT64, struct run_totals, processes) },
	{ FIELD("exit_status", FIELD_INT, struct run_totals, exit_status) },
	{ FIELD("signal", FIELD_INT, struct run_totals, signal) },
	{ 0 },
};

static const struct field path_fields[] = {
	{ FIELD("thread", FIELD_CHARS, struct path_share, thread) },
	{ FIELD("state", FIELD_STRING, struct path_share, state) },
	{ FIELD("function", FIELD_STRING, struct path_share, function) },
	{ FIELD("ns", FIELD_INT64, struct path_share, ns) },
	{ 0 },
};

const struct message_form path_share_form = { "critical", path_fields };
const struct message_form thread_form = { "thread", thread_fields };
const struct message_form thread_exec_form = { "exec", exec_fields };
const struct message_form run_totals_form = { "totals", totals_fields };
