#!/usr/bin/env bats
# report trace, read back by the trace engine of Chrome's DevTools.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common
load ../helpers/visual

setup() {
	common_setup
	need_view trace
	need_trace_engine
}

@test "each slice is a complete event, each wake-up a flow, and the stall a mark" {
	inversion_session | poor-perf report trace >trace.json
	run -0 read_trace trace.json
	assert_line 'group|session 1, 2026-03-02 08:15:40 on edge1'
	assert_equal "$(grep '^slice|cpu 1|' <<<"$output" | cut -d'|' -f3,4 | xargs -d'\n')" \
		'servo|2000.000 mapper|4000.000 irq 34 (eth0)|2.000 mapper|3998.000 logger|2000.000 servo|2000.000'
	assert_equal "$(grep -c '^slice|' <<<"$output")" "$(inversion_session | grep -c ' span: ')"
	assert_line 'slice|cpu 0|idle|14000.000'
	assert_line 'slice|servo (tid 81)|blocked|9500.000'
	assert_line 'slice|path of stall 1|logger|2000.000'
	assert_equal "$(grep ^flow <<<"$output")" $'flow|cpu 1|servo (tid 81)\nflow|logger (tid 82)|servo (tid 81)'
	assert_equal "$(grep -c '^mark|stall: servo .* 10.0 ms late on cpu 1|inversion$' <<<"$output")" 1
}

@test "slices of any length in nanoseconds all nest, however long the machine was up" {
	for start_s in 1 31536000; do
		{
			say 'woke up by watchdog' "stall: cpu=0 start_ns=${start_s}000000000" 'timeline: lane=cpu cpu=0'
			awk -v s=$start_s 'BEGIN { srand(1); for (i = 0; i < 3000; i++) {
				ns = 20 + int(rand() * 90000)
				printf "# 2026-03-02 08:15:40: span: start_ns=%d%09d ns=%d kind=task tid=1\n", s, at, ns
				at += ns } }'
		} | poor-perf report trace >trace.json
		assert_equal "$(read_trace trace.json | grep -c ^slice)" 3000
	done
}

@test "a run has its threads' states, its critical path, and a flow for each handover" {
	joined_run | poor-perf report trace >trace.json
	run -0 read_trace trace.json
	assert_equal "$(grep '^slice|root' <<<"$output" | cut -d'|' -f3,4 | xargs)" \
		'running|200000.000 blocked|500000.000 running|300000.000'
	assert_line 'slice|critical path|worker|600000.000'
	assert_line 'flow|root (tid 10)|worker (tid 11)'
	assert_line 'flow|worker (tid 11)|root (tid 10)'

	joined_run | poor-perf report trace --tid 10 --state blocked >trace.json
	assert_equal "$(read_trace trace.json | grep '^slice.*tid')" 'slice|root (tid 10)|blocked|500000.000'
}

@test "a run of the first release has its threads too" {
	poor-perf report trace "$TOP/t/promises/a99fa2c/profiles/run" >trace.json
	run -0 read_trace trace.json
	assert_line --regexp '^slice\|locker \(tid 10335\)\|blocked\|'
}

@test "filters choose stalls, and a stall without a trace has only its mark" {
	{ inversion_session && stall_session; } >profile
	run -0 --separate-stderr poor-perf report trace --comm hog -o trace.json profile
	assert_regex "$stderr" 'only their marks \(1\); record with --history'
	run -0 read_trace trace.json
	assert_output --regexp $'^group\\|session 2[^\n]*\nmark\\|stall: cpu 1 starved for 400 ms\\|realtime$'
}

@test "input with neither stall nor run is an error that says what to use" {
	run -1 poor-perf report trace -o trace.json <<<'app;main 1'
	assert_output --partial 'there is no stall and no run; for samples alone, use report speedscope'
	assert [ ! -e trace.json ]
	run -1 poor-perf report trace --session 9 <(inversion_session)
	assert_output --partial 'that passes the filters'
}

@test "hostile names stay text, and spans that overlap or overflow are cut to fit" {
	hostile_session | poor-perf report trace >trace.json
	refute_raw_bytes trace.json
	run -0 read_trace trace.json
	assert_output --partial "slice|cpu 1|irq ${HOSTILE:0:31}|"

	say 'woke up by watchdog' 'stall: cpu=0 start_ns=1000' 'span: start_ns=0 ns=9 kind=task' \
		'timeline: lane=cpu cpu=0' 'span: start_ns=1000 ns=2000 kind=task name=a' \
		'span: start_ns=2000 ns=3000 kind=task name=b' 'span: start_ns=0 ns=500 kind=task name=c' \
		'span: start_ns=9223372036854775807 ns=9 kind=task' 'span: ns=7' |
		poor-perf report trace >trace.json
	assert_equal "$(read_trace trace.json | grep ^slice)" $'slice|cpu 0|a|2.000\nslice|cpu 0|b|2.000'
}
