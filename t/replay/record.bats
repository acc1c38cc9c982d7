#!/usr/bin/env bats
# Stages each kind of stall and miss, and leaves the captures in $RESULTS for t/replay/reduce. It is
# no part of make check: poor-perf-internals(7) says how to run it, here or in a guest.

if [[ ${POOR_PERF_GUEST:-} ]]; then
	load vm/common
	load helpers/misses
	load helpers/cgroups
	load helpers/parties
	SLOW=4
	FREQUENCY=47
else
	load ../helpers/watch
	load ../helpers/misses
	load ../helpers/cgroups
	load ../helpers/parties
	SLOW=1
	FREQUENCY=997
fi

teardown() {
	common_teardown
	[[ ! ${CGROUP:-} ]] || eventually rmdir "$CGROUP"
	[[ ! -d kept ]] || cp -r kept/*.capture "${RESULTS:?}"
}

# keeping COMMAND OPTION...: watch or watch_threads, with every session kept.
keeping() {
	"$@" --keep kept --max-sessions 0
}

watch_history() {
	keeping watch --history 50ms --threshold $((20 * SLOW))ms --duration 0 --frequency "$FREQUENCY" "$@"
}

# note NAME ROOT SUBJECT FROM_NS TO_NS: what the test program itself measured.
note() {
	echo "${*:2}" >"${RESULTS:?}/$1.truth"
}

# hog NAME MILLISECONDS [HOG OPTION...]
hog() {
	starve_again $(($2 * SLOW)) "${@:3}"
	note "$1" "$HOG_PID" 0 "$HOG_START" "$HOG_END"
	judged
}

# servo NAME SCENE MICROSECONDS [SERVO OPTION...]
servo() {
	miss "$2" -u $(($3 * SLOW)) "${@:4}"
	note_miss "$1"
}

note_miss() {
	note "$1" "$ROOT" "$TID" "$FROM" "$TO"
	eventually of_miss .
}

soon() {
	echo $(($(now_ns) + SLOW * 300000000))
}

@test "everywhere: stalls of a heartbeat" {
	watch_history
	hog fifo 80 -P 42
	hog family 80 -w children -N parent
	hog softirq 80 -w softirq
	begin_ns=$(soon)
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t $((40 * SLOW)) -P 60 -N first -s "$begin_ns" >/dev/null
	hog two-tasks 80 -N second -s "$begin_ns"
	stop
}

@test "everywhere: samples alone" {
	keeping watch --armed --threshold $((20 * SLOW))ms --duration $((60 * SLOW))ms --frequency "$FREQUENCY"
	hog armed 120
	stop
}

@test "everywhere: misses of a watched thread" {
	keeping watch_threads --thread servo --threshold $((10 * SLOW))ms
	servo burst burst 30000
	servo inversion inversion 40000
	servo inheritance inheritance 40000
	servo inheritance-across inheritance-alone 40000 -o 0
	CGROUP=$(make_cgroup cpu poor-perf-test)
	[[ ! -e /sys/fs/cgroup/cgroup.subtree_control ]] || echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	set_quota "$CGROUP" 20000 100000
	within "$CGROUP" taskset -c "$CPU" "$HELPERS/servo" -c "$CPU" -s quota -u 50000 -g 1500 >truth
	read_truth
	note_miss quota
	stop
}

# cycle NAME WAIT TROUBLE [LOOPS OPTION...]: one miss of three periods, which loops does not report.
cycle() {
	local period_us=$((5000 * SLOW * SLOW))
	"$HELPERS/loops" -c "$CPU" -w "$2" -t "$3" -p $period_us -u $((3 * period_us)) -k $((period_us / 50)) \
		-n 80 -e 50 "${@:4}" >truth
	read -r TID FROM TO _ < <(grep ' 1$' truth)
	eventually of_miss .
	note "cycle-$1" 0 "$TID" "$FROM" "$TO"
}

@test "everywhere: late cycles" {
	keeping watch_threads --thread loop
	cycle absolute absolute work
	cycle mutex relative mutex
	cycle timerfd timerfd sleep
	stop
}

@test "host: late cycles of each kind of wait" {
	keeping watch_threads --thread loop
	for wait in wall-clock poll epoll futex pipe yield twice twice-alike; do cycle $wait $wait work; done
	cycle full-pipe relative pipe
	start "$HELPERS/loops" -c "$CPU" -w absolute -p 5000 -n 150 >truth
	eventually grep -q "tid $PID.*has a period" log
	sleep 0.15
	kill -STOP "$PID"
	sleep 0.03
	kill -CONT "$PID"
	wait "$PID"
	read -r tid from to _ <truth
	note cycle-stop 0 "$tid" "$from" "$to"
	stop
}

# party SCENE [OPTION...]
party() {
	stage "$@" >truth
	read_truth
	[[ $1 != container ]] || read -r TID ROOT < <(of_miss_in_container)
	note_miss "party-$1"
	remove_cgroups
}

of_miss_in_container() {
	find_it() { why "map(select(.end_ns == $TO))[0] // error | \"\(.subject.tid) \(.culprit.tid)\""; }
	eventually find_it
	find_it
}

@test "host: parties that need not have the CPU" {
	keeping watch_threads --thread loop --threshold 10ms --deadline 0
	for scene in fair-server quota renamed own-lock rwlock wait-then-hog new-thread kworker loopback \
		disk copy-on-write stop freeze freeze-v1 retries spinning rcu; do party "$scene"; done
	party container -g 2000
	stop
	keeping watch_threads --thread loop --threshold 200us --deadline 0
	party tlb -u 12000
	stop
}

@test "everywhere: late lines" {
	keeping watch_threads --thread nobody
	for scene in holder-sleeps overrun slack; do servo $scene $scene 60000 -f control; done
	stop
}

@test "everywhere: the real-time heartbeat" {
	keeping watch --priority 85 --period $((SLOW * SLOW * 300))us --threshold $((2 * SLOW * SLOW))ms --frequency 1
	servo priority burst-alone $((SLOW * 6000))
	stop
}

@test "host: more stalls of a heartbeat" {
	watch_history
	hog rr 80 -p rr
	hog deadline 200 -p deadline
	hog yield 80 -w yield
	hog hostile-name 80 -N $'a;b\n\e[31m) R 1'
	hog overload 2000 -p other -n 400
	cp "$HELPERS/hog" patient
	start taskset -c "$CPU" ./patient -c "$CPU" -t 1000 -p other >/dev/null
	hog victim 80 -s "$(soon)"
	stop
}

@test "host: stalls of a few milliseconds" {
	watch_history --threshold 3ms
	nice -n -20 taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 300 -p other >truth
	read -r pid from_ns to_ns _ <truth
	note nice "$pid" 0 "$from_ns" "$to_ns"
	eventually sessions_done 1
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 2000 -P 70 -w duty -N light >/dev/null
	hog timers 30 -p other -w timers
	stop
}

@test "host: stacks" {
	watch_history -g
	hog syscall 80 -w syscall
	hog faults 80 -w faults
	stop
	watch_history -g --no-trace
	hog softirq-sampled 120 -w softirq
	stop
}

@test "host: other recorders" {
	keeping watch --armed --trace --threshold 50ms --duration 200ms
	hog armed-trace 150 -s "$(soon)"
	stop
	keeping watch --cold --threshold 100ms --duration 100ms
	hog cold 600
	stop
	keeping watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--cold --duration 100ms --threshold 100ms
	hog single-cpu 900 -P 98
	stop
}

@test "host: an expected load" {
	keeping watch --expect 'lo?d' --threshold 50ms --duration 0 --frequency 199
	start taskset -c 0 "$HELPERS/hog" -c "$CPU" -t 3000 -w duty -d 100000,130000 -N load >/dev/null
	starve 100 -P 70 -N intruder -s $(($(now_ns) + 800000000))
	note expect "$HOG_PID" 0 "$HOG_START" "$HOG_END"
	judged
	stop
}

@test "host: thirty stalls in one session" {
	watch_history --threshold 10ms --duration 5 --frequency 299
	from_ns=$(now_ns)
	for round in {1..30}; do
		starve 30 -N "hog$round"
		starve 40 -p other -N rest
	done
	note thirty 0 0 "$from_ns" "$(now_ns)"
	stop
}

@test "host: more misses" {
	keeping watch_threads --thread servo --threshold 10ms
	servo poller poller 30000
	servo seconds poller 1600000
	CGROUP=$(make_cgroup cpu poor-perf-test)
	set_quota "$CGROUP" 20000 100000
	within "$CGROUP" taskset -c "$CPU" "$HELPERS/servo" -c "$CPU" -s quota -u 50000 -g 1500 -e >truth
	read_truth
	note_miss quota-ended
	stop
	keeping watch_threads --thread nobody
	for scene in disk fault mmap-lock; do servo $scene $scene 5000 -o 0 -f control; done
	stop
}

@test "host: a CPU that is not traced, and the longest delay" {
	keeping watch --cpu 0 --history 500ms
	servo untraced burst 20000 -f control
	stop
	keeping watch --history 1s --threshold 900ms --duration 0 --frequency 199
	miss burst -u 200000
	echo >control
	note longest "$ROOT" 0 "$FROM" "$TO"
	eventually grep -q source=longest profile.txt
	stop
}
