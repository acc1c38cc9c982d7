#!/usr/bin/env bats
# poor-perf convert, on what the real perf records.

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
	assert_equal "$(poor-perf convert perf.data | grep -vc '^[#$]')" "$(perf script -F tid -G | wc -l)"
}

@test "a name with a newline and a semicolon stays inside its field" {
	cp "$HELPERS/maze" maze
	record -g -e cpu-clock -- ./maze 0.1 $'x;1\n# y\nz'
	poor-perf convert -g --strict perf.data >rows
	assert_equal "$(awk -F';' '!/^#/ { print NF }' rows | sort -u)" 12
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
	assert_equal "$(grep -v '^[#$]' rows | cut -d';' -f10 | sort -u | xargs)" \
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
