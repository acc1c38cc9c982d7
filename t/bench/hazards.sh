#!/bin/bash
# ask realtime on a program with one hazard of each kind, on its corrected twin, and what it costs.

# shellcheck source=t/bench/common.bash
source "$(dirname "$0")/common.bash"

TRIALS=${TRIALS:-20}
CPU=$(($(nproc) - 1))
PROGRAM=("$HELPERS/hazards" -c "$CPU")

found() {
	poor-perf ask realtime --json -- "${PROGRAM[@]}" "$@" 2>/dev/null >answer
	jq -r '.threads[] | .thread as $thread | .hazards[] | "\($thread) \(.kind) \(.function)"' answer | sort -u
}

heading 'ask realtime'
for ((trial = 0; trial < TRIALS; trial++)); do
	found >>hazards
	jq '[.threads[].misses] | add' answer >>misses
	found -w >>twin
done
grep -Fxf "$TOP/t/fixtures/hazards.txt" hazards | sort | uniq -c | sort -n >counts
figure 'kinds of hazard found with their function' "$(wc -l <counts)" "== $(wc -l <"$TOP/t/fixtures/hazards.txt")"
figure 'trials in which the rarest was' "$(awk 'NR == 1 { print $1 }' counts)" "== $TRIALS" "$(awk 'NR == 1 { print $3, $4 }' counts)"
figure 'missed deadlines meanwhile' "$(awk '{ sum += $1 } END { print sum }' misses)"
figure 'hazards of the corrected twin' "$(wc -l <twin)" '== 0' "$(sort -u twin | xargs)"

for ((trial = 0; trial < 7; trial++)); do
	alone=$("${PROGRAM[@]}" -l -n 1000)
	poor-perf ask realtime --stderr -- "${PROGRAM[@]}" -l -n 1000 2>answer | awk -v alone="$alone" '{ print ($1 - alone) / 1000 }' >>longer
done
figure 'a cycle gets longer by, us' "$(median <longer)" '<= 10' "it says: $(grep -o 'about.*' answer)"
