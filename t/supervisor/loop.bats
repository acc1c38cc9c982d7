#!/usr/bin/env bats
# The real-time loop's own rule, and the session loop that it keeps alive.

load ../helpers/watch

# session_loop FIELD: of the session loop's thread, as ps names it.
session_loop() {
	ps -L -o "comm=,$1=" -p "$WATCHDOG" | awk '$1 == "sessions" { print $2; exit }'
}

page_faults() {
	awk '{ print $10 + $12 }' "/proc/$WATCHDOG/task/$WATCHDOG/stat"
}

@test "through stalls and sessions the real-time loop only sleeps and wakes the session loop" {
	need_program strace
	watch --cold --threshold 50ms --duration 50ms
	start strace -o calls -p "$WATCHDOG" 2>attached
	tracer=$PID
	eventually grep -q attached attached
	for round in 1 2 3; do
		starve_again 300 -N "hog$round"
		eventually grep -q "verdict:.* comm=hog$round " profile.txt
	done
	kill "$tracer"
	eventually has_ended "$tracer"
	assert grep -q '^write(.*, 8)' calls
	run -1 grep -Ev '^(rt_sigtimedwait|restart_syscall|clock_nanosleep|clock_gettime|sched_setscheduler|write)\(' calls
	stop
}

@test "starting perf and the worker makes the real-time loop take no page fault" {
	! grep -q __asan_init "$BUILD/poor-perf" || skip "the sanitizer's own memory is not locked"
	watch --cold --threshold 50ms --duration 50ms
	starve 300
	eventually sessions_done 1
	before=$(page_faults)
	starve_again 300
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
	request
	assert_equal "$(page_faults)" "$before"
	stop
}

@test "the session loop outranks a hog on its only CPU for as long as it must" {
	# The window is shorter than the start of our other perfs, which then have that CPU.
	watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--cold --threshold 100ms --duration 20ms
	assert_equal "$(session_loop rtprio)" 3
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 8000 -P 3 >truth
	has_recorded() { pgrep -P "$WATCHDOG" -x poor-perf-work || sessions_done 1; }
	eventually has_recorded
	assert [ ! -s truth ]
	kill "$PID"
	eventually grep -q "verdict: cause=realtime pid=$PID .*hog_spin" profile.txt
	is_lowered() { (($(session_loop rtprio) == 3)); }
	eventually is_lowered
	stop
}

@test "a hog on the CPU that we keep to does not hold up a request" {
	watch_with taskset -c "$CPU" poor-perf --cpu 0 --output profile.txt --control control
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 5000 >truth
	is_hogged() { [[ $(ps -o cls= -p "$PID") == *FF ]]; }
	eventually is_hogged
	kill -USR1 "$WATCHDOG"
	eventually child_named 'record.* -C .* -F '
	assert [ ! -s truth ]
	kill "$PID"
	stop
}
