#!/bin/bash
# The cause, the culprit and the shares of staged stalls, against what the culprits measured
# themselves; and what the trace costs, beside sampling alone.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"
# shellcheck source=t/helpers/cgroups.bash
source "$TOP/t/helpers/cgroups.bash"

ROW='%-26s %6s %14s %8s %8s %6s\n'
soon() { echo $(($(now_ns) + 60000000)); }

# Each scene stages one stall. It prints a hog's line for each task, the culprit's last.
scene_family() { hog 100 -w children -N culprit; }
scene_two() {
	local begin_ns
	begin_ns=$(soon)
	hog 40 -P 60 -N first -s "$begin_ns" &
	hog 80 -N culprit -s "$begin_ns"
	wait $!
}
scene_yield() { hog 100 -w yield -N culprit -s "$(soon)"; }
scene_poll() { hog 100 -w poll -N culprit -s "$(soon)"; }
scene_read() { hog 100 -w syscall -N culprit -s "$(soon)"; }
scene_faults() { hog 100 -w faults -N culprit -s "$(soon)"; }
scene_long() { hog 1500 -N culprit -s "$(soon)"; }
scene_flood() { hog 100 -w softirq; }
scene_nice() { nice -n -20 taskset -c 0 "$HELPERS/hog" -c $CPU -t 500 -p other -N culprit; }
scene_cgroup() {
	local group
	group=$(make_cgroup cpu "poor-perf-bench.$$")
	if is_cgroup_v2; then echo 10000 >"$group/cpu.weight"; else echo 102400 >"$group/cpu.shares"; fi
	within "$group" taskset -c 0 "$HELPERS/hog" -c $CPU -t 500 -p other -N culprit
	# The weight is read when the session is written.
	sleep 1.5
	rmdir "$group"
}
scene_timers() { hog 60 -p other -w timers; }
scene_hackbench() {
	local begin_ns
	begin_ns=$(now_ns)
	taskset -c $CPU hackbench --groups 8 --loops 10 >/dev/null
	echo "0 $begin_ns $(now_ns) 0"
}
scene_intruder() { hog 100 -P 70 -N culprit -s "$(soon)"; }

# beside BUSY_US,PERIOD_US: a real-time loop on the CPU, until it is killed.
beside() {
	trap 'kill $! 2>/dev/null; exit' TERM
	for (( ; ; )); do
		taskset -c 0 "$HELPERS/hog" -c $CPU -t 8000 -P 60 -w duty -d "$1" -N load >/dev/null &
		wait $!
	done
}

