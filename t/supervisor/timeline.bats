#!/usr/bin/env bats
# The timelines of real stalls, as DevTools and Chromium read them.

load ../helpers/watch
load ../helpers/misses
load ../helpers/visual

# sum_us PATTERN: of the slices in $output that match.
sum_us() {
	grep -E "^slice\|$1\|" <<<"$output" | awk -F'|' '{ sum += $4 } END { printf "%d\n", sum }'
}

@test "a real inversion has its three threads, the wake-up, and the time of its breakdown" {
	need_trace_engine
	need_browser
	watch --cpu all --history 1s --duration 0 -g
	miss inversion -u 20000 -f control
	eventually sessions_done 1
	stop
	assert_root inversion rebuild_grid
	poor-perf report trace --tid "$TID" profile.txt >trace.json
	run -0 read_trace trace.json
	assert_equal "$(grep -c '^slice|' <<<"$output")" "$(jq '[.traceEvents[] | select(.ph == "X")] | length' trace.json)"
	assert_line --regexp "^flow\|logger \(tid [0-9]+\)\|servo \(tid $TID\)$"
	assert_line --regexp '^mark\|stall: servo .*\|inversion$'
	assert_line --regexp '^slice\|cpu 0\|'
	assert_equal "$(sum_us 'path of stall 1\|mapper')" "$(of_miss '.breakdown[0].ns / 1000 | floor')"
	assert [ "$(sum_us 'logger \(tid [0-9]+\)\|waiting')" -ge 20000 ]

	poor-perf report html --tid "$TID" profile.txt >page.html
	run -0 browse timeline lanes page.html 5
	assert_line --regexp "^servo $TID: blocked"
	assert_line --regexp "^logger [0-9]+: waiting for cpu $CPU$"
	assert_line --regexp "^mapper $ROOT: running on cpu $CPU$"
}

@test "a starved CPU has the hog, the waiting heartbeat, and the other watched CPU" {
	need_trace_engine
	watch --cpu all --history 1s --threshold 50ms --duration 0
	starve 300
	judged
	stop
	poor-perf report trace --pid "$HOG_PID" profile.txt >trace.json
	run -0 read_trace trace.json
	assert_line --regexp '^slice\|cpu 0\|'
	assert_line --regexp "^slice\|cpu $CPU\|irq "
	assert_line --regexp "^flow\|cpu $CPU\|heartbeat/$CPU "
	assert [ "$(sum_us "heartbeat/$CPU \(tid [0-9]+\)\|waiting")" -ge 50000 ]
	assert [ "$(sum_us "cpu $CPU\|hog")" -ge "$(during_hog '.breakdown[0].ns / 1000 | floor')" ]

	# It has exited, which is no sleep.
	assert_equal "$(grep '^slice|hog ' <<<"$output" | tail -n 1 | cut -d'|' -f3)" running
}
