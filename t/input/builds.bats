#!/usr/bin/env bats
# What a profile's messages say of builds, and what reports make of it.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common
load ../helpers/names

say() { echo "# 2026-03-02 08:15:40: $*"; }
row() { echo "1;0;5;a;${2:-/opt/program};$1;-"; }
by_function() { poor-perf report top --by function "$@" 2>/dev/null | awk 'NR > 1 { $2 = $3 = ""; print }' | xargs; }

setup() {
	common_setup
	mkdir debug
	for name in old new; do
		build $name $name
		mkdir -p "debug/$(build_id $name)"
		cp $name "debug/$(build_id $name)/executable"
	done
	FIRST=$(objdump -F --disassemble=old_first old | sed -n 's/.*<old_first> (File Offset: \(.*\)):$/\1/p')
}

@test "one path and offset is each of two builds in turn, and neither after the session" {
	{
		say oneshot profiling
		for name in old new old; do
			say "file: path=/opt/program build_id=$(build_id $name)"
			row "$FIRST"
		done
		say 'done'
		row "$FIRST"
	} >profile
	assert_equal "$(by_function --debug-dir debug profile)" \
		'2 old_first /opt/program 1 - /opt/program 1 new_first /opt/program'
}

@test "unnamed code is grouped by the functions that the profile tells, with no file at hand" {
	{
		say 'file: path=/opt/program build_id=0123456789abcdef'
		say 'function: path=/opt/program offset=512 bytes=16'
		say 'function: path=/opt/program offset=256 bytes=16'
		for offset in 0x100 0x10f 0x108 0x200 0x204 0x110; do row $offset; done
	} >profile
	assert_equal "$(by_function profile)" \
		'3 [program 01234567+0x100] /opt/program 2 [program 01234567+0x200] /opt/program 1 [program 01234567] /opt/program'
	assert_equal "$(poor-perf report folded profile 2>/dev/null)" 'a;[program] 6'
}

@test "a file that was replaced and has no id is never looked up by its path" {
	{ say "file: path=$PWD/new problem=replaced" && row "$FIRST" "$PWD/new"; } >profile
	run -0 --separate-stderr poor-perf report top profile
	assert_output --regexp ' -$'
	assert_regex "$stderr" 'new: it was replaced or changed after it was loaded'
}

@test "a session without ids is named from a file that is older, with a warning, and not from a newer" {
	{ say oneshot profiling && say 'session: wall_ns=1772439340000000000' && row "$FIRST" "$PWD/old" && say 'done'; } >profile
	touch -d 2026-03-01 old
	run -0 --separate-stderr poor-perf report top profile
	assert_output --partial old_first
	assert_regex "$stderr" 'names may be of another build'
	touch -d 2026-03-03 old
	run -0 --separate-stderr poor-perf report top profile
	assert_output --regexp ' -$'
}

@test "an id that is a path leads nowhere" {
	{ say 'file: path=/opt/x build_id=../../../old' && row "$FIRST" /opt/x; } >profile
	run -0 --separate-stderr poor-perf report top --debug-dir debug profile
	assert_output --regexp ' -$'
}

@test "options that cannot be used say why" {
	run -1 poor-perf report top --debug-dir absent </dev/null
	assert_output --partial '--debug-dir: cannot use absent'
	for size in 0 65529 8k ''; do
		run -2 poor-perf --dry-run --call-graph "dwarf,$size"
		assert_output --partial 'is not a number of bytes from 1 to 65528'
	done
	run -2 poor-perf --dry-run --record-size 4K
	assert_output --partial 'the least is 1M'
	run -0 poor-perf --dry-run --call-graph dwarf,0x1001
	assert_output --partial '--call-graph dwarf,4104'
}
