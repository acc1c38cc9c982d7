#!/bin/bash
# What watching costs the application, beside the same workload unwatched, in alternating runs.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"
# shellcheck source=t/helpers/cgroups.bash
source "$TOP/t/helpers/cgroups.bash"

RUNS=${RUNS:-8}
export TMPDIR=$SCRATCH/tmp
mkdir "$TMPDIR"

most() { sort -g "$1" | tail -1; }

# alternate NAME WORKLOAD OPTION...: the workload's figures go to NAME.alone and NAME.watched.
alternate() {
	for ((run = 0; run < RUNS; run++)); do
		"$2" alone >>"$1.alone"
		watch_threads "${@:3}"
		"$2" watched >>"$1.watched"
		stop
	done
}

# within_spread WHAT NAME
within_spread() {
	figure "$1" "$(median <"$2.watched")" "<= $(most "$2.alone")" \
		"the most $(most "$2.watched"); unwatched, $(median <"$2.alone") and $(most "$2.alone")"
}

# The kernel takes the CPU from a real-time poller after 950 ms.
worst_gap_us() {
	timeout 5 oslat -c $CPU -C 0 -f 1 -D 1 --quiet | awk '$1 == "Maximum:" { print $2 }'
}

# A loop that waits for a normal thread on our CPU, three times. The first is not yet disturbed.
later_misses() {
	local launch=(taskset -c "$CPU") report=()
	[[ -z ${GROUP:-} ]] || launch=(within "$GROUP" "${launch[@]}")
	[[ $1 == alone ]] || report=(-f control)
	"${launch[@]}" "$HELPERS/servo" -c $CPU -s awaits -u 7500 -o 0 -n 3 -g 600 "${report[@]}" |
		awk 'NR > 1 { print ($3 - $2) / 1e6 }'
}

heading "A poller, and a loop that waits for a normal thread: medians of $RUNS runs"
alternate poller worst_gap_us --thread oslat --threshold 50us
within_spread "oslat's worst gap, us" poller
alternate misses later_misses --thread servo --threshold 100ms
within_spread 'the second and third miss, ms' misses

# A real-time thread needs a budget in a cgroup of version 1.
GROUP=$(make_cgroup cpu "poor-perf-bench.$$")
set_realtime_budget "$GROUP" 500000 1000000 2>/dev/null || true
rival=$(make_cgroup cpu "poor-perf-bench.$$.ours")
set_realtime_budget "$rival" 300000 1000000 2>/dev/null || true
home=$(dirname "$rival")
echo $$ >"$rival/cgroup.procs"
alternate grouped later_misses --thread servo --threshold 100ms
echo $$ >"$home/cgroup.procs"
within_spread 'the same, with each in a cgroup of its own' grouped
for group in "$GROUP" "$rival"; do
	set_realtime_budget "$group" 0 1000000 2>/dev/null || true
	rmdir "$group"
done
unset GROUP

heading 'Two normal 1 kHz threads, one on each CPU, and 100 real misses'
watch_threads --thread cyclictest --threshold 3ms
cyclictest --quiet --policy other --affinity 0-1 --threads 2 --distance 0 --laptop >/dev/null 2>&1 &
loops=$!
for _ in {1..100}; do
	sleep 0.4
	hog 8 >>hogs
done
sleep 1
kill $loops
stop
poor-perf report why --json profile.txt 2>/dev/null >why.json
figure 'real misses that are explained' \
	"$(jq --slurpfile pids <(cut -d' ' -f1 hogs) '[.incidents[].culprit.pid] - ([.incidents[].culprit.pid] - $pids) | unique | length' why.json)" '== 100'
[[ -z ${KEEP:-} ]] || cp profile.txt "$KEEP/normal threads.txt"
figure 'misses that we caused' "$(jq '[.incidents[] | select(.cause == "self")] | length' why.json)" '== 0' \
	"of $(jq '.incidents | length' why.json) in all"

heading 'A healthy 1 kHz loop, for 20 s'
watch_threads --thread cyclictest --threshold 100ms
sleep 1
before=$(cpu_seconds)
cyclictest --quiet --priority 80 --affinity $CPU --mainaffinity 0 --duration 20 --laptop >/dev/null 2>&1
figure 'per cent of a CPU, in all our processes' "$(calc "($(cpu_seconds) - $before) / 20 * 100")" '<= 1'
figure 'files in TMPDIR' "$(find "$TMPDIR" ! -type d | wc -l)" '== 0'
figure 'MiB of trace in memory' "$(find "/proc/$WATCHDOG/fd" -lname '/memfd:stream*' -exec stat -L -c %b {} + |
	awk '{ sum += $1 } END { printf "%.1f", sum / 2048 }')"
stop
