#!/bin/bash
# The real-time heartbeat beside cyclictest, and what watching adds to cyclictest's latency.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

ROUNDS=${ROUNDS:-20}
BEATS=1500

# percentile PERCENT <HISTOGRAM: its lines are "MICROSECONDS COUNT", in order.
percentile() {
	awk -v percent="$1" '{ us[NR] = $1; total += count[NR] = $2 }
		END { while (seen * 100 < total * percent) seen += count[++i]; print us[i] + 0 }'
}

# cyclic: prints its median and its 99th percentile. It rounds down, and we round up.
cyclic() {
	taskset -c 0 cyclictest --quiet --mlockall --default-system --affinity=$CPU --mainaffinity=0 \
		--priority 80 --interval 1000 --loops $BEATS --histogram 20000 2>/dev/null |
		awk '/^[0-9]/ { print $1 + 1, $2 + 0 }' >histogram
	echo "$(percentile 50 <histogram) $(percentile 99 <histogram)"
}

ours() {
	watch --priority 80 --period 1ms --threshold 100ms
	sleep "$(calc "$BEATS / 1000")"
	stop
	awk '$2 == "up" { print $4 * ($5 == "us" ? 1 : 1000), $6 }' log | percentile 50
}

watched() {
	watch_threads --thread cyclictest --threshold 100ms
	cyclic
	stop
}

# difference COLUMN FILE ALONE: the median over the rounds of that column less cyclictest's alone.
difference() { paste "$2" "$3" | awk -v n="$1" '{ print $n - $(NF - 2 + n) }' | median; }

for ((round = 0; round < ROUNDS; round++)); do
	ours >>beats
	cyclic >>alone
done

# On a CPU that halts, the median wanders by more than watching adds.
chrt --idle 0 taskset -c $CPU timeout 600 sh -c 'while :; do :; done' &
for ((round = 0; round < ROUNDS; round++)); do
	cyclic >>awake
	watched >>under
done
heading "Wake-up latency at priority 80, every 1 ms, in $ROUNDS rounds"
figure "our median, from cyclictest's, in us" "$(difference 1 beats alone | tr -d -)" '<= 5' \
	"$(median <beats) us, $(cut -d' ' -f1 alone | median) us"
figure "added to its median by --thread on a busy CPU, in us" "$(difference 1 under awake)" '<= 3' \
	"$(cut -d' ' -f1 under | median) us, $(cut -d' ' -f1 awake | median) us"
figure "added to its 99th percentile, in us" "$(difference 2 under awake)" '<= 20' \
	"$(cut -d' ' -f2 under | median) us, $(cut -d' ' -f2 awake | median) us"
