#!/bin/bash
# Whether misses are seen beside a busy neighbour, under faults and in a flood, and at what cost.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"
# shellcheck source=t/helpers/blind.bash
source "$TOP/t/helpers/blind.bash"

mkdir tmp
export TMPDIR=$PWD/tmp

stage() { taskset -c $CPU "$HELPERS/servo" -c $CPU -s burst -u 8000 -n "$TRIALS" -g 400 >truth; }

timed_stop() {
	local begin=$EPOCHREALTIME
	stop
	STOP_S=$(calc "$EPOCHREALTIME - $begin")
}

explained() {
	poor-perf report why --json profile.txt 2>/dev/null | jq --slurpfile roots <(cut -d' ' -f4 truth) '
		[.incidents[] | select(.cause == "realtime" and .culprit.function == "burst_work").culprit.tid] |
		. - (. - $roots) | unique | length'
}

# beside WHAT COMMAND...: the neighbour starts with the misses, on our CPU.
beside() {
	local neighbour
	watch_threads --thread servo --threshold 3ms
	taskset -c 0 "${@:2}" >/dev/null 2>&1 &
	neighbour=$!
	stage
	timed_stop
	kill $neighbour
	figure "explained beside $1" "$(explained)" "== $TRIALS" "stopped in $STOP_S s"
}

heading "Misses beside a busy CPU, of $TRIALS"
beside 'perf bench sched pipe' perf bench sched pipe --threaded --loop 1000000000
if command -v redis-benchmark >/dev/null; then
	taskset -c 0 redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null &
	until [[ -S redis.sock ]]; do sleep 0.05; done
	beside redis-benchmark redis-benchmark -s redis.sock -c 1 -t get -l -q
	redis-cli -s redis.sock shutdown
else
	echo 'redis-benchmark is not installed'
fi

# under WHAT FAULT OPTION...: the fault comes a second into the misses.
under() {
	local reported blind lost servo
	watch_threads --thread servo --threshold 3ms "${@:3}"
	stage &
	servo=$!
	sleep 1
	"$2"
	wait $servo
	stop
	read -r reported blind lost < <(accounted_for <truth)
	figure "$1" "$lost" '== 0' "$reported reported, $blind in blind spans"
}

kill_tracer() { kill -KILL "$(tracer)"; }
freeze_tracer() { kill -STOP "$(tracer)"; }
kill_scanner() { kill -KILL "$(scanner)"; }
freeze_scanner() { kill -STOP "$(scanner)"; }

overflow_rings() {
	local frozen
	frozen=$(tracer)
	kill -STOP "$frozen"
	taskset -c $CPU timeout 2 perf bench sched pipe --threaded --loop 1000000000 >/dev/null || true
	kill -CONT "$frozen"
}

heading "Misses that are neither reported nor in a blind span, of $TRIALS"
under 'perf is killed' kill_tracer
MAY_FAIL=yes under 'perf hangs' freeze_tracer
under 'perf loses events' overflow_rings
under 'the scanner is killed' kill_scanner
under 'the scanner hangs' freeze_scanner
under 'the budget is spent' true --max-sessions 2

# flood WHAT SERVO_OPTION...: 100 misses a second for a minute, of which the last 48 s are steady.
flood() {
	local servo cpu_s bytes
	taskset -c $CPU "$HELPERS/servo" -c $CPU -n 6000 -s "${@:2}" >truth &
	servo=$!
	cpu_s=$(cpu_seconds)
	sleep 6
	bytes=$(stat -c %s profile.txt)
	sleep 48
	bytes=$(($(stat -c %s profile.txt) - bytes))
	wait $servo
	cpu_s=$(calc "$(cpu_seconds) - $cpu_s")
	timed_stop
	heading "100 misses a second, $1"
	figure 'misses that are not counted' \
		"$(poor-perf report why --json profile.txt | jq '6000 - ([.incidents[] | 1 + .alike] | add)')" '<= 0'
	figure 'per cent of a CPU' "$(calc "$cpu_s / 60 * 100")" '<= 10'
	figure 'MiB of output in 12 hours' "$(calc "$bytes / 48 * 43200 / 2^20")" '<= 256'
	figure 'seconds to stop' "$STOP_S" '<= 3'
}

watch_threads --thread servo --threshold 500us
flood 'with --thread' burst -u 2000 -g 4
watch --cpu all --history 2s -g
flood 'as late lines, with samples' overrun -u 2000 -g 8 -f control
