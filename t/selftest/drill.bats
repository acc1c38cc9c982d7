#!/usr/bin/env bats
# poor-perf drill.

load ../helpers/watch

@test "a drill says what it will do, names its loop, and leaves no file or process" {
	run -0 poor-perf drill --cpu "$CPU" --threshold 300ms --duration 300ms --output profile.txt \
		--control control
	assert_line --regexp "about to starve cpu $CPU for up to .* SCHED_FIFO 50"
	assert_line --regexp '^caught .*drill-hog .* in poor_perf_drill_spin$'
	assert_line --regexp '^triggered +[0-9.]+ m?s after the loop began$'
	assert_line --regexp '^first sample .* after the trigger$'
	assert_line --regexp '^drill passed'
	assert sessions_done 1
	assert [ ! -e control ]
	assert_nothing_left
}

@test "a drill takes the main job's options, and passes with stripped programs" {
	install --strip "$BUILD"/poor-perf{,-converter} .
	run -0 ./poor-perf drill --cpu "$CPU" --history 1s --threshold 50ms --duration 0
	assert_line --regexp '^first sample .* before the trigger$'
}

@test "a drill stages an inversion, and a short burst" {
	run -0 poor-perf drill --cpu "$CPU" --stage inversion
	assert_line --regexp '^chain +drill-waiter blocked on a mutex.*drill-holder preempted by drill-hog'
	run -0 poor-perf drill --cpu "$CPU" --stage burst
	assert_line --regexp '^caught +cpu .* real-time task: drill-hog .* in poor_perf_drill_spin$'
	assert_nothing_left
}

@test "a drill stages a cycle's overrun" {
	run -0 poor-perf drill --stage overrun
	assert_line --regexp '^caught +drill-hog .* had a cycle of .* its own work: .* in poor_perf_drill_spin$'
	assert_nothing_left
}

@test "a drill fails when the function is not named" {
	fake_perf <<-END
		[[ \$1 == script ]] && { $(command -v perf) "\$@" | sed s/poor_perf_drill_spin/other/; exit; }
	END
	run -1 poor-perf drill --cpu "$CPU" --perf ./perf --cold --threshold 100ms --duration 100ms
	assert_output --partial 'drill failed: poor_perf_drill_spin was not named'
}

@test "a drill without perf fails before it starves anything" {
	run -1 poor-perf drill --cpu "$CPU" --perf /no/perf
	assert_line --regexp 'cannot run /no/perf'
	refute_output --partial caught
	assert_nothing_left
}

@test "an interrupted drill ends its loop" {
	start_watchdog poor-perf drill --cpu "$CPU" --duration 5 2>log
	eventually pgrep -P "$WATCHDOG" -x drill-hog
	hog=$(pgrep -P "$WATCHDOG" -x drill-hog)
	kill -TERM "$WATCHDOG"
	finish 1
	assert has_ended "$hog"
	assert_nothing_left
}
