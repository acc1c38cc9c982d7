#!/usr/bin/env bats
# What poor-perf run does before it records: refusing, and --dry-run.

load ../helpers/common

@test "--dry-run prints the perf commands, and runs and makes nothing" {
	run -0 poor-perf run --dry-run --frequency 100 --call-graph dwarf --event cs -- touch ran
	assert_line --index 0 --regexp '^perf record .*dwarf.*period=10000000,.*--switch-events.* -e cs '
	assert_line --index 1 --regexp '^perf script .*--show-switch-events'
	assert_equal "$(ls)" tmp
}

@test "bad usage is refused with its reason" {
	while IFS='|' read -r arguments reason; do
		# shellcheck disable=SC2086 # several words
		run -2 poor-perf run $arguments
		assert_output --partial -- "$reason"
	done <<-'EOF'
		|nothing to profile
		--pid 1 -- true|not both
		--pid 1,x|not a list of process ids
		--pid 0|not a list of process ids
		--duration 1 -- true|--duration goes with --pid
		--pid 1 --duration 0|too short
		--frequency 0 -- true|--frequency
		--jobs 0 -- true|--jobs
		--min-wait soon -- true|--min-wait
		--call-graph=guess -- true|fp, dwarf or lbr
		--output= -- true|--output
	EOF
	refute [ -e results ]
}

@test "--pid refuses what is not a process" {
	run -1 poor-perf run --pid 2147483647
	assert_output --partial 'there is no process'
	start "$HELPERS/timed" leave_sleepers nap=60000 >steps
	eventually grep -q leave_sleepers steps
	run -1 poor-perf run --pid "$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf %f)"
	assert_output --partial "give --pid its process, $PID"
	refute [ -e results ]
}

@test "a command that cannot be executed gives 126 and no directory" {
	touch plain
	run -126 poor-perf run -- ./plain
	run -126 poor-perf run -- /
	refute [ -e results ]
}

@test "a directory without runs is an error that says how to make one" {
	mkdir results
	run -1 poor-perf report html results
	assert_output --partial 'holds no runs'
}
