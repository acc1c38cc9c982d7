#!/usr/bin/env bats
# The drill with each recorder, and what needs a kernel with kprobes.

load vm/common

@test "check finds nothing in the way" {
	run -0 poor-perf check
	if is_realtime; then
		assert_output --partial 'the default recorder is --armed'
	else
		assert_output --partial 'not a PREEMPT_RT kernel'
	fi
}

@test "the drill passes with default settings" {
	run -0 poor-perf drill
	if is_realtime; then
		assert_output --partial 'armed recorder'
	else
		assert_output --partial 'cold recorder'
	fi
}

@test "a perf started at the stall names the function, or on PREEMPT_RT at least the process" {
	if is_realtime; then
		# RCU may stand still, and perf with it; the snapshot still names the process.
		run poor-perf drill --cold
		assert_output --partial 'real-time task: drill-hog'
	else
		run -0 poor-perf drill --cold
	fi
}

@test "the drill passes with an armed perf" {
	run -0 poor-perf drill --armed
}

@test "the drill passes with history" {
	run -0 poor-perf drill --history 1s
}

@test "a hog at priority 99 is caught from another CPU" {
	need_cpus
	watch --duration 1
	starve "$STALL_MS" -P 99
	named
}

@test "ask calls counts a kernel function, and leaves no probe" {
	run -0 --separate-stderr poor-perf ask calls do_mkdirat -- mkdir {1..37}
	assert_output --regexp '(^|[^0-9])37 .*mkdir'
	run -0 cat /sys/kernel/tracing/kprobe_events
	assert_output ""
}
