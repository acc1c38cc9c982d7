#!/usr/bin/env bats
# poor-perf convert, on text written to perf's formats and on real recordings.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

record() {
	need_perf
	perf record -q --no-bpf-event -B -N -F 2000 -o perf.data "$@"
}

# The offsets in FILE at which FUNCTION begins and ends.
offsets_of() {
	local start size
	start=$(objdump -F --disassemble="$2" "$1" | sed -n "s/.*<$2> (File Offset: \(.*\)):$/\1/p")
	size=0x$(nm -S "$1" | awk -v name="$2" '$4 == name { print $2 }')
	echo $((start)) $((start + size))
}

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

@test "a real recording has file offsets, and the process's name for its threads" {
	need_program objdump
	record -g -e cpu-clock -- "$HELPERS/maze" 0.2 'a helper'
	read -r start end < <(offsets_of "$HELPERS/maze" maze_centre)
	for option in --strict -g; do
		poor-perf convert "$option" perf.data | awk -F';' '$7 == "maze_centre"' >rows
		assert_equal "$(cut -d';' -f4,5 rows | sort -u)" "maze;$(realpath "$HELPERS/maze")"
		while read -r offset; do
			assert [ $((offset >= start && offset < end)) = 1 ]
		done < <(cut -d';' -f6 rows | sort -u)
	done
	assert_equal "$(cut -d';' -f9 rows | sort -u)" 'a helper'
	assert_equal "$(poor-perf convert perf.data | grep -vc '^\$')" "$(perf script -F tid -G | wc -l)"
}

@test "a name with a newline and a semicolon stays inside its field" {
	cp "$HELPERS/maze" maze
	record -g -e cpu-clock -- ./maze 0.1 $'x;1\n# y\nz'
	poor-perf convert -g --strict perf.data >rows
	assert_equal "$(awk -F';' '{ print NF }' rows | sort -u)" 12
	assert_equal "$(awk -F';' '$7 == "maze_centre" { print $4, $9 }' rows | sort -u)" \
		'maze x\x3b1\x0a# y\x0az'
}

@test "perf.data is read from a pipe, from gzip, and in perf's pipe format" {
	record -e cpu-clock -- "$HELPERS/maze" 0.05
	poor-perf convert perf.data >expected
	poor-perf convert <perf.data | cmp - expected
	gzip <perf.data | poor-perf convert - | cmp - expected
	poor-perf convert <(cat perf.data) | cmp - expected
	perf record -q --no-bpf-event -e cpu-clock -o - -- "$HELPERS/maze" 0.05 | poor-perf convert >rows
	grep -q ';maze_centre$' rows
	assert_equal "$(ls -A "$TMPDIR")" ''
}

@test "the text of every common choice of fields gives the same stacks as perf.data" {
	record -g --sample-cpu -e cpu-clock -- "$HELPERS/maze" 0.05 'dd 1 [2]:'
	poor-perf report folded --samples perf.data >expected
	for fields in +pid -cpu,-period -event,-symoff -time +misc comm,tid,ip,sym,dso; do
		perf script --header --no-inline --show-task-events -F "$fields" >text
		poor-perf report folded --strict --samples text | diff - expected
	done
}

@test "a group of events and a tracepoint are told apart" {
	record -e '{cpu-clock,page-faults}:S' -e sched:sched_process_exit -- "$HELPERS/maze" 0.05
	poor-perf convert -g --strict perf.data >rows
	assert_equal "$(tail -n +2 rows | cut -d';' -f10 | sort -u | xargs)" \
		'cpu-clock page-faults sched:sched_process_exit'
	grep -q ';<kernelmain>;0xf.*;sched:sched_process_exit;1;' rows
}

@test "--inline adds the frames that were inlined" {
	need_program cc
	cat >inlined.c <<-'END'
		volatile int sink;
		static inline __attribute__((always_inline)) void inner(void) { while (++sink < 1 << 27); }
		int main(void) { inner(); }
	END
	cc -g -O1 inlined.c -o inlined
	record -F 200 --call-graph dwarf,512 -e cpu-clock:u -- ./inlined
	run poor-perf convert --inline perf.data
	assert_output --regexp 'inner@[^|]*\+0x[0-9a-f]+ \(inlined\)'
	run poor-perf convert -g perf.data
	assert_output --partial ';main;'
	refute_output --partial inner
}

@test "a perf script that fails is reported with its own words, not as no samples" {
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
