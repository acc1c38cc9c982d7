#!/usr/bin/env bats
# Faults of the whole machine: watching goes on after each, and none is taken for a stall.

load vm/common

CGROUP=/sys/fs/cgroup/confined

set_online() {
	echo "$1" >"/sys/devices/system/cpu/cpu$CPU/online"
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
	[[ ! -f log ]] || cat log
	common_teardown
	[[ ${POOR_PERF_GUEST:-} ]] || return 0
	((CPU == 0)) || set_online 1
	[[ ! -d $CGROUP ]] || eventually rmdir $CGROUP
}

survives_hot_plug() {
	need_cpus
	watch --duration 1 --cpu all "$@"
	set_online 0
	logged "cpu $CPU.*offline"
	idle
	run -1 sessions_done 1

	set_online 1
	logged "cpu $CPU is back"
	grep -q 'watching cpu.* cold recorder' log || logged 'the waiting perf is ready again'
	caught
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
	watch --duration 1 --cpu all
	set_online 0
	CPU=1 caught
}

@test "a CPU that is offline at the start is refused" {
	need_cpus
	set_online 0
	run ! poor-perf --cpu "$CPU"
	assert_output --partial offline
}

@test "a CPU outside our cpuset is refused at the start" {
	need_cpus
	confine 0
	run ! confined timeout 60 poor-perf --cpu "$CPU"
	assert_output --partial cpuset
}

@test "a CPU that leaves our cpuset is reported, and watched again when it returns" {
	need_cpus
	confine "0-$CPU"
	watch --duration 1
	echo "$WATCHDOG" >$CGROUP/cgroup.procs

	confine 0
	logged cpuset
	confine "0-$CPU"
	logged "cpu $CPU is back"
	! is_realtime || logged 'ready again'
	caught
}

@test "steps of the wall clock start no session, and do not hide a stall" {
	watch --duration 1
	date --set '+3 days'
	idle
	date --set '-4 days'
	idle
	run -1 sessions_done 1
	caught
}

@test "a step of the wall clock neither lengthens a session nor its cooldown" {
	watch --duration 3 --cooldown 1s
	kill -USR1 "$WATCHDOG"
	eventually pgrep -P "$WATCHDOG"
	date --set '-1 day'
	eventually sessions_done 1
	idle
	caught
}
