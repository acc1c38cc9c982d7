#!/bin/bash
# Why a thread was late: the cause, the root and the function of staged misses, against what the
# application measured itself.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"
# shellcheck source=t/helpers/cgroups.bash
source "$TOP/t/helpers/cgroups.bash"

ROW='%-32s %-10s %6s %14s %9s %6s\n'

# For each miss, of the incident that overlaps it most: "RIGHT WRONG_CULPRIT FUNCTION TIMED".
# A burst is timed if its share is within 10% or 100 us of what it measured within the stall.
# shellcheck disable=SC2016 # for jq
JUDGE='
	.incidents as $incidents | $truth[] as [$tid, $from, $to, $root, $busy] |
	($incidents | map(select(.start_ns < $to and .end_ns > $from and (.subject.tid // $tid) == $tid)) |
		max_by(([.end_ns, $to] | min) - ([.start_ns, $from] | max))) |
	if . == null then "0 0 0 0" else
		(if .subject then $busy * 3 / 4 else $busy end) as $due |
		[.cause == $cause and .culprit.tid == $root and
			([.culprit, .chain[] | "\(.wait) \(.name) \(.quota_us)"] | any(test($detail))),
		 .culprit != null and .culprit.tid != $root,
		 .culprit.function == $function,
		 ((.breakdown | map(select(.tid == $root).ns) | add // 0) - $due | fabs) <= ([$due / 10, 1e5] | max)] |
		map(if . then 1 else 0 end) | join(" ")
	end'

# try TITLE DETECTOR CAUSE DETAIL FUNCTION SERVO_OPTION...: FUNCTION is - where there is none to name.
try() {
	local report=() launch=(taskset -c "$CPU")
	[[ "$1 $2" =~ ${SCENES:-.} ]] || return 0
	case $2 in
	heartbeat) watch --priority 85 --period 150us --threshold 40us --max-sessions 0 ;;
	thread) watch_threads --thread servo --threshold "${THRESHOLD:-100us}" --max-sessions 0 ;;
	late) watch --cpu all --history 1s -g --max-sessions 0 && report=(-f control) ;;
	esac
	[[ -z ${GROUP:-} ]] || launch=(within "$GROUP" "${launch[@]}")
	"${launch[@]}" "$HELPERS/servo" -c $CPU -n "$TRIALS" -g 230 "${report[@]}" -s "${@:6}" |
		jq -Rc 'split(" ") | map(tonumber)' >truth
	stop
	poor-perf report why --json profile.txt 2>/dev/null | jq -r --slurpfile truth truth \
		--arg cause "$3" --arg detail "$4" --arg function "$5" "$JUDGE" >results
	[[ -z ${KEEP:-} ]] || { cp profile.txt "$KEEP/$1 $2.txt" && cp truth "$KEEP/$1 $2.truth"; }
	echo "$(sum 1 results) $(sum 2 results) $(sum 3 results) $(sum 4 results)" >>"$SCORES"
	# shellcheck disable=SC2059
	printf "$ROW" "$1" "$2" "$(sum 1 results)" "$(sum 2 results)" \
		"$([[ $5 != - ]] && sum 3 results || echo -)" "$([[ $6 == burst* ]] && sum 4 results || echo -)"
}

heading "Staged misses, of $TRIALS"
# shellcheck disable=SC2059
printf "$ROW" miss 'seen by' right 'wrong culprit' function timed
SCORES=bursts

# An idle virtual CPU often wakes later than a short burst lasts, and that is then rightly the cause.
chrt --idle 0 taskset -c $CPU timeout 300 sh -c 'while :; do :; done' &
awake=$!
for us in 200 1000 5000; do
	try "a burst of $us us" heartbeat realtime . burst_work burst-alone -u $us
	try "a burst of $us us" thread realtime . burst_work burst -u $us
done
kill $awake

SCORES=cases
try 'an intruder on a poller' thread realtime . burst_work poller
try inversion late inversion mutex rebuild_grid inversion
try inversion thread inversion mutex rebuild_grid inversion
try 'inversion across CPUs' late inversion mutex rebuild_grid inversion -o 0
try 'inheritance, past a third thread' late blocked pi_mutex flush_queue inheritance
try 'inheritance across CPUs' thread blocked pi_mutex flush_queue inheritance-alone -o 0
try 'the holder sleeps' late blocked ^sleep flush_queue holder-sleeps
try 'the holder writes' late blocked ^disk write_log holder-writes
try 'a disk' thread blocked ^disk write_log disk
try 'major faults' late blocked major_fault read_table fault
try mmap_lock thread blocked mmap_lock - mmap-lock -o 0
try 'a late timer' late timer slack - slack -u 20000
try 'its own overrun' late own . solve_kinematics overrun

limited=$(make_cgroup cpu "poor-perf-bench.$$")
set_quota "$limited" 20000 100000
GROUP=$limited try 'a spent quota' thread throttled 'cpu quota 20000' - quota -u 15000
if set_realtime_budget "$limited" 20000 100000 2>/dev/null; then
	GROUP=$limited try 'real-time throttling' thread throttled 'real-time budget 20000' - budget -u 15000
	set_realtime_budget "$limited" 0 100000
else
	echo 'real-time throttling is not staged: this kernel has no budget for a cgroup'
fi
rmdir "$limited"

heading Targets
if [[ -f bursts ]]; then
	figure 'bursts whose task is named, in the worst row' "$(least 1 bursts)" ">= $((TRIALS * 19 / 20))"
	figure 'bursts that are timed, in the worst row' "$(least 4 bursts)" ">= $((TRIALS * 19 / 20))"
	figure 'bursts whose function is named, in the worst row' "$(least 3 bursts)" ">= $((TRIALS * 16 / 20))"
fi
if [[ -f cases ]]; then
	figure 'right cause and root, in the worst row' "$(least 1 cases)" ">= $((TRIALS * 19 / 20))"
	figure 'wrong culprits' "$(sum 2 cases)" '== 0'
fi
