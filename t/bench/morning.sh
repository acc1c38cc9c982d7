#!/bin/bash
# report causes on a generated night, and other tools' traces against perf sched timehist.

# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

heading 'A night of 10,000 stalls'
"$TOP/t/bench/night" >night.txt
poor-perf report causes --json night.txt | jq -r '.causes[:5][] | "\(.cause) \(.period_ns // 0)"' |
	paste -d' ' - <(printf '%s\n' 'blocked 20' 'inversion 60' 'realtime 300' 'own 0' 'interrupts 7') >rows
figure 'of the five causes, in their right rows' "$(awk '$1 == $3' rows | wc -l)" '== 5'
figure 'the largest error of a period, %' "$(awk '{ e = $4 ? 100 * ($2 / 1e9 - $4) / $4 : $2; e = e < 0 ? -e : e
	if (e > most) most = e } END { printf "%.4f", most }' rows)" '<= 1'

heading 'perf sched record of hackbench'
perf sched record -N -m 8192 -o sched.data -- hackbench -g 4 -l 1500 >/dev/null 2>&1
why() { poor-perf report why sched.data 2>/dev/null; }
timehist() { perf sched timehist -i sched.data 2>/dev/null; }
paired 5 why timehist
figure 'report why / perf sched timehist' "$RATIO" '< 1' "$OURS_S s and $PEER_S s"

# A row of timehist is a turn on a CPU: its end, the delay before it, and its length, cut to 1 us.
poor-perf report why --json --longer-than 0 sched.data 2>/dev/null |
	jq -r '.incidents[] | select(.ongoing | not) | "\(.subject.tid) \(.end_ns / 1000 | floor) \(.length_ns / 1000)"' >ours
perf sched timehist --state -i sched.data 2>/dev/null |
	sed -nE 's/^ *([0-9]+)\.([0-9]{6}) .*\[([0-9]+)(\/[0-9]+)?\] +([0-9.]+) +([0-9.]+) +([0-9.]+) +([^ ]+) *$/\3 \1\2 \5 \6 \7 \8/p' >theirs
awk 'NR == FNR { ours[$1 " " $2] = $3; next }
	{
		began = $2 - $5 * 1000
		mine = -1
		for (us = -2; us <= 2; us++)
			if ((key = sprintf("%d %.0f", $1, began + us)) in ours) mine = ours[key]
		kind = state[$1] == "R" ? "preempted" : "woken"
		theirs = (kind == "preempted" ? $3 : $4) * 1000
		state[$1] = $6
		if (!theirs) next
		all++
		if (mine - theirs < 2 && theirs - mine < 2) agreed++
		else if (kind == "woken" && $4 > $3) early++
		else if (mine < 0) unseen++
	}
	END { print all, agreed + 0, early + 0, unseen + 0 }' ours theirs >counts
read -r all agreed early unseen <counts
figure "delays that agree with timehist's, %" "$(calc "100 * $agreed / $all")" '' "of $all"
figure 'woken before they had left the CPU' "$early"
figure 'left out, for a switch that the trace lacks' "$unseen"
figure 'that differ otherwise' "$((all - agreed - early - unseen))" '== 0'

heading 'Ten times the text'
perf script --ns -i sched.data 2>/dev/null >large.txt
head -n $(($(wc -l <large.txt) / 10)) large.txt >small.txt
large() { poor-perf report why large.txt 2>/dev/null; }
small() { poor-perf report why small.txt 2>/dev/null; }
paired 5 large small
figure 'time, as a multiple' "$RATIO" '<= 12' "$(wc -l <large.txt) lines in $OURS_S s"
