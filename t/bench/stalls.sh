#!/bin/bash
# Stall length by recorder, with a new hog every time, beside cyclictest and a plain perf.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

# Stall, threshold (both in ms), frequency, and the pause that lets the scheduler forget the hog.
CASES=('5 3 3989 0.6' '20 5 997 0.6' '100 20 997 0.6' '1000 500 997 1.1' '3000 500 997 1.1')
ROW='%-8s %-10s %-10s %6s %6s %14s %16s %10s\n'

trials() {
	for ((trial = 0; trial < TRIALS; trial++)); do
		hog "$stall_ms"
		sleep "$pause"
	done
}

# Appends the outcomes to all.RECORDER, after the stall's length and the expected samples.
try_recorder() {
	watch --threshold "${threshold_ms}ms" --frequency "$frequency" --max-sessions 0 "${@:2}"
	trials >truth
	stop
	outcomes <truth | awk -v stall="$stall_ms" -v hz="$frequency" -v period="$period_us" '{
		error = $4 < 0 ? -$4 : $4
		print stall, $1, 100 * $2 / ($5 * hz / 1e3), $3, $4 != "-", $4 != "-" && (error <= $5 / 10 || error <= period / 1e3),
			100 * $2 / ($6 * hz / 1e3)
	}' | tee -a "all.$1" >results
	# shellcheck disable=SC2059
	printf "$ROW" "$stall_ms ms" "$threshold_ms ms" "$1" "$(sum 5 results)" "$(sum 2 results)" \
		"$(least 3 results)%" "$(awk '$4 != "-" { print $4 }' results | median | grep . || echo -) ms" "$(sum 6 results)"
}

# cyclictest sees each stall, and perf, started a threshold into it, may see who did it.
try_peers() {
	local seen=0 named=0 pid cyclictest
	for ((trial = 0; trial < TRIALS; trial++)); do
		cyclictest -q --laptop --policy=other -a $CPU --mainaffinity=0 -t 1 -i "$period_us" >latency 2>/dev/null &
		cyclictest=$!
		sleep 0.1
		hog "$stall_ms" >truth &
		sleep "$(calc "$threshold_ms / 1e3")"
		plain_perf 0.05
		wait $!
		kill -INT $cyclictest
		wait $cyclictest
		read -r pid _ <truth
		(($(awk '/Max:/ { worst = $NF } END { print worst + 0 }' latency) > threshold_ms * 1000)) && ((++seen))
		[[ $(perf script -F pid,ip,sym -i plain.data) =~ $pid\ +[0-9a-f]+\ hog_spin ]] && ((++named))
	done
	# shellcheck disable=SC2059
	printf "$ROW" "$stall_ms ms" "$threshold_ms ms" cyclictest "$seen" - - - - "$stall_ms ms" "$threshold_ms ms" 'plain perf' - "$named" - - -
}

heading "Stalls seen and named, of $TRIALS"
# shellcheck disable=SC2059
printf "$ROW" stall threshold recorder seen named 'least samples' 'first sample' 'length ok'
for case in "${CASES[@]}"; do
	read -r stall_ms threshold_ms frequency pause <<<"$case"
	period_us=$((threshold_ms * (threshold_ms < 500 ? 250 : 400)))
	try_recorder cold --cold --duration 100ms
	try_recorder armed --armed --duration 100ms
	try_recorder history --history 100ms --duration 0
	try_peers
done

heading Targets
awk '$1 >= 20' all.history >long
awk '$1 == 5' all.history >short
figure '--history, 20 ms and more: named' "$(sum 2 long)" "== $((4 * TRIALS))"
figure '--history, 20 ms and more: least percent of the samples' "$(least 3 long)" '>= 90'
figure '  of those for the time that no hypervisor stole' "$(least 7 long)"
figure '--history, 5 ms: named' "$(sum 2 short)" ">= $((TRIALS * 9 / 10))"
awk '$4 != "-" { print $4 }' all.armed | sort -g >lags
figure '--armed: trigger to first sample, median ms' "$(median <lags)" '<= 5' "the worst: $(tail -1 lags) ms"
cat all.* >every
figure 'lengths within 10% or a heartbeat period' "$(sum 6 every)" "== $(sum 5 every)"

heading 'Percent of the watched CPU taken from a busy loop, at 997 Hz'
gaps() { taskset -c $CPU "$HELPERS/gaps" 2000; }
for ((round = 0; round < 5; round++)); do
	gaps >>alone
	watch --history 1s
	gaps >>ours
	stop
	taskset -c 0 perf record -q -C $CPU -e cpu-clock -F 997 -o plain.data -- taskset -c $CPU "$HELPERS/gaps" 2000 >>peer
done
figure '--history, less plain perf record' "$(calc "$(median <ours) - $(median <peer)")" '<= 0.5' \
	"$(median <ours)%, $(median <peer)%; $(median <alone)% with neither"
