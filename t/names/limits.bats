#!/usr/bin/env bats
# Recordings with dwarf stacks that reach --record-size.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/watch
load ../helpers/names

@test "a run and a question end at the size limit, say so, and count no time after it" {
	build program old
	run -0 poor-perf run --output r --call-graph dwarf --record-size 1M --frequency 10000 -- ./program 1500
	assert_output --partial 'the recording was ended early, at its limit of 1 MiB; raise --record-size'
	assert [ "$(sed -n 's/.*totals: wall_ns=\([0-9]*\).*/\1/p' r/profile.txt)" -lt 1000000000 ]
	run -0 --separate-stderr poor-perf report top r
	assert_regex "$stderr" 'ended early, at its limit of 1 MiB'

	run -0 poor-perf ask cpu --call-graph dwarf --record-size 1M --frequency 10000 -- ./program 600
	assert_output --partial 'ended early, at its limit of 1 MiB'
	assert_output --partial old_first
}

@test "a session ends at the size limit, cold or armed" {
	build program old
	start taskset -c "$CPU" ./program 60000
	for recorder in --cold --armed; do
		rm -f profile.txt
		watch $recorder --call-graph dwarf --record-size 2M --duration 10m --threshold 10s
		request
		logged 'ended early, at its limit of 2 MiB'
		stop
		assert grep -q ': size limit: bytes=2097152$' profile.txt
		assert_equal "$(spun profile.txt)" old_first
	done
}
