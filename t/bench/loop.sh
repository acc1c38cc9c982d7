#!/bin/bash
# How long the real-time loop keeps a CPU once it has it, beside a cyclictest thread that only wakes.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

STALLS=${STALLS:-100} THREADS=5000

# stretches CONDITION: each time on a CPU, in microseconds and sorted, of the threads for which the
# awk condition on tid, comm and prio holds. The kernel's prio is 0 for SCHED_FIFO 99.
stretches() {
	awk "
		function field(name) { match(\$0, \" \" name \"=[^ ]*\"); return substr(\$0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) }
		{ tid = field(\"prev_pid\"); comm = field(\"prev_comm\"); prio = field(\"prev_prio\") }
		(tid in began) && ($1) { printf \"%.1f\\n\", (\$1 - began[tid]) * 1e6 }
		{ delete began[tid]; began[field(\"next_pid\")] = \$1 + 0 }" switches | sort -g
}

permille() { awk -v share="$1" '{ values[NR] = $1 } END { print NR ? values[int((NR * share + 999) / 1000)] : 0 }' "$2"; }

try_recorder() {
	local crowd peer tracer stall ours_us peer_us
	watch --cpu all --threshold 50ms --max-sessions 0 "${@:2}"
	"$HELPERS/sleepers" $THREADS >crowd &
	crowd=$!
	until grep -q ready crowd; do sleep 0.05; done
	cyclictest -q --laptop -m -p 99 -a 0 -t 1 -i 25000 >/dev/null 2>&1 &
	peer=$!
	rm -f tracing
	perf record -q -a -B -N --no-bpf-event --synth no -m 8M -o switches.data -e sched:sched_switch \
		--filter 'prev_prio < 100 || next_prio < 100' -- sh -c 'echo $$ >tracing; exec sleep 60' &
	tracer=$!
	until [[ -s tracing ]]; do sleep 0.05; done
	for ((stall = 0; stall < STALLS; stall++)); do
		hog 150
		sleep 0.3
	done >truth
	kill "$(<tracing)" $peer $crowd
	wait $tracer $peer $crowd 2>/dev/null || true
	stop

	perf script --ns -F trace:time,trace -i switches.data >switches
	stretches "tid == $WATCHDOG" >ours
	stretches 'comm == "cyclictest" && prio == 0' >peer
	stretches "comm == \"sessions\"" >sessions
	stretches "comm == \"sessions\" && prio == 0" >raised
	ours_us=$(permille 999 ours) peer_us=$(permille 999 peer)
	figure "$1: 99.9th percentile, us" "$ours_us" '< 100' \
		"of $(wc -l <ours); median $(permille 500 ours), longest $(permille 1000 ours)"
	figure '  against cyclictest' "$(calc "$ours_us / $peer_us")" '' \
		"$peer_us us; median $(permille 500 peer), longest $(permille 1000 peer)"
	figure '  stalls caught' "$(outcomes <truth | awk '$4 != "-"' | wc -l)" "== $STALLS"
	figure '  session loop and its readers: longest, us' "$(permille 1000 sessions)" '' \
		"$(wc -l <raised) of $(wc -l <sessions) stretches were at priority 99"
}

heading "Stretches on a CPU of the real-time loop: --cpu all, $STALLS stalls, $THREADS threads"
try_recorder cold --cold --duration 100ms
try_recorder history --history 100ms --duration 0
