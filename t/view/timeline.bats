#!/usr/bin/env bats
# The timeline of a stall, in Chromium. The scenarios are in t/browser/timeline.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
	inversion_session | poor-perf report html >page.html
}

@test "a session opens on its stall, with the verdict and one bar, and one click widens it" {
	run -0 browse timeline opens page.html
	assert_line --index 0 --regexp '^servo .* was 10.0 ms late on cpu 1, .*inversion: mapper'
	assert_line --index 1 'bar 80 20 0'
	assert_line --index 2 '0 ms to 10 ms: 10 samples, 8 rebuild_grid'
	assert_line --index 3 '-10 ms to 15 ms: 60 samples, 30 default_idle'
	assert_line --index 4 "${lines[2]}"
}

@test "each CPU and each thread of the chain has a lane" {
	run -0 browse timeline lanes page.html -1.1 2 9.7 11
	assert_output - <<-EOF
		stall: nothing recorded | servo 81 late, 10.0 ms | servo 81 late, 10.0 ms | nothing recorded
		held up by: nothing recorded | mapper | logger | nothing recorded
		cpu 0: idle | idle | idle | idle
		cpu 1: servo | mapper | logger | servo
		servo 81: blocked: sleep | blocked | waiting for cpu 1 | running on cpu 1
		logger 82: waiting for cpu 1 | waiting for cpu 1 | running on cpu 1 | nothing recorded
		mapper 83: not traced | running on cpu 1 | nothing recorded | nothing recorded
	EOF
}

@test "an arrow goes from the waker's lane, or from its CPU's if an interrupt did the waking" {
	run -0 browse timeline arrows page.html
	assert_output 'waiting for cpu 1; 500 µs, servo 81 on cpu 1; woken by logger 82 on cpu 1'
}

@test "the wheel alone scrolls, in both directions" {
	browse timeline scrolls page.html
}

@test "the wheel with Ctrl zooms around the pointer, to a microsecond and back" {
	browse timeline wheel page.html
}

@test "a drag with Shift pans, and one on the axis zooms" {
	browse timeline drags page.html
}

@test "keys zoom, pan, and step to an interrupt of 2 us" {
	run -0 browse timeline keys page.html
	assert_line --index 0 'irq 34 (eth0) · 2.00 µs, interrupting mapper 83 on cpu 1'
	assert_line --index 1 --partial 'cpu 1,thread 83,2.00 µs from'
}

@test "a slice or a range drives the flame graph and the functions" {
	run -0 browse timeline selects page.html
	assert_output - <<-EOF
		2 flush_queue; all · 2 samples, 100.00%
		8 rebuild_grid,2 steer; all · 10 samples, 100.00%
		2 rebuild_grid,1 flush_queue; all · 3 samples, 100.00%
	EOF
}

@test "the timeline says when slices were merged, and when arrows have no room" {
	{
		inversion_session | sed '/^\$/,$d; s/lane=cpu cpu=0/& resolution_ns=8000/'
		for ((us = 8000; us < 10000; us += 20)); do span "$us" $((us + 10)) waiting "$(woken "$us" 82)"; done
	} | poor-perf report html >crowded.html
	run -0 browse timeline crowded crowded.html
	assert_output --partial 'Slices under 8.00 µs were merged. Zoom in for the arrows of 102 wake-ups.'
}

@test "a miss without samples still has its timeline, and says how to get samples" {
	inversion_session | grep '^#' | poor-perf report html >bare.html
	run -0 browse page text bare.html
	assert_line 'mapper 83'
	assert_line --partial 'record with --frequency'
}
