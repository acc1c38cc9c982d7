#!/bin/bash
# The default watchdog and oneshot mode, beside the plain perf commands.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

heading "Two-second starvations with default settings, $TRIALS trials"
watch --mode watchdog
for ((trial = 1; trial <= TRIALS; trial++)); do
	hog 2000
	for ((tick = 0; tick < 100 && $(grep -c 'wrote a session' log) < trial; tick++)); do sleep 0.1; done
done >truth
stop
outcomes <truth >results
figure 'caught and named' "$(awk '{ named += $1 } END { print named }' results)" "== $TRIALS"

# plain_lag_ms SECONDS: of a perf started that far into a stall. It waits for the kernel to let it in.
plain_lag_ms() {
	for ((trial = 0; trial < 5; trial++)); do
		hog 3000 >/dev/null &
		sleep "$1"
		trigger_ns=$(now_ns)
		plain_perf 0.05
		wait $!
		perf script --ns -F time -i plain.data | awk -v from="$trigger_ns" 'NR == 1 { print $1 * 1e3 - from / 1e6 }'
		sleep 1
	done | median
}
ours_ms=$(cut -d' ' -f3 results | median)
plain_ms=$(plain_lag_ms 0.02)
figure 'trigger to first sample, against perf record -C' "$(calc "$ours_ms / $plain_ms")" '<= 0.25' "$ours_ms ms, $plain_ms ms"
plain_ms=$(plain_lag_ms 0.55)
figure '  against one started 550 ms into the stall' "$(calc "$ours_ms / $plain_ms")" '' "$plain_ms ms"

heading 'A one-second profile'
ours() { poor-perf --mode oneshot --cpu $CPU --duration 1; }
peer() { perf record -q -C $CPU -F 997 -o plain.data -- sleep 1 && perf script -i plain.data; }
paired 5 ours peer
figure 'oneshot, against perf record and perf script' "$RATIO" '< 1' "$OURS_S s, $PEER_S s"
figure 'seconds added to the duration' "$(calc "$OURS_S - 1")" '<= 0.6'

heading 'While healthy, for 20 s'
cpu_ns() { cat /proc/"$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }
resident_mib() { awk '/VmRSS/ { print $2 / 1024 }' "/proc/$1/status"; }
watch --mode watchdog
cyclictest -q --laptop --policy=other -a $CPU -t 1 -i 200000 >/dev/null 2>&1 &
peer=$!
sleep 1
before=$(cpu_ns "$WATCHDOG") peer_before=$(cpu_ns $peer)
sleep 20
figure 'percent of a CPU' "$(calc "($(cpu_ns "$WATCHDOG") - $before) / 2e8")" '<= 0.05' \
	"cyclictest at that period: $(calc "($(cpu_ns $peer) - $peer_before) / 2e8")"
figure 'MiB resident' "$(resident_mib "$WATCHDOG")" '<= 3.125' "cyclictest: $(resident_mib $peer)"
figure 'child processes' "$(pgrep -c -P "$WATCHDOG" || true)" '== 0'
kill $peer

heading 'Under 16 normal busy loops, for a minute'
for ((round = 0; round < 8; round++)); do hog 7500 -p other -n 16 >/dev/null; done
stop
figure 'sessions' "$(grep -c 'woke up' profile.txt || true)" '== 0' "$(grep -o 'the worst.*' log)"
