#!/usr/bin/env bats
# Stacks that cannot be trusted are told, with their file and the option that mends them.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common
load ../helpers/names

setup() {
	common_setup
	need_perf
}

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
