#!/usr/bin/env bats
# Misses of other people's real-time programs. The guests of make check-vm run these too.

if [[ ${POOR_PERF_GUEST:-} ]]; then
	load vm/common
	load helpers/misses
else
	load ../helpers/watch
	load ../helpers/misses
fi

@test "cyclictest's worst latency is explained, and agrees with its own figure" {
	need_program cyclictest
	watch_threads --thread cyclictest --threshold 20ms
	start cyclictest --quiet --default-system --affinity="$CPU" --priority 80 --duration 60 >figures
	eventually has_realtime_thread "$PID"
	starve 200 -P 90
	kill -INT "$PID"
	wait "$PID"
	eventually behind_hog cyclictest || fail "$(cat log)"
	stop
	worst_us=$(sed -nE 's/.*Max: *([0-9]+).*/\1/p' figures)
	assert_equal "$(behind_hog cyclictest | jq -r '"\(.cause) \(.culprit.function)"')" 'realtime hog_spin'
	assert_equal "$(why "map(select(.subject.priority == 80).length_ns) | max / 1000 / $worst_us | . > 0.95 and . < 1.05")" true
}

@test "jackd's xrun is explained" {
	need_program jackd
	watch_threads --thread jackd --threshold 20ms
	JACK_NO_AUDIO_RESERVATION=1 start taskset -c "$CPU" jackd --name "poor-perf-$BASHPID" --realtime \
		--realtime-priority 70 -d dummy --rate 48000 --period 256 >jack.log 2>&1
	eventually has_realtime_thread "$PID"
	starve 200 -P 90
	eventually grep -q XRun jack.log
	kill "$PID"
	wait "$PID"
	stop
	assert_equal "$(why "map(select(.subject.priority == 70 and .culprit.pid == $HOG_PID))[0] |
		\"\(.cause) \(.culprit.function)\"")" 'realtime hog_spin'
}

@test "pi_stress's high thread waits for the low one, and never for the one between" {
	need_program pi_stress
	(($(nproc) > 1)) || skip "one CPU"
	watch_threads --thread pi_stress --threshold 10us --max-sessions 0
	timeout 30 pi_stress --quiet --groups 1 --inversions 40
	stop
	waits='map(select(.chain[0].wait == "pi_mutex" and .subject.priority == 3))'
	assert_equal "$(why "$waits | length > 0")" true
	assert_equal "$(why "$waits | map(.chain[1].priority) | unique | tostring")" '[1]'
	assert_equal "$(why "$waits | map(select(.cause == \"inversion\")) | length")" 0
}
