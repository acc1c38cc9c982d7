#!/usr/bin/env bats
# Stacks that cannot be trusted are told, with their file and the option that mends them.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/watch
load ../helpers/names

profile() {
	rm -rf r
	run -0 poor-perf run --output r "$@"
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "only x86's unwind tables tell of frame pointers"
}

@test "code without frame pointers is named, in the run and in its reports, and dwarf mends it" {
	need_x86
	build program old -fomit-frame-pointer
	profile -- ./program 200
	warning="stacks lack callers, where code keeps no frame pointer, most often in $PWD/program; use --call-graph=dwarf"
	assert_output --partial "$warning"
	run -0 --separate-stderr poor-perf report flame r
	assert_regex "$stderr" "$warning"
	run -0 --separate-stderr poor-perf report top r
	assert_equal "$stderr" ''

	profile --call-graph dwarf -- ./program 200
	refute_output --partial stacks
	assert_regex "$(poor-perf report folded r)" 'main;(work;)?descend;old_first'
}

@test "a program with frame pointers is told when the C library hides its functions" {
	need_x86
	build program old
	NAPS=300 profile -- ./program 10
	poor-perf report folded r 2>/dev/null | grep -q ';main;usleep;' && skip "this C library has frame pointers"
	assert_output --regexp 'lack callers, .* most often in /[^ ]*/libc[.-]'
}

@test "dwarf,SIZE copies that much, and a copy that is too small is told" {
	build program old
	DEPTH=20 profile --call-graph dwarf -- ./program 100
	assert_output --partial "copy of the stack ended, most often in $PWD/program; copy more, as with --call-graph=dwarf,32768"
	DEPTH=20 profile --call-graph dwarf,32761 -- ./program 100
	refute_output --partial 'cut off'
	assert_regex "$(poor-perf report folded r)" '_start;[^ ]*;main;(work;)?(descend;){21}old_first'
	assert_regex "$(perf evlist -v -i r/perf.data)" 'sample_stack_user: 32768'
}

@test "a run and a question end at the size limit, say so, and count no time after it" {
	build program old
	profile --call-graph dwarf --record-size 1M --frequency 10000 -- ./program 1500
	assert_output --partial 'the recording was ended early, at its limit of 1 MiB; raise --record-size'
	assert [ "$(sed -n 's/.*totals: wall_ns=\([0-9]*\).*/\1/p' r/profile.txt)" -lt 1000000000 ]
	run -0 --separate-stderr poor-perf report top r
	assert_regex "$stderr" 'ended early, at its limit of 1 MiB'

	run -0 poor-perf ask cpu --call-graph dwarf --record-size 1M --frequency 10000 -- ./program 1500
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
