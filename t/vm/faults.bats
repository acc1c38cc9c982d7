#!/usr/bin/env bats
# Faults of the whole machine: watching goes on after each, and none is taken for a stall.

load common

CGROUP=/sys/fs/cgroup/confined

set_online() {
	echo "$1" >"/sys/devices/system/cpu/cpu$LAST_CPU/online"
}

confine() {
	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $CGROUP
	echo "$1" >$CGROUP/cpuset.cpus
}

confined() (
	echo 0 >$CGROUP/cgroup.procs
	exec "$@"
)

teardown() {
	cat log 2>/dev/null
	common_teardown
	[[ ${POOR_PERF_GUEST:-} ]] || return 0
	((LAST_CPU == 0)) || set_online 1
	[[ ! -d $CGROUP ]] || eventually rmdir $CGROUP
}

survives_hot_plug() {
	need_cpus
	watch --cpu all "$@"
	set_online 0
	eventually grep -q "cpu $LAST_CPU.*offline" log
	idle
	run -1 has_sessions 1

	set_online 1
	eventually grep -qE "cpu $LAST_CPU.*(back|again)" log
	idle
	caught "$LAST_CPU"
}

@test "a CPU that goes offline and comes back is watched again" {
	survives_hot_plug
}

@test "an armed perf survives a CPU going offline and coming back" {
	survives_hot_plug --armed
}

@test "history survives a CPU going offline and coming back" {
	survives_hot_plug --history 1s
}

@test "the other CPUs are watched while one is offline" {
	need_cpus
	watch --cpu all
	set_online 0
	caught 1
}

@test "a CPU that is offline at the start is refused" {
	need_cpus
	set_online 0
	run ! poor-perf --cpu "$LAST_CPU"
	assert_output --partial offline
}

@test "a CPU outside our cpuset is refused at the start" {
	need_cpus
	confine 0
	run ! confined timeout 60 poor-perf --cpu "$LAST_CPU"
	assert_output --partial cpuset
}

@test "a CPU that leaves our cpuset is reported, and watched again when it returns" {
	need_cpus
	confine "0-$LAST_CPU"
	watch --cpu "$LAST_CPU"
	echo "$PID" >$CGROUP/cgroup.procs

	confine 0
	eventually grep -q cpuset log
	confine "0-$LAST_CPU"
	eventually grep -qE "cpu $LAST_CPU.*(back|again)" log
	caught "$LAST_CPU"
}

@test "steps of the wall clock start no session, and do not hide a stall" {
	watch --cpu "$LAST_CPU"
	date --set '+3 days'
	idle
	date --set '-4 days'
	idle
	run -1 has_sessions 1
	caught "$LAST_CPU"
}

@test "a step of the wall clock neither lengthens a session nor its cooldown" {
	watch --cpu "$LAST_CPU" --duration 3 --cooldown 1s
	kill -USR1 "$PID"
	eventually pgrep -P "$PID"
	date --set '-1 day'
	eventually has_sessions 1
	idle
	caught "$LAST_CPU"
}
