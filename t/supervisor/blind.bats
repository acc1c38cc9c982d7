#!/usr/bin/env bats
# Under each fault, a miss is reported, or lies in a blind span of the profile.

load ../helpers/watch
load ../helpers/misses
load ../helpers/blind

# Ten, from now on, into truth.
begin_misses() {
	start taskset -c "$CPU" "$HELPERS/servo" -c "$CPU" -s burst -u 20000 -n 10 -g "${1:-100}" >truth
	SERVO=$PID
}

# assert_accounted_for REASON
assert_accounted_for() {
	read -r _ _ lost < <(accounted_for <truth)
	assert_equal "$(wc -l <truth) $lost" '10 0'
	assert_equal "$(poor-perf report why --json profile.txt | jq -r '[.blind[].reason] | unique | join(" ")')" "$1"
	assert_equal "$(poor-perf report sessions --json profile.txt | jq '.blind_ns / 1e6 | round')" \
		"$(metric "blind_seconds_total{reason=\"$1\"}" | jq '. * 1e3 | round')"
}

@test "a scanner that is stuck is replaced, and the next finds what it left unread" {
	watch_threads --thread servo --threshold 5ms --metrics m.prom
	kill -STOP "$(scanner)"
	begin_misses
	wait "$SERVO"
	logged 'poor-perf-scan hung and was killed; starting another'
	logged 'wrote a session'
	stop
	assert_accounted_for reader
	assert_equal "$(accounted_for <truth)" '10 0 0'
}

@test "a scanner that is still stuck at the stop leaves a blind span, and no bare 'no stall'" {
	watch_threads --thread servo --threshold 5ms --metrics m.prom
	kill -STOP "$(scanner)"
	begin_misses 10
	wait "$SERVO"
	stop
	assert_accounted_for reader
	run -0 poor-perf report why --summary profile.txt
	assert_output --partial 'was blind for'
}

@test "a tracing perf that dies leaves a blind span until the next has started" {
	watch_threads --thread servo --threshold 5ms --metrics m.prom
	begin_misses 200
	kill -KILL "$(tracer)"
	logged 'the waiting perf is ready again'
	wait "$SERVO"
	mv truth during
	miss burst -u 20000
	stop
	assert_root realtime burst_work
	mv during truth
	assert_accounted_for perf
}

@test "misses beyond the budget are a blind span" {
	watch_threads --thread servo --threshold 5ms --metrics m.prom --max-sessions 1
	miss burst -u 200000
	logged 'wrote a session'
	begin_misses 10
	wait "$SERVO"
	stop
	assert_accounted_for budget
}

@test "a heartbeat that saw no stall writes only when it watched, also when its perfs were restarted" {
	watch --history 1s
	kill -KILL "$(tracer)"
	logged 'the waiting perf is ready again'
	stop
	assert_equal "$(grep -Evc 'watchdog mode started|: watched: ' profile.txt)" 0
}
