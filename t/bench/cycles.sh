#!/bin/bash
# The late cycles of programs that say nothing to poor-perf, against each program's own count; and
# that a healthy loop has none.
# shellcheck disable=SC2016 # for jq, and scripts for another shell

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

HEALTHY=${HEALTHY:-100000}
export HELPERS TOP

# A program's truth has "TID FROM_NS TO_NS STAGED [LENGTH_NS]" for each cycle that it found long, with
# a TID of 0 if it knows none; and "cycles TID COUNT PERIOD_NS".
PARSE='
	def rows: $truth | split("\n") | map(split(" ") | select(length > 3));
	def late: rows | map(select(.[0] != "cycles") | map(tonumber));
	def loops: rows | map(select(.[0] == "cycles")[1:] | map(tonumber));
	def overlaps($row): .start_ns < $row[2] and .end_ns > $row[1] and ($row[0] == 0 or .subject.tid == $row[0]);'

# For each staged miss: "FOUND CAUSE FUNCTION TIMED".
JUDGE=$PARSE'
	(.incidents | map(select(.subject.thread | test($thread)))) as $incidents | late[] | select(.[3] == 1) as $row |
	($row[4] // $row[2] - $row[1]) as $own | $incidents | map(select(overlaps($row))) | max_by(.length_ns) |
	[. != null, .cause == $cause, (.culprit.function // "" | test($function)),
		((.length_ns // 0) - $own | fabs) <= ([$own / 20, 1e5] | max)] | map(if . then 1 else 0 end) | join(" ")'

# The misses of those loops that their own clocks did not see.
MADE_UP=$PARSE'
	late as $late | (loops | map(.[0])) as $tids | [.incidents[] | select(.subject.tid | IN($tids[])) |
		select([overlaps($late[])] | any | not)] | length'

# watched OPTION... -- COMMAND...: the command prints the truth.
watched() {
	rm -f profile.txt
	poor-perf --control control --output profile.txt --max-sessions 0 "$@" >truth 2>log || cat log >&2
}

period_error_percent() {
	poor-perf report cycles --json profile.txt | jq --rawfile truth truth "$PARSE"'
		.threads as $threads | [loops[] as [$tid, $count, $period] | $threads[] | select(.tid == $tid) |
			((.period_ns // 0) / $period - 1 | fabs) * 1e4 | round / 100] | max'
}

# try TITLE THREAD CAUSE FUNCTION OPTION... -- COMMAND...: FUNCTION is - where the program has no names.
try() {
	[[ $1 =~ ${SCENES:-.} ]] || return 0
	watched "${@:5}"
	poor-perf report why --json profile.txt 2>/dev/null | jq -r --rawfile truth truth --arg thread "$2" \
		--arg cause "$3" --arg function "${4#-}" "$JUDGE" | head -"$TRIALS" >results
	[[ -z ${KEEP:-} ]] || { cp profile.txt "$KEEP/$1.txt" && cp truth "$KEEP/$1.truth"; }
	echo "$(sum 1 results) $(sum 2 results) $(sum 3 results) $(sum 4 results)" >>scores
	printf '%-38s %4s %6s %6s %9s %6s\n' "$1" "$(wc -l <results)" "$(sum 1 results)" "$(sum 2 results)" \
		"$([[ $4 != - ]] && sum 3 results || echo -)" "$([[ $1 != PipeWire* ]] && sum 4 results || echo -)"
}

# loop TITLE CAUSE FUNCTION LOOPS_OPTION...
loop() {
	try "$1" loop "$2" "$3" -- "$HELPERS/loops" -c $CPU -k 20 -e 150 -n $((150 * TRIALS + 100)) "${@:4}"
}

# rt_app TASKS: a row of its log with negative slack is a miss.
rt_app() {
	echo "{ \"tasks\": { $1 }, \"global\": { \"duration\": $((TRIALS * 33 / 100 + 1)), \"calibration\": 100,
		\"logdir\": \".\", \"log_basename\": \"rt\", \"log_size\": 4, \"pi_enabled\": false } }" >tasks.json
	rt-app tasks.json 2>/dev/null
	awk '!/^#/ && $8 < -5000 { printf "0 %.0f %.0f 1\n", ($6 - $10 + $8) * 1000, $6 * 1000 }' rt-control-0.log
}

# jack EVERY [STOPS]: the client's callback is slow once in so many, or the client is stopped.
jack() {
	JACK_NO_AUDIO_RESERVATION=1 taskset -c "$CPU" jackd --name "bench$$" --realtime --realtime-priority 70 \
		${2:+--sync} -d dummy --rate 48000 --period 256 >jack.log 2>&1 &
	local server=$! client stop
	jack_wait --server "bench$$" --wait >/dev/null 2>&1
	taskset -c "$CPU" ./jack_client "bench$$" $((50 * TRIALS + 200)) "$1" 12000 >client &
	client=$!
	sleep 0.7
	for ((stop = 0; stop < ${2:-0}; stop++)); do
		sleep 0.15
		kill -STOP $client
		"$HELPERS/hog" -c 0 -t 30 -p other
		kill -CONT $client
	done >stops
	wait $client
	kill $server
	wait $server
	[[ ${2:-} ]] || cat client
	paste -d' ' <(cut -d' ' -f2,3 stops) <(sed -nE 's/.*XRun = ([0-9]{5}) usec/\1000/p' jack.log) |
		awk 'NF == 3 { print 0, $1, $2, 1, $3 }'
}

# redis COMMAND...: its slow log has each one's length.
redis() {
	redis-server --port 0 --unixsocket socket --save '' --enable-debug-command yes --slowlog-max-len 1 >/dev/null &
	until redis-cli -s socket debug populate 500000 >/dev/null 2>&1; do sleep 0.05; done
	for ((trial = 0; trial < TRIALS; trial++)); do
		sleep 0.1
		echo "0 $(now_ns) $(redis-cli -s socket "$@" >/dev/null && now_ns) 1 $(redis-cli -s socket slowlog get | sed -n 3p)000"
	done
	redis-cli -s socket shutdown nosave
	wait
}

# beside_hogs COMMAND...: its standard output is left in "said".
beside_hogs() {
	taskset -c "$CPU" "$@" >said 2>&1 &
	sleep 1
	for ((trial = 0; trial < TRIALS; trial++)); do
		hog 40 -P 90
		sleep 0.15
	done >hogs
	kill $!
	wait $!
}

cyclictest_beside_hogs() {
	beside_hogs cyclictest --default-system --priority 80 --verbose
	paste -d' ' <(cut -d' ' -f2,3 hogs) <(awk -F: '$3 > 30000 { print $3 * 1000 }' said) | awk '{ print 0, $1, $2, 1, $3 }'
}

# Without a client it has no count of its own, so its misses are found by the hogs, and not timed.
pipewire_beside_hogs() {
	XDG_RUNTIME_DIR=$PWD beside_hogs pipewire -c "$TOP/t/fixtures/pipewire.conf"
	awk '{ print 0, $2, $3, 1 }' hogs
}

export -f rt_app jack redis beside_hogs cyclictest_beside_hogs pipewire_beside_hogs hog now_ns
export TRIALS

cat >pauses.js <<-'END'
	function parseEverything(until) {
		let sum = 0;
		while (performance.now() < until) for (let i = 0; i < 20000; i++) sum += i;
		return sum;
	}
	const late = [];
	let ticks = 0;
	const timer = setInterval(() => {
		if (++ticks % 20) return;
		if (late.length == process.env.TRIALS) return clearInterval(timer), console.log(late.join("\n"));
		const from = process.hrtime.bigint();
		parseEverything(performance.now() + 80);
		late.push(`0 ${from} ${process.hrtime.bigint()} 1`);
	}, 5);
END
cat >gil.py <<-'END'
	import os, threading, time
	def crunch():
	    for _ in range(int(os.environ["TRIALS"])):
	        time.sleep(0.15)
	        sum(range(5_000_000))
	    time.sleep(0.1)
	worker, late = threading.Thread(target=crunch), []
	worker.start()
	while worker.is_alive():
	    due = time.monotonic_ns() + 5_000_000
	    time.sleep(0.005)
	    if (now := time.monotonic_ns()) - due > 20_000_000:
	        late.append(f"0 {due} {now} 1")
	print(*late, sep="\n")
END
cat >Pauses.java <<-'END'
	import java.util.*;
	public class Pauses {
		static volatile boolean done;
		public static void main(String[] arguments) throws Exception {
			List<int[]> heap = new ArrayList<>();
			for (int i = 0; i < 3000000; i++) heap.add(new int[4]);
			long[] late = new long[2000];
			new Thread(() -> {
				for (int count = 0; !done;) {
					long due = System.nanoTime() + 2000000;
					java.util.concurrent.locks.LockSupport.parkNanos(2000000);
					if (System.nanoTime() - due > 20000000) { late[count++] = due; late[count++] = System.nanoTime(); }
				}
			}, "ticker").start();
			for (int i = Integer.parseInt(System.getenv("TRIALS")); i > 0; i--) { Thread.sleep(200); System.gc(); }
			Thread.sleep(100);
			done = !heap.isEmpty();
			for (int i = 0; late[i] > 0; i += 2) System.out.println("0 " + late[i] + " " + late[i + 1] + " 1");
		}
	}
END
javac Pauses.java
cc -D_GNU_SOURCE -O2 -g -o jack_client "$TOP/t/helpers/jack_client.c" -ljack
CONTROL="\"policy\": \"SCHED_FIFO\", \"priority\": 60, \"cpus\": [$CPU], \"loop\": -1"
TICK='"timer": { "ref": "tick", "period": 5000 }'

heading "Staged misses"
printf '%-38s %4s %6s %6s %9s %6s\n' miss own found cause function timed
for wait in absolute relative timerfd poll epoll futex pipe twice; do
	loop "an overrun, waiting by $wait" own replan -w $wait -t work
done
loop 'a full pipe' blocked rotate_file -w relative -t pipe -u 60000
loop 'a mutex whose holder runs' blocked list_controllers -w relative -t mutex
try 'a server that never sleeps' loop own replan --deadline 20ms -- \
	"$HELPERS/loops" -c $CPU -w server -k 50 -t work -u 40000 -e 3000 -n $((3000 * TRIALS + 2000))
try 'rt-app, 12 ms in a period of 5' control own - -- bash -c 'rt_app "$0"' "\"control\": { $CONTROL, \"phases\": {
	\"light\": { \"loop\": 59, \"runtime\": 200, $TICK }, \"heavy\": { \"loop\": 1, \"runtime\": 12000, $TICK } } }"
try 'rt-app, a mutex held for 20 ms' control blocked - -- bash -c 'rt_app "$0"' \
	"\"control\": { $CONTROL, \"lock\": \"m\", \"runtime\": 200, \"unlock\": \"m\", $TICK }, \"holder\": {
	\"cpus\": [0], \"loop\": -1, \"sleep\": 280000, \"lock\": \"m\", \"runtime\": 20000, \"unlock\": \"m\" }"
try 'jackd, a slow client' client own render_reverb -- bash -c 'jack 50'
try 'jackd, a stopped client' jackd blocked - -- bash -c 'jack 1000000 $TRIALS'
try 'cyclictest, behind a hog' cyclictest realtime hog_spin -- bash -c cyclictest_beside_hogs
try 'Node.js, a long callback' node own parseEverything --deadline 30ms -- \
	node --perf-basic-prof --no-logfile-per-isolate --logfile=node.log pauses.js
try "Python's global lock" python blocked 'sum|long_|range|_Py|PyObject|PyLong|PyIter' --deadline 20ms -- python3 gil.py
try "a JVM's full collection" ticker blocked - --thread ticker --deadline 20ms -- java Pauses
if command -v redis-server >/dev/null; then
	try 'redis, KEYS' redis own '^(keysCommand|dict)' --thread redis-server --deadline 20ms -- bash -c 'redis keys "none*"'
	try 'redis, a Lua loop' redis own - --thread redis-server --deadline 20ms -- \
		bash -c 'redis eval "for i = 1, 2e7 do end" 0'
else
	echo 'redis is not installed'
fi
if [[ -f scores ]]; then
	mv scores timed
	figure 'found, in the worst row' "$(least 1 timed)" ">= $((TRIALS * 19 / 20))"
	figure 'with the right cause' "$(least 2 timed)" ">= $((TRIALS * 19 / 20))"
	figure 'with the right function' "$(least 3 timed)" ">= $((TRIALS * 19 / 20))"
	figure 'timed to 5% or 100 us' "$(least 4 timed)" ">= $((TRIALS * 19 / 20))"
fi
if command -v pipewire >/dev/null; then
	try 'PipeWire, behind a hog' 'pipewire|data' realtime hog_spin -- bash -c pipewire_beside_hogs
else
	echo 'PipeWire is not installed'
fi

# healthy TITLE PERIOD_IS_KNOWN OPTION... -- COMMAND...
healthy() {
	[[ $1 =~ ${SCENES:-.} ]] || return 0
	watched "${@:3}"
	[[ -z ${KEEP:-} ]] || { cp profile.txt "$KEEP/$1.txt" && cp truth "$KEEP/$1.truth"; }
	figure "misses made up: $1" "$(poor-perf report why --json profile.txt 2>/dev/null |
		jq --rawfile truth truth "$MADE_UP")" '== 0' "$(poor-perf report cycles --json profile.txt |
		jq -r '"of \([.threads[].misses] | add), in \([.threads[].cycles] | add) cycles; blind for \(.blind_ns) ns"')"
	! $2 || figure '  the worst period is off by, %' "$(period_error_percent)" '<= 1'
}

together='for wait; do "$HELPERS/loops" -c $CPU -w "$wait" -n "$0" >"$wait" & done; wait; cat "$@"'
heading "$HEALTHY healthy cycles of each kind, at 1 kHz"
healthy 'absolute, relative, timerfd, poll, epoll' true -- sh -c "$together" "$HEALTHY" absolute relative timerfd poll epoll
healthy 'futex, pipe, yield, twice' true -- sh -c "$together" "$HEALTHY" futex pipe yield twice
healthy 'a server that never sleeps' false --deadline 20ms -- "$HELPERS/loops" -c $CPU -w server -k 50 -n "$HEALTHY"
healthy 'a period that changes' false -- "$HELPERS/loops" -c $CPU -w changing -n $((HEALTHY / 30))
if [[ cyclicdeadline =~ ${SCENES:-.} ]]; then
	watched -- cyclicdeadline --quiet --threads 1 --interval 5000 --duration 5
	figure "cyclicdeadline's cycles, less its own count" "$(($(poor-perf report cycles --json profile.txt |
		jq '.threads[0].cycles') - $(sed -nE 's/.* C: *([0-9]+).*/\1/p' truth)))" '>= -2' "$(tail -2 log | head -1)"
fi

# syscall_ns: of getppid(), which is none of the calls that are kept.
syscall_ns() { taskset -c $CPU perf bench syscall basic --loop 3000000 | awk '/usecs\/op/ { print $1 * 1000 }'; }

if [[ cost =~ ${SCENES:-.} ]]; then
	heading 'What --deadline costs'
	for ((round = 0; round < 5; round++)); do
		syscall_ns >>unwatched
		watch_threads --thread nobody --deadline 20ms
		syscall_ns >>traced
		stop
	done
	figure "another program's cheapest system call, times as long" \
		"$(calc "$(median <traced) / $(median <unwatched)")" '' "$(median <traced) ns, $(median <unwatched) ns"
	watch_threads --thread cyclictest --deadline 100ms
	sleep 1
	before=$(cpu_seconds)
	cyclictest --quiet --priority 80 --affinity $CPU --mainaffinity 0 --duration 20 --laptop >/dev/null 2>&1
	figure 'per cent of a CPU, for a healthy 1 kHz loop' "$(calc "($(cpu_seconds) - $before) / 20 * 100")" '<= 1'
	stop
fi
