#!/usr/bin/env bats
# Verdicts that rest on what the supervisor sees for itself. t/replay has every kind of stall.

load ../helpers/cgroups
load ../helpers/watch

# judge HOG OPTION...: one stall under --history, until its verdict is written.
judge() {
	watch --history 100ms --threshold 100ms --duration 0
	starve 300 "$@"
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt || fail "$(cat log)"
	stop
}

@test "a SCHED_FIFO hog is a real-time task, on standard error and in report why" {
	judge -P 42
	assert grep -Eq "cpu $CPU starved for .* by a real-time task: hog \(pid $HOG_PID, SCHED_FIFO 42, .* in hog_spin" log
	assert grep -Eq ": why: cpu $CPU starved .* in hog_spin$" profile.txt
	assert grep -q ': try: .*chrt' profile.txt
	run -0 --separate-stderr poor-perf report why --pid "$HOG_PID" profile.txt
	assert_line --regexp '^  cause +realtime'
	assert_line --regexp "^  function +hog_spin in $HELPERS/hog$"
	assert_line --regexp '^  try +.*chrt'
}

@test "a hostile process name stays text in the file, the log and the report" {
	judge -N $'a;b\n\e[31m) R 1'
	assert_equal "$(blamed '.culprit | "\(.comm) \(.policy)"')" 'a;b\x0a\x1b[31m) R 1 SCHED_FIFO'
	refute grep -q $'\e' log profile.txt
	assert_equal "$(awk -F';' '!/^#/ { print NF }' profile.txt | sort -u)" 7
}

assert_own_doing() {
	logged 'poor-perf itself was stopped'
	stop
	refute grep -q 'woke up' profile.txt
	assert_equal "$(why 'map(.cause) | unique | join(" ")')" self
}

@test "being stopped is not starvation, and starts no profile" {
	watch --threshold 300ms --count 1
	kill -STOP "$WATCHDOG"
	starve 700 -p other
	kill -CONT "$WATCHDOG"
	assert_own_doing
}

# in_cgroup CONTROLLER: moves the watchdog into a new cgroup, $CGROUP, of either version.
in_cgroup() {
	CGROUP=$(make_cgroup "$1" "poor-perf-test.$BASHPID") || missing "cannot make a $1 cgroup"
}

teardown() {
	[[ ! -e ${CGROUP:-}/freezer.state ]] || echo THAWED >"$CGROUP/freezer.state"
	common_teardown
	[[ ! ${CGROUP:-} ]] || eventually rmdir "$CGROUP"
}

freeze() {
	if [[ -e $CGROUP/cgroup.freeze ]]; then
		echo "$1" >"$CGROUP/cgroup.freeze"
	else
		echo "$2" >"$CGROUP/freezer.state"
	fi
}

@test "being frozen is not starvation" {
	in_cgroup freezer
	watch --threshold 300ms
	echo "$WATCHDOG" >"$CGROUP/cgroup.procs"
	freeze 1 FROZEN
	starve 900 -p other
	freeze 0 THAWED
	assert_own_doing
}

@test "being throttled by a CPU quota is not starvation" {
	in_cgroup cpu
	# shellcheck disable=SC2016
	join=(bash -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$CGROUP")
	watch_with "${join[@]}" poor-perf --cpu "$CPU" --output profile.txt --control control --threshold 300ms
	if [[ -e $CGROUP/cpu.max ]]; then
		echo '20000 1000000' >"$CGROUP/cpu.max"
	else
		echo 1000000 >"$CGROUP/cpu.cfs_period_us"
		echo 20000 >"$CGROUP/cpu.cfs_quota_us"
	fi
	"${join[@]}" "$HELPERS/hog" -c "$CPU" -t 2500 -p other
	assert_own_doing
}

# A stall that perf is not allowed to sample.
judge_unsampled() {
	fake_perf <<-'END'
		[[ -e refuse ]] && { echo 'No permission to enable cpu-clock event.' >&2; exit 255; }
	END
	watch --perf ./perf --cold --threshold 100ms --count 1
	touch refuse
	starve 400
	finish 1
}

@test "when perf is refused at the stall, the snapshot still names the suspect" {
	judge_unsampled
	assert_equal "$(blamed '"\(.cause) \(.culprit.comm) \(.culprit.function)"')" 'realtime hog null'
	assert grep -q 'failed: perf has no permission' profile.txt
}

# Starts threads that /proc lists before any later process. It fails if the pids wrapped around.
start_crowd() {
	start "$HELPERS/sleepers" 14000 >crowd
	eventually grep -q ready crowd || return
	( ((BASHPID > PID))) || ! kill "$PID"
}

@test "the snapshot finds a new hog among more old threads than it has time to read" {
	start_crowd || start_crowd
	judge_unsampled
	assert_equal "$(blamed .cause)" realtime
}

@test "a hog of seconds behind thousands of newer threads is one stall, with its cause" {
	watch --count 1 --duration 3
	start "$HELPERS/sleepers" 8000 >crowd
	eventually grep -q ready crowd
	starve_again 3000
	finish
	assert_equal "$(why "map(select(.end_ns > $HOG_START and .start_ns < $HOG_END) |
		\"\(.cause) \(.culprit.pid) \(.length_ns > 2.5e9)\") | join(\", \")")" "realtime $HOG_PID true"
}

@test "on a single CPU, a long search for the hog is not blamed for the stall" {
	watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--history 100ms --threshold 20ms --duration 0
	start taskset -c 0 "$HELPERS/sleepers" 4000 >crowd
	eventually grep -q ready crowd
	starve_again 50
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt || fail "$(cat log)"
	stop
	assert_equal "$(blamed .culprit.function)" hog_spin
}
