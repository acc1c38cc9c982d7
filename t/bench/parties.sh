#!/bin/bash
# Whether the verdict names the party that acted, and nobody innocent; and how much of a loaded
# machine's lateness has neither a party nor a mechanism.
# shellcheck disable=SC2016 # for jq

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"
# shellcheck source=t/helpers/cgroups.bash
source "$TOP/t/helpers/cgroups.bash"
# shellcheck source=t/helpers/parties.bash
source "$TOP/t/helpers/parties.bash"

# For each staged miss: "CAUSE_AND_PARTY FUNCTION INNOCENT". The subject itself is no other party.
JUDGE='.incidents as $incidents | $truth | split("\n")[] | select(. != "") | split(" ") | map(fromjson) as [$tid, $from, $to, $root] |
	$incidents | map(select(.start_ns < $to and .end_ns > $from and (.subject.tid == $tid or $tid == 1))) |
	max_by(([.end_ns, $to] | min) - ([.start_ns, $from] | max)) |
	(if $tid == 1 then .culprit.thread == "worker" else .culprit.tid == $root end) as $is_root |
	[.cause == $cause and $is_root, (.culprit.function // "" | test($function)),
		(.culprit.tid // .subject.tid) != .subject.tid and ($is_root | not) and .culprit.act != "ran"] |
	map(if . then 1 else 0 end) | join(" ")'

score() {
	poor-perf report why --json profile.txt 2>/dev/null |
		jq -r --rawfile truth truth --arg cause "$2" --arg function "$3" "$JUDGE" >results
	[[ -z ${KEEP:-} ]] || { cp profile.txt "$KEEP/$1.txt" && cp truth "$KEEP/$1.truth"; }
	echo "$(sum 1 results) $(sum 2 results) $(sum 3 results)" >>scores
	printf '%-20s %6s %16s %9s %9s\n' "$1" "$(wc -l <results)" "$(sum 1 results)" "$(sum 2 results)" "$(sum 3 results)"
}

# try SCENE CAUSE FUNCTION [GAP_MS]
try() {
	[[ $1 =~ ${SCENES:-.} ]] || return 0
	watch_threads --thread loop --threshold "$(threshold_of "$1")" --deadline 0 --max-sessions 0
	stage "$1" -n "$TRIALS" -g "${4:-100}" >truth
	stop
	remove_cgroups
	score "$@"
}

# The hog's CPU takes the packets of a sender on another, in a network of their own.
hog_beside_packets() {
	unshare --net --mount sh -c 'mount -t sysfs none /sys && ip link set lo up &&
		echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus && exec "$0" -c 0 -t 350 -p other -w softirq' \
		"$HELPERS/hog" >/dev/null &
	hog 300 | awk '{ print "null", $2, $3, $1 }'
	wait $!
}

heading 'The party that acted'
printf '%-20s %6s %16s %9s %9s\n' scene staged 'cause and party' function innocent
try fair-server throttled hog_spin
try quota throttled mark_heap 300
try renamed realtime hog_spin
try own-lock inversion rebuild_grid
try rwlock inversion rebuild_grid
try wait-then-hog realtime hog_spin
try new-thread inversion hog_spin
try kworker inversion hog_spin
try loopback blocked answer_query
try disk blocked dump_backup
try tlb interrupts trim_heap
try copy-on-write own open_browser
try stop blocked pause_container
try freeze blocked write_file
is_cgroup_v2 || try freeze-v1 blocked write_file
try retries blocked crunch
try spinning blocked read_counters
try rcu blocked quiesce
try container blocked crunch 2000 # the thread must outlast the capture
if [[ packets =~ ${SCENES:-.} ]]; then
	watch --history 1s --threshold 20ms --duration 0 --max-sessions 0
	for ((trial = 0; trial < TRIALS; trial++)); do hog_beside_packets && sleep 0.15; done >truth
	stop
	score packets realtime hog_spin
fi
if [[ -f scores ]]; then
	figure 'right cause and party, in the worst row' "$(least 1 scores)" ">= $((TRIALS * 19 / 20))"
	figure 'right function, in the worst row' "$(least 2 scores)"
	figure 'innocent parties blamed' "$(sum 3 scores)" '== 0'
fi

if [[ asleep =~ ${SCENES:-.} ]]; then
	heading 'Threads that are moved in their sleep'
	watch_threads --thread napper --threshold 100ms
	"$HELPERS/parties" -c "$CPU" -s nappers -u 2000000 -n 4 >truth
	stop
	figure 'misses that the threads did not have' \
		"$(($(poor-perf report why --json profile.txt 2>/dev/null | jq '.incidents | length') -
			$(awk '$3 - $2 > 9e7' truth | wc -l)))" '<= 0' "in $(wc -l <truth) sleeps"
fi

if [[ loaded =~ ${SCENES:-.} ]] && command -v stress-ng >/dev/null; then
	heading 'cyclictest under stress-ng'
	watch_threads --thread cyclictest --threshold 200us --max-sessions 0
	stress-ng --quiet --cpu 1 --vm 1 --vm-bytes 256m --fork 1 --hdd 1 --hdd-bytes 64m --timeout 21 &
	cyclictest --quiet --default-system --priority 80 --affinity "$CPU" --mainaffinity 0 --duration 20 >/dev/null 2>&1
	wait $!
	stop
	[[ -z ${KEEP:-} ]] || cp profile.txt "$KEEP/loaded.txt"
	poor-perf report why --json profile.txt 2>/dev/null | jq -r '
		def time: map(.length_ns + .alike_ns) | add // 0;
		.incidents | map(select(.subject.priority == 80)) | (time / 1e6 | round) as $all |
		map(select(.mechanism != "hypervisor" and .cause != "steal")) |
		[(map(select(.culprit == null and .mechanism == null and .cause != "self")) | time) * 100 / ([time, 1] | max),
			(time / 1e6 | round), $all] | join(" ")' >shares
	read -r unnamed_percent judged_ms all_ms <shares
	figure 'time in misses without a party or a mechanism, %' "$(calc "$unnamed_percent")" '<= 5' \
		"of $judged_ms ms; the hypervisor took $((all_ms - judged_ms)) ms more"
fi
