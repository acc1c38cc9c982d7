#!/usr/bin/env bats
# The watched threads on the page, in Chromium. The scenarios are in t/browser/cycles.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
	{ late_cycle 500 4 && late_cycle 3500 10; } >late
	{
		figures 815 servo cycles=3000 misses=3 median_ns=500000 p99_ns=700000 longest_ns=10000000
		say 'cycle times: tid=815 slot_ns=1000000000 histogram=2998:491520:524288,2:9437184:10485760 '`
			`'slots=1000:500000:4000000,0:0:0,1001:510000:700000,999:520000:10000000'
	} >sums
	blind 1100 1900 lost edge1 >spans
	poor-perf report html late sums spans >page.html
}

# figures TID NAME KEY=VALUE...: of the 4 s from 08:00 UTC, at which the clock read 100 s.
figures() {
	say "cycles: pid=800 tid=$1 comm=robot thread=$2 host=edge1 start_ns=100000000000 end_ns=104000000000 \
wall_ns=1772438400000000000 has_wait=1 period_ns=2000000 deadline_ns=2000000 ${*:3}"
}

# late_cycle START_MS MILLISECONDS
late_cycle() {
	local servo='pid=800 tid=815 comm=robot thread=servo' low='pid=7 tid=7 comm=low' middle='pid=8 tid=8 comm=middle'
	say 'woke up by watchdog' 'session: host=edge1 wall_ns=1772438400000000000 clock_ns=100000000000' \
		"stall: cpu=1 start_ns=$((100000 + $1))000000 end_ns=$((100000 + $1 + $2))000000 source=cycle tid=815" \
		"subject: $servo" 'cycle: period_ns=2000000 deadline_ns=2000000 usual_ns=500000 usual_asleep_ns=100000' \
		'breakdown: exact=1' "share: kind=task ns=${2}000000 relation=inversion $middle" \
		"link: kind=blocked ns=${2}000000 $servo wait=mutex" "link: kind=task ns=${2}000000 $low" \
		"link: kind=task ns=${2}000000 relation=inversion $middle" "verdict: cause=inversion $middle" 'done'
}

@test "a watched thread has its figures, two plots, and a count of the misses that have no dot" {
	run -0 browse cycles cards page.html
	assert_output --regexp '^2\|Cycles of servo 815\|servo \(tid 815\): 3,000 cycles of 2.00 ms; .* 3 missed'
	assert_output --partial '|Each column is 1.00 s of cycles. A click on a dot opens that cycle. 1 of its misses has no dot'
}

@test "a page of one session opens on the overview if it has a thread's figures" {
	late_cycle 500 4 | poor-perf report html - sums >one.html
	run -0 browse cycles cards one.html
	assert_output --partial '2|Cycles of servo 815|'
}

@test "the plot has each slot of time and the blind span, and the histogram each length" {
	run -0 browse cycles tips page.html 'servo 815' 0
	assert_output - <<-END
		1,000 cycles: mean 500 µs, longest 4.00 ms
		blind for 800 ms: lost
		1,001 cycles: mean 510 µs, longest 700 µs
		999 cycles: mean 520 µs, longest 10.0 ms
	END
	run -0 browse cycles tips page.html 'servo 815' 1
	assert_output $'2,998 cycles of 492 µs to 524 µs\n2 cycles of 9.44 ms to 10.5 ms'
}

@test "a click on a late cycle opens it beside a usual one, with the sentence of report why" {
	run -0 browse cycles open page.html 'servo 815'
	assert_output - <<-END
		It waited for low, which middle kept off the CPU.
		This cycle 10.0 ms|100
		A usual cycle 500 µs, 100 µs asleep|5
		Deadline 2.00 ms|20
	END
	run -0 poor-perf report why late
	assert_output --partial 'it waited for low, which middle kept off the CPU'
}

@test "late cycles without figures, or with damaged times, are plotted alone, and the page says so" {
	poor-perf report html late >late.html
	run -0 browse cycles cards late.html
	assert_output --regexp '^1\|Cycles of servo 815\|2 late cycles .*does not have the times of its other cycles'
	sed 's/slots=/&x/; s/histogram=/&-/' sums | poor-perf report html late - >damaged.html
	run -0 browse cycles cards damaged.html
	assert_output --regexp '^1\|Cycles of servo 815\|.*3,000 cycles.*does not have the times'
}

@test "later figures do not keep the times of earlier ones" {
	figures 815 servo cycles=9000 misses=3 | poor-perf report html sums - >later.html
	run -0 browse cycles cards later.html
	assert_output --regexp '^0\|Cycles of servo 815\|.*9,000 cycles'
}

@test "a filtered page's stall keeps its own path, without the stalls before it" {
	inversion_session | sed '/ stall: /i# 2026-03-02 08:15:40: stall: cpu=0 start_ns=5 end_ns=9' |
		poor-perf report html --cpu 1 >some.html
	run -0 browse page text some.html
	assert_output --partial 'held up by'
	refute_output --partial 'other stall'
}

@test "figures alone make a page, with most misses first and more threads on request" {
	for misses in 1 2 3 4 5 6; do figures "$misses" "$HOSTILE" cycles=9 misses="$misses"; done |
		poor-perf report html >many.html
	run -0 browse cycles cards many.html
	assert_equal "$(grep -o '(tid [0-9]' <<<"$output" | xargs)" '(tid 6 (tid 5 (tid 4 (tid 3'
	run -0 browse cycles cards many.html 'Show more of 2 other watched threads'
	assert_equal "${#lines[@]}" 6
}
