#!/usr/bin/env bats
# Late cycles of a loop that says nothing, against its own clock. t/trace/cycles_test.c has the rules.

load ../helpers/watch
load ../helpers/misses

# loop OPTION...: a period of 20 ms, so that the host's own delays are seldom a miss.
loop() {
	"$HELPERS/loops" -c "$CPU" -w absolute -p 20000 "$@" >truth
	read_staged
}

read_staged() {
	read -r TID FROM TO _ < <(grep ' 1$' truth)
}

of_loop() {
	poor-perf report cycles --json --tid "$TID" profile.txt | jq -r ".threads[0] | $1"
}

@test "a real-time loop needs no option, and its figures are in the log, the profile and the metrics" {
	watch_threads --thread loop --metrics m.prom
	loop -n 60 -e 30 -t pipe -u 70000
	logged "loop .tid $TID, SCHED_FIFO 50. has a period of 20.0 ms; a cycle over 20.0 ms is a miss"
	eventually of_miss .
	kill -USR2 "$WATCHDOG"
	logged "loop .tid $TID, .*: [0-9]+ cycles of 20.0 ms; median"
	stop
	assert_miss 'cycle blocked rotate_file log_line' '"\(.source) \(.cause) \(.culprit.function) \(.chain[0].function)"'
	assert_miss true ".start_ns == $FROM and .end_ns >= $TO and .cycle.usual_ns < 5e6"
	assert_miss '20000000 20000000' '.cycle | "\(.period_ns) \(.deadline_ns)"'
	assert_equal "$(of_loop '"\(.cycles) \(.period_ns) \(.pushed_back >= 2)"')" '59 20000000 true'
	assert_equal "$(of_loop .misses)" "$(why 'length')"
	assert_equal "$(metric "cycle_seconds_count{thread=\"loop\",tid=\"$TID\"}")" 59
	assert_equal "$(metric 'misses_total{source="cycle"}')" "$(of_loop .misses)"
	assert_nothing_left
}

@test "one miss is one incident, although a delay, a cycle and a late line tell of it" {
	watch_threads --thread loop --threshold 5ms
	start "$HELPERS/loops" -c "$CPU" -w absolute -p 20000 -n 100 >truth
	logged 'has a period'
	starve 100 -P 90
	echo "late tid=$PID from=$HOG_START to=$HOG_END" >control
	wait "$PID"
	stop
	assert_equal "$(why "map(select(.start_ns < $HOG_END and .end_ns > $HOG_START) | .source) | tostring")" '["late"]'
	TID=$PID
	assert_equal "$(of_loop '.misses > 0')" true
}

@test "a cycle that does not end is reported while it goes on, and a new scanner goes on counting" {
	watch_threads --thread loop
	start "$HELPERS/loops" -c "$CPU" -w relative -p 20000 -n 120 >truth
	logged 'has a period'
	pkill -KILL -P "$WATCHDOG" -x poor-perf-scan
	has_learnt_twice() { (($(grep -c 'has a period' log) == 2)); }
	eventually has_learnt_twice
	kill -STOP "$PID"
	logged 'has been in one cycle for .*, and still is'
	eventually grep -q "stall: .* ongoing=1 .*source=cycle tid=$PID" profile.txt
	kill -CONT "$PID"
	wait "$PID"
	stop
	assert_equal "$(why 'max_by(.length_ns) | "\(.ongoing) \(.length_ns > 3e9) \(.cause) \(.culprit.wait)"')" 'false true blocked stopped'
	assert_equal "$(poor-perf report cycles --json profile.txt | jq '.threads | length == 1 and .[0].cycles > 110')" true
}

@test "a server that never sleeps has no long cycle but the one that it had" {
	run -3 poor-perf --control control --output profile.txt --deadline 200ms --fail -- \
		"$HELPERS/loops" -c "$CPU" -w server -k 500 -n 3000 -t work -e 1500 -u 300000
	assert_line --regexp '^loop \(tid .*: 2,99[0-9] cycles; .* 1 missed the deadline of 200 ms$'
	assert_line --regexp '^ +1 .* own: its own work in replan$'
}

@test "a command's real-time threads are watched, also in a container, and not their namesakes" {
	start "$HELPERS/loops" -c "$CPU" -w absolute -p 20000 -n 400 -t work -e 20 -u 25000 -P 40 >/dev/null
	run -3 poor-perf --control control --fail --warm-up 700ms -- unshare --pid --fork \
		"$HELPERS/loops" -c "$CPU" -w futex -p 20000 -n 95 -e 25 -t sleep -u 60000
	assert_equal "$(grep -oP '^\w+(?= \(tid)' <<<"$output" | sort | xargs)" 'driver loop'
	assert_line --regexp '^ +2 .* blocked: in a sleep in settle$'
	assert_line --regexp '^watched for .*, all of it seen$'
	assert_nothing_left
}

@test "--pid watches a running process until it ends, and a healthy deadline task has no miss" {
	start "$HELPERS/loops" -c "$CPU" -w yield -p 100000 -k 1000 -n 40 >truth
	run poor-perf --control control --output profile.txt --pid "$PID" --threshold 80ms --fail
	assert_line --regexp "^loop \(tid $PID, SCHED_DEADLINE\): [0-9]+ cycles of 100 ms; "
	assert_equal "$(why length)" "$(awk '$1 != "cycles" && $3 - $2 > 8e7' truth | wc -l)"
}

@test "a worker whose queue is never empty has no miss, and the gate does not pass for that time" {
	run -4 poor-perf --control control --deadline 200ms --fail -- \
		"$HELPERS/loops" -c "$CPU" -w queue -k 1000 -n 1200
	assert_line --regexp '^loop \(tid .* 0 missed the deadline of 200 ms'
	assert_line --regexp ' queue +a thread.s queue was never empty'
}

@test "what a thread does after its loop is no miss, however long, and a deadlock there is one" {
	after() {
		run "-$1" poor-perf --control control --output "$2.txt" --threshold 200ms --fail -- \
			"$HELPERS/loops" -c "$CPU" -w absolute -p 20000 -n 15 -a "$2" -u "${@:3}"
	}
	after 0 sleep 3900000
	assert_line --regexp ' 0 missed.*; after the last it did not come back to its wait for 3.9'
	assert grep -q 'stall ended: .* withdrawn=1' sleep.txt
	run -0 poor-perf report why sleep.txt
	assert_output 'no stall was recorded'
	after 0 step-down 1500000 -T
	assert_line --regexp ' 0 missed.*; after the last it did not come back to its wait for 1.5'
	after 142 pause 2000000
	refute_line --partial 'blocked'
	after 142 deadlock 2000000
	assert_line --regexp ' 1 missed.*; after the last it did not come back to its wait for '
	assert_line --regexp '^ +1 .* blocked: on a mutex in deadlock$'
}
