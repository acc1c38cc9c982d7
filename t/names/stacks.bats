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

build_callers() {
	need_x86
	need_program cc
	cc -O2 -g -fno-omit-frame-pointer -momit-leaf-frame-pointer "$TOP/t/helpers/callers.c" -o callers "$@"
}

# heaviest INPUT [OPTION...]: the stack with the most time, as far as it is in user space.
heaviest() {
	poor-perf report folded "$@" 2>/dev/null | awk '{ print $NF, $0 }' | sort -rn |
		sed -E '1!d; s/^[0-9]+ //; s/(;(entry_SYSCALL|asm_).*)? [0-9]+$//'
}

need_libc_without_frame_pointers() {
	profile -- ./callers sleeps 20
	[[ $(heaviest r) != *usleep* ]] || skip "this C library has frame pointers"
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

@test "the function that called the C library is recovered, however the call is linked" {
	for linking in '' -fno-plt '-fcf-protection -Wl,-z,ibtplt' '-fno-pie -no-pie' -static; do
		# shellcheck disable=SC2086 # several options
		build_callers $linking
		profile -- ./callers polls 100
		refute_output --partial 'lack callers'
		assert_regex "$(heaviest r)" ';main;polls;[_A-Za-z]*poll$'
	done
}

@test "so is the caller of a function that needs no frame" {
	build_callers
	profile -- ./callers computes 100
	refute_output --partial 'lack callers'
	assert_regex "$(heaviest r)" ';main;computes;leaf$'
}

@test "so is that of a Go function, which has no .eh_frame" {
	need_x86
	need_program go
	cat >spin.go <<-'END'
		package main

		var sum int

		//go:noinline
		func leaf() { for i := 0; i < 100000; i++ { sum += i } }

		//go:noinline
		func computes() { for i := 0; i < 3000; i++ { leaf() } }

		func main() { computes() }
	END
	GOCACHE=$PWD/cache go build spin.go
	record -N -g ./spin
	assert_regex "$(heaviest perf.data)" ';main.main;main.computes;main.leaf$'
}

@test "a recovered function can be in another library" {
	build_callers -DLIBRARY -shared -fPIC
	mv callers libcallers.so
	build_callers -DUSES_LIBRARY "$PWD/libcallers.so"
	profile -- ./callers in_library 100
	assert_regex "$(heaviest r)" ';main;in_library;[_A-Z]*poll$'
	assert grep -q "|in_library@$PWD/libcallers.so+" r/profile.txt
}

@test "a recovered function of a stripped program is named later" {
	build_callers
	mkdir debug
	cp callers debug/
	strip callers
	profile -- ./callers polls 100
	assert_regex "$(heaviest r)" ';\[callers\];\[callers\];[_A-Z]*poll$'
	assert_regex "$(heaviest r --debug-dir debug)" ';main;polls;[_A-Z]*poll$'
}

@test "calls within the C library and tail calls are a gap, and no false call" {
	build_callers
	need_libc_without_frame_pointers
	profile -- ./callers sleeps 100
	refute_output --partial 'lack callers'
	assert_output --regexp 'blocked +do_nanosleep +sleeps '
	assert_regex "$(heaviest r)" ';main;sleeps;\[unknown calls\];[^;]*clock_nanosleep[^;]*$'
	profile -- ./callers jumps 100
	assert_regex "$(heaviest r)" ';main;jumps;\[unknown calls\];[_A-Z]*poll$'
}

@test "a caller that cannot be recovered is a gap, and one long wait in it is told" {
	build_callers
	need_libc_without_frame_pointers
	profile -- ./callers pointer 500
	warning='for (9[0-9]|100)% of the time, [0-9]+ of [0-9]+ stacks lack callers, .* in /[^ ]*/libc[.-]'
	assert_output --regexp "$warning"
	assert_output --regexp 'blocked +[a-z_]+ +[_A-Z]*poll '
	assert_regex "$(heaviest r)" ';main;\[unknown calls\];[_A-Z]*poll$'
	run -0 --separate-stderr poor-perf report flame r
	assert_regex "$stderr" "$warning"
}

@test "a perf.data of perf's own gets its callers too" {
	build_callers
	record -N -g ./callers computes 100
	assert_regex "$(heaviest perf.data)" ';main;computes;leaf$'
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
