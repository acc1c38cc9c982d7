#!/usr/bin/env bats
# The real-time heartbeat.

load ../helpers/watch
load ../helpers/misses

@test "the heartbeat is real-time, pinned and locked, in a process of its own" {
	watch --priority 77 --period 500us --threshold 100ms --metrics m.prom
	beats=$(pgrep -P "$WATCHDOG" -x poor-perf-beat)
	assert_equal "$(ps -Lo comm=,cls=,rtprio=,psr= -p "$beats" | awk '/^heartbeat/ { $1 = $1; print }')" \
		"heartbeat/$CPU FF 77 $CPU"
	refute grep -q heartbeat /proc/"$WATCHDOG"/task/*/comm

	# A sanitizer makes mlockall() do nothing.
	grep -q __asan_init "$BUILD/poor-perf" || assert grep -Eq '^VmLck:\s+[1-9]' "/proc/$beats/status"
	starve 30 -P 90
	kill -USR2 "$WATCHDOG"
	logged 'min [0-9.]+ us, mean [0-9.]+ us, max [0-9]{5,}\.[0-9] us'
	stop
	assert_equal "$(grep -c ' min .* mean .* max ' log)" 2
	assert grep -Eq 'up to +[0-9]+ us +[0-9]+ #' log
	assert_equal "$(jq -n "$(metric "heartbeat_lateness_min_seconds{cpu=\"$CPU\"}") <
		$(metric "heartbeat_lateness_mean_seconds{cpu=\"$CPU\"}") and
		$(metric "heartbeat_lateness_max_seconds{cpu=\"$CPU\"}") > 0.029")" true
	assert has_ended "$beats"
}

@test "a burst above its priority is explained without a sample, and one below is not seen" {
	watch --priority 85 --period 200us --threshold 1ms --frequency 1
	starve 100 -P 84
	miss burst-alone -u 3000
	stop
	assert_miss "burst_work true" ".breakdown[] | select(.tid == $ROOT) | \"\(.function) \(.ns > 2e6)\""
	assert_miss 'priority null' '"\(.source) \(.subject)"'
	assert_equal "$(why 'map(select(.length_ns > 90e6)) | length')" 0
}

@test "past the budget every late beat is counted, and the longest is still explained" {
	watch --priority 85 --period 200us --threshold 10us --max-sessions 1 --metrics m.prom
	logged 'wrote a session'
	starve 400 -P 90
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt || fail "$(cat log)"
	stop
	assert_equal "$(why "max_by(.length_ns) | \"\(.culprit.pid) \(.culprit.function) \(.session)\"")" \
		"$HOG_PID hog_spin null"
	assert [ "$(why 'max_by(.length_ns).culprit.samples')" -gt 100 ]
	assert grep -q 'counted and not explained: beyond --max-sessions' log

	# The buckets end at 10 us, so they tell how many beats were later.
	beats=$(metric "heartbeat_lateness_seconds_count{cpu=\"$CPU\"}")
	punctual=$(metric "heartbeat_lateness_seconds_bucket{cpu=\"$CPU\",le=\"1e-05\"}")
	assert_equal "$(metric 'misses_total{source="priority"}')" $((beats - punctual))
}

@test "--period sets a normal heartbeat's too" {
	watch --threshold 500ms --period 2ms --metrics m.prom
	has_beaten() { kill -USR2 "$WATCHDOG" && (($(metric "heartbeat_lateness_seconds_count{cpu=\"$CPU\"}") > 200)); }
	PATIENCE=10 POLL_SECONDS=0.2 eventually has_beaten
	stop
}
