#!/usr/bin/env bats
# Faults while watching: nothing is lost, and watching goes on.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch

assert_still_watching() {
	starve 1000
	eventually grep -q "verdict:.* pid=$HOG_PID .*hog_spin" profile.txt || fail "$(cat log)"
	stop
}

quick() {
	watch --cold --threshold 100ms --duration 100ms "$@"
}

# Those of a noisy host too, whatever their cause.
each_stall_counted() {
	[[ $(awk '/^poor_perf_stalls_total/ && !/"self"/ { sum += $2 } END { print sum }' m.prom) == \
		$(grep -c 'is late; profiling' log) ]]
}

# Sets $HOGS to a pattern for their pids. After 950 ms in all, the kernel would let the heartbeat in.
starve_three_times() {
	HOGS=
	for _ in 1 2 3; do
		starve_again 250
		HOGS+=${HOGS:+|}$HOG_PID
	done
}

# verdicts_logged N PATTERN: on those hogs.
verdicts_logged() {
	[[ $(grep -Ec "starved for .* hog \(pid ($HOGS),.*$2" log) == "$1" ]]
}

@test "while the output cannot be written, each stall has its verdict, once, and its count" {
	watch --armed --threshold 100ms --duration 100ms --metrics m.prom
	rm profile.txt && mkdir profile.txt
	kill -USR1 "$WATCHDOG"
	logged 'Is a directory'
	starve_three_times
	eventually verdicts_logged 3 hog_spin || fail "$(cat log)"
	eventually each_stall_counted || fail "$(cat log m.prom)"
	rmdir profile.txt
	stop
	assert verdicts_logged 3 ''
	assert each_stall_counted
	assert_equal "$(grep -Ec "verdict:.* pid=($HOGS) .*hog_spin" profile.txt)" 3
}

@test "a blocked pipe holds sessions back, and stalls are still caught" {
	mkfifo pipe
	exec {reader}<>pipe
	watch_with poor-perf --cpu "$CPU" --control control --cold --threshold 100ms --duration 300ms \
		--frequency 9000 >pipe
	kill -USR1 "$WATCHDOG"
	logged 'output is blocked'
	starve 800
	logged 'is late; profiling'
	start cat pipe >profile.txt
	eventually sessions_done 2
	stop
	exec {reader}<&-
	assert_equal "$(blamed .culprit.function)" hog_spin
}

@test "a flood on the control FIFO is a few sessions, and a stall is still caught" {
	quick --max-sessions 3
	start yes >control
	logged 'ignoring requests'
	assert_still_watching
	assert_equal "$(grep -c 'woke up by control fifo' profile.txt)" 3
}

@test "with no descriptors left a stall is held, and written when there are some" {
	quick
	prlimit --pid "$WATCHDOG" --nofile=3:
	starve 300
	logged 'Too many open files'
	prlimit --pid "$WATCHDOG" --nofile=1024:
	eventually grep -q 'failed: .*Too many open files' profile.txt
	assert grep -q ": stall: cpu=$CPU" profile.txt
	# Without a snapshot nobody saw the hog leave, and one that followed at once would be the same stall.
	eventually grep -q ': stall.* ongoing=0' profile.txt
	assert_still_watching
}

@test "with no memory left a stall is still written, from the snapshot" {
	! grep -q __asan_init "$BUILD/poor-perf" || skip "the sanitizer's own allocator cannot run out"
	quick
	prlimit --pid "$WATCHDOG" --as=1:
	starve 300
	eventually grep -q "verdict: cause=realtime pid=$HOG_PID" profile.txt || fail "$(cat log)"
	prlimit --pid "$WATCHDOG" --as=unlimited:
	assert_still_watching
}
