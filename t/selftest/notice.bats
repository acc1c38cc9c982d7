#!/usr/bin/env bats
# A drill in which nothing starves: perf is a stand-in, and strace skips every change of priority.

load ../helpers/common

@test "a drill says what it will do as soon as the watchdog is ready, and before its loop begins" {
	need_program strace
	local calls=sched_setscheduler,sched_setattr,sched_setparam

	# LeakSanitizer cannot work in a traced process.
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 FAKE_PERF_SCRIPT=$FIXTURES/script/names.txt \
		run -1 strace -f -o trace -s 200 -e trace=write,$calls -e inject=$calls:retval=0 \
		poor-perf drill --cpu 0 --cold --threshold 300ms --duration 10ms \
		--perf "$TOP/t/helpers/fake-perf"
	assert_regex "$(grep -A1 'watching cpu' <<<"$output" | tail -n 1)" \
		'about to starve cpu 0 for up to .* SCHED_FIFO 50'
	run -0 grep -oE 'about to starve|SCHED_FIFO, \[50\]|sched_priority=50' trace
	assert_output --regexp $'^about to starve\n.*50'
}
