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
	perf record -q --no-bpf-event -N -e cpu-clock -o - -- "$HELPERS/maze" 0.05 | poor-perf convert >rows
	grep -q ';maze_centre$' rows
	assert_equal "$(ls -A "$TMPDIR")" ''
}

# same_from_every_text INPUT: whatever fields are printed of perf.data, the stacks are those of INPUT.
same_from_every_text() {
	poor-perf report folded --samples "$1" >expected
	for fields in +pid -cpu,-period -event,-symoff -time +misc comm,tid,ip,sym,dso; do
		perf script --header --no-inline --show-task-events -F "$fields" >text
		poor-perf report folded --strict --samples text | diff - expected
	done
}

# From 6.10, perf alone may fail to unwind a library that has a debug file, unless its cache has
# the library. perf buildid-cache would make hard links, and so change the libraries' ctime.
cache_libraries_of() {
	local library id
	for library in $(ldd "$1" | grep -o '/[^ ]*'); do
		id=$(readelf -n "$library" | sed -n 's/.*Build ID: //p')
		mkdir -p "$HOME/.debug/.build-id/${id:0:2}/${id:2}"
		ln -s "$library" "$HOME/.debug/.build-id/${id:0:2}/${id:2}/elf"
	done
}

@test "the text of every common choice of fields gives the same stacks as perf.data" {
	need_program readelf
	HOME=$PWD
	cache_libraries_of "$HELPERS/maze"
	record --call-graph dwarf,1024 --sample-cpu -e cpu-clock -- "$HELPERS/maze" 0.05 'dd 1 [2]:'
	same_from_every_text perf.data

	# Of frame pointers, only a perf.data gets back the callers that they skip.
	record -g --sample-cpu -e cpu-clock -- "$HELPERS/maze" 0.05 'dd 1 [2]:'
	perf script --no-inline >usual
	same_from_every_text usual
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

# lost_samples COUNT TIME_NS [MISC], lost COUNT TIME_NS: records for the end of lost-samples.data.
words() { perl -e 'print pack "Q<*", @ARGV' "$@"; }
lost_samples() { words $((40 << 48 | ${3:-0} << 32 | 13)) "$1" 0 "$2" 0; }
lost() { words $((48 << 48 | 2)) 0 "$1" 0 "$2" 0; }

lost_in() { poor-perf convert 2>/dev/null | sed -n '$s/.*: lost: samples=//p'; }

# Options for a plain recording, and for a compressed one if this perf can make it.
packings() {
	echo --no-buildid
	if perf_records_with -z; then echo -z; fi
}

@test "samples that the hardware lost are told, and perf's summary is not counted twice" {
	need_perf
	local data=$FIXTURES/script/lost-samples.data
	run poor-perf report sessions "$data"
	assert_line --regexp 'session 1 lost 30 samples'
	assert_line --regexp ' 10 .* lost samples$'
	assert_equal "$(lost_in <"$data")" 30
	assert_equal "$({ cat "$data" && lost 5 3000000000 && lost_samples 5 0; } | lost_in)" 35
	assert_equal "$({ cat "$data" && lost 5 3000000000 && lost_samples 4 0 && lost_samples 3 0; } | lost_in)" 37
	assert_equal "$({ cat "$data" && lost_samples 9 0 $((1 << 15)); } | lost_in)" 30
}

@test "a real ring's losses are counted once, with those at the very end" {
	need_perf
	# shellcheck disable=SC2016 # perf is that shell's parent
	record -m 1 -g -e cpu-clock -- sh -c 'for _ in 1 2; do kill -STOP $PPID; "$0" 0.2; kill -CONT $PPID; done' \
		"$HELPERS/maze" 2>/dev/null
	expected=$(perf script -D 2>/dev/null | awk -F: '
		/PERF_RECORD_LOST:/ { ring += $NF }
		/PERF_RECORD_LOST_SAMPLES:/ { summary += $NF }
		END { print (ring > summary ? ring : summary) }')
	assert [ "$expected" -gt 0 ]
	assert_equal "$(lost_in <perf.data)" "$expected"
}

@test "a perf.data in the file format that is cut off is refused, wherever the cut is" {
	need_perf
	for packing in $(packings); do
		record "$packing" -g -e cpu-clock -- "$HELPERS/maze" 0.1
		size=$(stat -c %s perf.data)
		for bytes in $((size - 1)) $((size - 200)) $((size / 2)) 50; do
			run -1 poor-perf report top < <(head -c "$bytes" perf.data)
			assert_output --partial "standard input: the perf.data is cut off, after $bytes bytes"
		done
	done
}

@test "a perf.data in the pipe format that is cut off is read as far as it goes, and says so" {
	need_perf
	for packing in $(packings); do
		perf record -q --no-bpf-event -N "$packing" -m 4 -F 2000 -e cpu-clock -o - -- "$HELPERS/maze" 0.5 >whole
		run poor-perf report sessions --strict <whole
		assert_success
		refute_output --regexp 'cut (off|short)'
		head -c -1 whole >part
		run -0 poor-perf report sessions <part
		assert_line 'poor-perf: standard input: the perf.data is cut off; what came before was read'
		assert_line --regexp ' maze .* cut short'
		run -1 poor-perf convert --strict <part
		assert_output 'poor-perf: standard input: the perf.data is cut off'
	done
}

@test "one that ends between two records is known by its unfinished round" {
	need_perf
	local data=$FIXTURES/script/lost-samples.data
	# Its last sample again, after its last round.
	run -0 poor-perf report sessions < <(cat "$data" && tail -c 96 "$data" | head -c 48)
	assert_line --regexp ' 11 .* cut short'
}

@test "a session of two events names the event in each row, and no view adds them up" {
	need_perf
	start "$HELPERS/maze" 20
	poor-perf --mode oneshot --cpu all --duration 0.3 --event cpu-clock,task-clock --output profile
	first=$(grep -c ';cpu-clock[^;]*;[0-9]*;-$' profile)
	assert [ "$first" -gt 0 ]
	grep -q ';task-clock[^;]*;[0-9]*;-$' profile
	run poor-perf report top --event cpu-clock profile
	assert_equal "$(awk '/^[0-9]/ { sum += $1 } END { print sum }' <<<"$output")" "$first"
	run poor-perf report sessions --event cpu-clock profile
	assert_line --regexp "oneshot .* - +$first  "
}
