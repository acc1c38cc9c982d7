#!/usr/bin/env bats
# Misses of other people's real-time programs. The guests of make check-vm run these too.
# shellcheck disable=SC2016 # jq's variables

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

@test "each of rt-app's overruns is one miss, and as long as its own log says" {
	need_program rt-app
	cat >tasks.json <<-END
		{ "tasks": { "control": { "policy": "SCHED_FIFO", "priority": 60, "cpus": [$CPU], "loop": -1, "phases": {
			"light": { "loop": 14, "runtime": 200, "timer": { "ref": "tick", "period": 50000 } },
			"heavy": { "loop": 1, "runtime": 120000, "timer": { "ref": "tick", "period": 50000 } } } } },
		  "global": { "duration": 3, "calibration": 100, "logdir": ".", "log_basename": "rt", "log_size": 1 } }
	END
	run -3 poor-perf --control control --output profile.txt --fail -- rt-app tasks.json
	assert_line --regexp '^control \(tid .* cycles of 50.0 ms; '

	# Rows with negative slack, as "[END, LENGTH]". After the last two it never waits again.
	head -n -2 rt-control-0.log | awk '!/^#/ && $8 < 0 && $9 == 120000 { print "[" $6 "e3," ($10 - $8) "e3]" }' >late
	assert [ "$(wc -l <late)" -ge 2 ]
	run -0 jq -c --argjson found "$(why 'map({ start_ns, end_ns, length_ns, cause })')" '. as [$until, $length] |
		$found | map(select(.start_ns < $until - $length / 2 and .end_ns > $until - $length / 2)) |
		[length, (.[0].length_ns / $length - 1 | fabs) < 0.05, .[0].cause]' late
	assert_equal "$(sort -u <<<"$output")" '[1,true,"own"]'
}
