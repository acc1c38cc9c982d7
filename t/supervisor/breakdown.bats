#!/usr/bin/env bats
# The trace, the real perf and the attribution meet. The rules are tested in t/trace and
# t/replay.

load ../helpers/watch

# soon: a time at which hogs that are started now can all begin.
soon() {
	echo $(($("$HELPERS/hog" -c 0 -t 1 -p other | cut -d' ' -f3) + 300000000))
}

@test "two real-time tasks each get their time, in the report, the log, --exec and the metrics" {
	printf '#!/bin/sh\ncat >>documents\n' >hook
	chmod +x hook
	watch --history 1s --threshold 40ms --duration 0 --exec ./hook --metrics m.prom
	begin_ns=$(soon)
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 80 -P 60 -N first -s "$begin_ns" >first.txt
	starve 160 -N second -s "$begin_ns"
	judged
	stop
	read -r _ first_start first_end _ <first.txt
	assert_equal "$(during_hog '"\(.cause) \(.culprit.comm) \(.culprit.function)"')" 'realtime second hog_spin'
	assert_equal "$(during_hog '(.breakdown | map(.ns) | add) == .length_ns')" true
	assert_equal "$(during_hog ".start_ns <= $first_start and .end_ns >= $HOG_END")" true
	assert_equal "$(during_hog ".breakdown[] | select(.comm == \"first\") |
		.priority == 60 and .ns > 40e6 and .ns < $first_end - $first_start + 10e6")" true
	assert_equal "$(during_hog '.victims | map(select(.comm == "first" or .comm == "second")) | length')" 0
	assert grep -Eq 'real-time task: second .*; [0-9.]+ ms second, [0-9.]+ ms first' log
	assert grep -q '"breakdown":\[{"kind":"task"' documents
	assert grep -Eq "^poor_perf_stall_seconds_total\{cpu=\"$CPU\",kind=\"task\"\} 0\.[1-9]" m.prom
	assert grep -Eq ': span: .*kind=task .*name=first' profile.txt
}

@test "forks, softirqs and timers reach the verdict from the trace" {
	watch --history 1s --threshold 10ms --duration 0
	starve 100 -w children -N parent
	judged
	assert_equal "$(during_hog '"\(.cause) \(.culprit.pid) \(.culprit.child)"')" "realtime $HOG_PID child"
	starve_again 200 -w softirq
	judged
	assert_equal "$(during_hog '"\(.cause) \(.culprit.name) \(.culprit.pid)"')" "interrupts softirq NET_RX $HOG_PID"
	starve_again 200 -p other -w timers
	has_storm() { [[ $(during_hog '"\(.cause) \(.culprit.function)"') == 'interrupts timerfd_tmrproc' ]]; }
	eventually has_storm || fail "$(cat log)"
	stop
}

@test "an expected load is never blamed, and an intruder beside it is" {
	watch --expect 'lo?d' --threshold 50ms --duration 0 --max-sessions 20
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 6000 -w duty -d 100000,130000 -N load
	starve 200 -P 70 -N intruder -s $(($(soon) + 700000000))
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt || fail "$(cat log)"
	stop
	assert_equal "$(blamed '"\(.cause) \(.culprit.function)"')" 'realtime hog_spin'
	assert_equal "$(why 'map(select(.culprit.comm == "load")) | length')" 0
}

@test "with --trace the armed recorder accounts from the trigger on, and says what it missed" {
	watch --armed --trace --threshold 50ms --duration 600ms
	starve 400 -s "$(soon)"
	judged
	stop
	assert_equal "$(during_hog '"\(.cause) \(.exact) \(.breakdown[0].pid)"')" "realtime false $HOG_PID"
	assert_equal "$(during_hog '.breakdown[] | select(.name == "not traced") | .ns >= 50e6')" true
}

@test "a short stall keeps its samples through a recording that outlasts the history" {
	watch --history 1ms --threshold 20ms --duration 5 --count 1
	starve 300
	finish
	assert_equal "$(blamed '.culprit | "\(.function) \(.samples > 200)"')" 'hog_spin true'
}

@test "while a CPU switches too often its stalls are still named, and its detail comes back" {
	watch --history 1s --threshold 100ms --duration 0 --metrics m.prom
	start taskset -c "$CPU" perf bench sched pipe --threaded --loop 100000000
	logged "cpu $CPU has up to [0-9]+ .* events a second"
	eventually child_named "CPU > $CPU"
	starve 400
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt || fail "$(cat log)"
	assert_equal "$(blamed '"\(.cause) \(.culprit.function)"')" 'realtime hog_spin'
	assert grep -qx 'poor_perf_trace_shed 1' m.prom
	kill "$PID"
	logged 'tracing in full again'
	stop
}

@test "where tracepoints are refused that is said once, and samples judge" {
	fake_perf <<<'[[ $* == *sched:sched_switch* ]] && { echo "no such tracepoint" >&2; exit 129; }'
	watch --perf ./perf --history 1s --threshold 100ms --duration 0
	starve 400
	judged
	stop
	assert_equal "$(grep -c 'judged from samples alone.*no such tracepoint' log)" 1
	assert_equal "$(during_hog '"\(.cause) \(.culprit.function) \(.breakdown)"')" 'realtime hog_spin []'
	run -1 poor-perf --perf ./perf --expect load --control control
	assert_output --partial '--expect needs the trace'
}
