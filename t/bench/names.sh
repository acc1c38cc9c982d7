#!/bin/bash
# What checking names and repairing stacks cost: a perf.data converted, beside the same perf script
# with no checks, piped into the same reader.
# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

checked() { poor-perf convert "${STACKS[@]}" perf.data 2>/dev/null; }
unchecked() { DEBUGINFOD_URLS='' "${SCRIPT[@]}" 2>/dev/null | poor-perf convert "${STACKS[@]}"; }

# compare TITLE STACKS PERF_RECORD_OPTION...
compare() {
	read -ra STACKS <<<"$2"
	perf record -q --no-bpf-event -B -N -e cpu-clock -o perf.data "${@:3}" >/dev/null
	read -ra SCRIPT < <(poor-perf convert "${STACKS[@]}" --dry-run perf.data)
	paired 9 checked unchecked
	figure "$1, $(($(stat -c %s perf.data) >> 10)) KiB" "$RATIO" '<= 1.1' "$OURS_S s against $PEER_S s"
}

cc -O1 "$TOP/t/helpers/spinner.c" -s -o stripped
cc -O2 -fno-omit-frame-pointer -momit-leaf-frame-pointer "$TOP/t/helpers/callers.c" -o callers
heading "perf.data to rows; time as a multiple of that without checks"
compare 'a second of one CPU' '' -F 997 -a -- "$HELPERS/maze" 1
compare 'frame pointers' -g -g -c 50000 -- "$HELPERS/maze" 3
compare 'callers to recover' -g -g -c 50000 -- ./callers computes 1000
compare dwarf -g --call-graph dwarf -F 997 -- "$HELPERS/maze" 2
compare 'a stripped program' -g -g -c 50000 -- ./stripped 3000
compare '500 processes' -g -g -c 100000 -- bash -c 'for i in {1..500}; do ls /; done'
compare 'a tracepoint with names' -g -g -e sched:sched_switch -- perf bench sched pipe --loop 20000