# For each trial, of the incident that overlaps it most: "RIGHT WRONG_CULPRIT SHARES_OK SUM_OK EXACT".
# A share is compared with the task's own CPU time, which counts the interrupts that arrived on it.
# shellcheck disable=SC2016 # for jq
JUDGE='
	.incidents as $incidents | $truth[] as $tasks | ($tasks | map(.[1]) | min) as $from |
	($tasks | map(.[2]) | max) as $to |
	($incidents | map(select(.start_ns < $to and .end_ns > $from)) |
		max_by(([.end_ns, $to] | min) - ([.start_ns, $from] | max))) as $found |
	if $found == null then "0 0 0 1 0" else $found |
		(.culprit.name // .culprit.comm // "") as $blamed |
		(.cause | IN("realtime", "task", "kernel", "interrupts")) as $accuses |
		($blamed | test("^(" + $culprit + ")$")) as $named |
		[.cause == $cause and $named and (.culprit | "\(.syscall) \(.work) \(.function)" | test($detail)),
		 $accuses and ($named | not),
		 ($tasks | all(. as $task | ($found.breakdown | map(select(.pid == $task[0]).ns) | add // 0) - $task[3] |
			fabs <= ([$task[3] * 0.02, 1e5] | max))),
		 (.breakdown | map(.ns) | add) == .length_ns, .exact] | map(if . then 1 else 0 end) | join(" ")
	end'

# try TITLE SCENE CAUSE CULPRIT DETAIL MEASURED OPTION...: MEASURED is 1 if the tasks time themselves.
try() {
	local trial loop=
	[[ $1 =~ ${SCENES:-.} ]] || return 0
	watch --history 1s -g --threshold 10ms --duration 0 --max-sessions 0 "${@:7}"
	if [[ ${LOAD:-} ]]; then beside "$LOAD" & loop=$!; fi
	for ((trial = 0; trial < TRIALS; trial++)); do
		"scene_$2" | sort -k3 -n | jq -Rsc 'split("\n")[:-1] | map(split(" ") | map(tonumber))'
		sleep 0.35
	done >truth
	[[ -z $loop ]] || kill $loop
	stop
	poor-perf report why --json profile.txt 2>/dev/null |
		jq -r --slurpfile truth truth --arg cause "$3" --arg culprit "$4" --arg detail "$5" "$JUDGE" >results
	[[ -z ${KEEP:-} ]] || { cp profile.txt "$KEEP/$2.txt" && cp truth "$KEEP/$2.truth"; }
	echo "$(sum 1 results) $(sum 2 results) $(($6 ? $(sum 3 results) : TRIALS)) $(sum 4 results)" >>scores
	# shellcheck disable=SC2059
	printf "$ROW" "$1" "$(sum 1 results)" "$(sum 2 results)" "$( (($6)) && sum 3 results || echo -)" \
		"$(sum 4 results)" "$(sum 5 results)"
}

heading "Staged stalls, of $TRIALS"
# shellcheck disable=SC2059
printf "$ROW" stall right 'wrong culprit' shares 'add up' exact
try 'parent and children' family realtime culprit hog_spin 0
try 'two real-time tasks' two realtime culprit hog_spin 1
try 'spinning in sched_yield' yield realtime culprit '^sched_yield ' 1
try 'spinning in poll' poll realtime culprit '^p?poll ' 1
try 'reading, as dd does' read realtime culprit '^read ' 1
try 'page-fault storm' faults realtime culprit ' faults ' 1
try 'a hog of 1.5 s' long realtime culprit hog_spin 1 --threshold 500ms
try 'nice -20' nice task culprit hog_spin 0 --threshold 3ms
try 'a heavier cgroup' cgroup task culprit hog_spin 0 --threshold 3ms
LOAD=50,1000 try 'timer storm, by a 5% loop' timers interrupts 'irq local_timer' timerfd_tmrproc 0
try 'loopback flood' flood interrupts 'softirq NET_RX' . 0
try hackbench hackbench overload '.*' . 0 --threshold 5ms
LOAD=30000,40000 try 'intruder, with --expect' intruder realtime culprit hog_spin 1 --expect load --threshold 20ms

heading Targets
figure 'right cause and culprit, in the worst row' "$(least 1 scores)" ">= $((TRIALS * 19 / 20))"
figure 'wrong culprits' "$(sum 2 scores)" '== 0'
figure 'shares within 2% or 100 us, in the worst row' "$(least 3 scores)" "== $TRIALS"
figure 'shares that add up, in the worst row' "$(least 4 scores)" "== $TRIALS"
[[ cost =~ ${SCENES:-.} ]] || exit 0

heading 'The cost of the trace, beside sampling alone'

# Under a second, so that the CPU keeps its detail. A round trip is two switches and two wake-ups.
round_trip_us() { taskset -c $CPU perf bench sched pipe --loop 60000 | awk '/usecs\/op/ { print $1 }'; }

# What a busy loop loses beside a thread that wakes 1,000 times a second.
lost_percent() {
	taskset -c 0 "$HELPERS/hog" -c $CPU -t 1700 -w duty -d 1,1000 >/dev/null &
	taskset -c $CPU "$HELPERS/gaps" 1500
	wait $!
}

for ((round = 0; round < 5; round++)); do
	for mode in trace no-trace; do
		watch --history 1s "--$mode"
		round_trip_us >>"trips.$mode"
		lost_percent >>"lost.$mode"
		stop
	done
done
with=$(median <trips.trace) without=$(median <trips.no-trace)
figure 'us for each scheduler event' "$(calc "($with - $without) / 4")" '<= 1.5' "a round trip: $with us, $without us"
with=$(median <lost.trace) without=$(median <lost.no-trace)
figure 'points of CPU at 2,000 switches a second' "$(calc "$with - $without")" '<= 1' "$with%, $without%"
