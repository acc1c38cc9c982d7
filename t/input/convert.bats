#!/usr/bin/env bats
# poor-perf convert, on text written to perf's formats.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

@test "kernel, module, idle and user samples become the seven columns, whatever their fields" {
	poor-perf convert --strict "$FIXTURES/script/fields.txt" >rows 2>errors
	diff <(grep -v '^#' rows) "$FIXTURES/script/fields.rows"
	assert_regex "$(tail -n 1 rows)" '^# [-0-9]+ [:0-9]+: lost: samples=42$'
	assert_regex "$(<errors)" 'lost 42 samples'
}

@test "-g adds the thread, the event, the weight and the stack" {
	run poor-perf convert -g "$FIXTURES/script/names.txt"
	assert_line --index 0 '$ time;cpu;pid;comm;pathname;addr;name;tid;thread;event;weight;stack'
	assert_line --index 3 '1000003000;0;9;server;/bin/server;0x10;net/http.(*Server).Serve;9;server;cycles;300;runtime.main@/bin/server+0x20|net/http.(*Server).Serve@+0x10'
	assert_output --partial '|main@/bin/app+0x40|main::{lambda(int)#1}::operator()@+0x40 (inlined)|'
}

@test "a profile with stacks folds as the text that it was made from does" {
	poor-perf convert -g "$FIXTURES/script/names.txt" | poor-perf report folded >stacks
	diff stacks "$FIXTURES/script/names.folded"
}

@test "call chains give the same rows whether perf prints offsets or addresses in them" {
	sed 's/  500000 far/  900000 far/; s/    2000 near/  402000 near/; s/ \{13\}7d8/ffffffffc00007d8/' \
		"$FIXTURES/script/tasks.txt" >absolute.txt
	for text in "$FIXTURES/script/tasks.txt" absolute.txt; do
		run poor-perf convert --strict "$text"
		assert_line --index 1 '1000006000;0;5;big;/bin/big;0x500000;far'
		assert_line --index 2 '1000008000;0;7;big;[e1000];0xffffffffc00007d8;e1000_clean'
	done
	diff <(poor-perf convert -g absolute.txt) <(poor-perf convert -g "$FIXTURES/script/tasks.txt")
}

@test "seven columns get one event, and -g keeps them all" {
	run --separate-stderr poor-perf convert "$FIXTURES/script/events.txt"
	assert_equal "${#lines[@]}" 3
	assert_regex "$stderr" 'leaving out instructions \(1 sample\), sched:sched_wakeup'
	run poor-perf convert -g "$FIXTURES/script/events.txt"
	assert_equal "${#lines[@]}" 5
}

@test "a profile is not converted again" {
	run -1 poor-perf convert "$FIXTURES/profiles/original.txt"
	assert_output --partial 'is a profile already'
}

@test "a perf script that fails is reported with its message, not as an empty input" {
	printf 'PERFILE2 and nothing more' >perf.data
	printf '#!/bin/sh\necho "broken header" >&2\nexit 3\n' >perf
	chmod +x perf
	run -1 poor-perf convert --perf ./perf perf.data
	assert_output 'poor-perf: perf.data: perf script failed with status 3: broken header'
}

@test "--dry-run prints the perf command" {
	printf PERFILE2 >perf.data
	run -0 poor-perf convert --dry-run --perf /nowhere/perf perf.data
	assert_output --regexp '^/nowhere/perf script -i perf.data .*--no-inline'
}

@test "a full disk is an error" {
	run -1 poor-perf convert --output /dev/full "$FIXTURES/script/names.txt"
	assert_output --partial 'No space left'
}
