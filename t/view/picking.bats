#!/usr/bin/env bats
# What is drawn is what is picked. The scenarios are in t/browser/picking.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
}

# with_lane HEADING: inversion_session, with the spans on standard input in place of that lane's.
with_lane() {
	SPANS=$(cat) awk -v heading="$1" '
		!/ span: / { replaced = 0 }
		!replaced
		index($0, "timeline: " heading) { replaced = 1; print ENVIRON["SPANS"] }' <(inversion_session)
}

# For 8 ms mapper has cpu 1, less an interrupt and a softirq in each millisecond.
ticking_page() {
	local us
	{
		for ((us = 0; us < 8000; us += 1000)); do
			span $((us ? us + 106 : 0)) $((us + 1100 < 8000 ? us + 1100 : 8000)) task tid=83 name=mapper
			((us < 7000)) || break
			span $((us + 1100)) $((us + 1102)) irq tid=83 name=local_timer
			span $((us + 1102)) $((us + 1106)) softirq tid=83 name=TIMER
		done
		span 8000 10000 task tid=82 name=logger
	} | with_lane 'lane=cpu cpu=1' | poor-perf report html
}

# periodic_page US: for ten seconds, a thread runs that long in each 10 ms.
periodic_page() {
	{
		say 'run profiling'
		echo "$STACK_HEADING;state"
		awk -v ns="${1}000" 'BEGIN {
			row = "%.0f;0;10;app;/app;0x1;%s;10;app;wall-clock;%d;%s@/app+0x1;%s\n"
			for (at = 1e9; at < 11e9; at += 1e7) {
				printf row, at, "tick", ns, "tick", "running"
				printf row, at + ns, "nap", 1e7 - ns, "nap", "blocked"
			}
		}'
		life 10 '' app 0 10000
		say 'done'
	} | poor-perf report html
}

# The stall of 400 ms, and then one of 100 us and one of 50 ms.
three_stalls_page() {
	stall_session | sed '/ stall: /{p
		s/start_ns.*/start_ns=1000850000000 end_ns=1000850100000/p
		s/start_ns.*/start_ns=1000900000000 end_ns=1000950000000/
	}' | poor-perf report html
}

@test "a click selects the culprit's whole bar, across interrupts that are too short to draw" {
	ticking_page >page.html
	run -0 browse picking click page.html 'cpu 1' 0.4
	assert_output - <<-EOF
		mapper; 8.00 ms, mapper 83 on cpu 1; with 42.0 µs of interruptions too short to draw
		cpu 1,8.00 ms from 0.00 ms: 8 rebuild_grid
	EOF
	run -0 browse picking names page.html 'cpu 1'
	assert_output mapper,logger
}

@test "N goes from bar to bar, and with Shift from slice to slice" {
	ticking_page >page.html
	run -0 browse picking keys page.html 'cpu 1' n n p Shift+N Shift+N
	assert_line --index 0 --regexp '^cpu 1,8.00 ms from .*: 8 rebuild_grid$'
	assert_line --index 1 --regexp '^cpu 1,2.00 ms from .*: 2 flush_queue$'
	assert_line --index 2 "${lines[0]}"
	assert_line --index 3 --partial 'cpu 1,1.10 ms from'
	assert_line --index 4 --partial 'cpu 1,2.00 µs from'
}

@test "a click on a bar drops the filters that would hide its samples" {
	inversion_session | poor-perf report html >page.html
	run -0 browse picking click page.html 'cpu 1' 0.8 mapper
	assert_line --index 1 --regexp '^cpu 1,2.00 ms from .*: 2 flush_queue$'
}

@test "a bar is named for what has most of its time" {
	periodic_page 100 >page.html
	run -0 browse picking names page.html 'app 10'
	assert_output blocked
	run -0 browse picking click page.html 'app 10' 0.5
	assert_line --index 0 --regexp '^blocked; 10.0 s, app 10; with 99.9 ms of interruptions'
}

@test "a stretch in which nothing prevails has no name, and a click selects all of it" {
	periodic_page 5000 >page.html
	run -0 browse picking names page.html 'app 10'
	assert_output ''
	run -0 browse picking click page.html 'app 10' 0.5
	assert_line --index 0 --regexp '^app [0-9]+%; blocked [0-9]+%; 2,000 short slices; 10.0 s'
	assert_line --index 1 --regexp ': 5.00 s (nap|tick),5.00 s (nap|tick)$'
}

@test "a double click zooms to the dragged range that it is in, and elsewhere to the bar" {
	only_in_chromium "Playwright gives Firefox two single clicks for a double one"
	inversion_session | poor-perf report html >page.html
	run -0 browse picking twice page.html
	assert_line --index 0 --regexp '^(4\.5|5|5\.0) ms to (9|9\.0) ms$'
	assert_line --index 2 '0 ms to 10 ms'
	assert_line --index 3 '0 ms to 7 ms'
	assert_line --index 4 --regexp '^cpu 1,8.00 ms from .*: 8 rebuild_grid$'
}

@test "N and P on the lane of stalls open each with its own verdict, and keep the focus" {
	three_stalls_page >page.html
	run -0 browse picking stalls page.html n n p p
	assert_output - <<-EOF
		100 us: 100 µs, the stall
		50.0 ms: 50.0 ms, the stall
		100 us: 100 µs, the stall
		400 ms: 400 ms, the stall
	EOF
}

@test "a stall of a tenth of a pixel is drawn wide enough to click" {
	three_stalls_page >page.html
	run -0 browse picking speck page.html 0.851
	assert_output '100 µs, the stall'
}

@test "a name moves aside for a wake-up's arrow" {
	{
		span -2000 200 blocked
		span 200 12000 task cpu=1 "$(woken 200 0)"
	} | with_lane 'lane=thread pid=82' | poor-perf report html >page.html
	run -0 browse picking arrows page.html 'servo 81' 0.116
	assert_line 'blocked is clear'
	refute_line --partial 'is covered'
}

@test "the callers' card says when the selection lacks the chosen function" {
	inversion_session | poor-perf report html >page.html
	run -0 browse picking callers page.html rebuild_grid 'cpu 1' 0.8
	assert_output $'rebuild_grid\n\nIt is not in this selection.'
}

@test "a CPU of a run selects only the time that ran on it, and the figure has a label" {
	joined_run | poor-perf report html >page.html
	run -0 browse picking figure page.html
	assert_line --index 0 --partial 'Selected: 2.40 s summed over threads'
	joined_run | sed '/;crunch;/s/;0;/;1;/' | poor-perf report html >page.html
	run -0 browse picking figure page.html 'cpu 0'
	assert_line --index 1 '200 ms spans,200 ms finish,100 ms prepare'
}

@test "the critical path keeps the time in which a thread was exiting" {
	joined_run | sed '/;crunch;/s/;600000000;/;550000000;/; /name=worker start/s/end_ns=1700/end_ns=1650/' |
		poor-perf report html >page.html
	run -0 browse picking figure page.html 'critical path'
	assert_line --index 0 --partial '1.00 s'
	assert_line --index 1 --partial '50.0 ms [exit]'
	run -0 browse picking click page.html 'critical path' 0.4
	assert_line --index 1 --regexp ': 550 ms crunch,50.0 ms \[exit\]$'
}

@test "a search finds a thread by its whole name or id, and ignores blanks at its ends" {
	joined_run | poor-perf report html >page.html
	run -0 browse picking search page.html '/^pool$/' '/^11$/' ' 12 ' '/^root$/ '
	assert_output $'pool 12\nworker 11\npool 12\nroot 10'
}
