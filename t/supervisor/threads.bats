#!/usr/bin/env bats
# --thread on a real application, which the trace is read for as it comes. t/replay has every
# kind of miss.

load ../helpers/cgroups
load ../helpers/watch
load ../helpers/misses

teardown() {
	common_teardown
	[[ ! ${CGROUP:-} ]] || eventually rmdir "$CGROUP"
}

keep_off_cpu() {
	local task mask
	for task in /proc/"$WATCHDOG"/task/* $(pgrep -P "$WATCHDOG" | sed 's,^,/proc/,'); do
		mask=$(awk '$1 == "Cpus_allowed:" { print $2 }' "$task/status" 2>/dev/null) || continue
		((!(0x${mask##*,} >> CPU & 1))) || return
	done
}

all_yield() { [[ $(ps -o cls= --ppid "$WATCHDOG" | sort -u | xargs) == IDL ]]; }

bytes_read_by_perfs() {
	pgrep -P "$WATCHDOG" -x perf | sed 's,.*,/proc/&/io,' | xargs cat |
		awk '/^rchar/ { sum += $2 } END { print sum }'
}

@test "a thread is watched by name across restarts, and its sleep is no stall" {
	watch_threads --thread 'ser*' --threshold 5ms
	miss sleeps -u 300000
	cp truth slept
	miss burst -u 20000
	cp truth first
	miss poller -u 30000
	stop
	assert_root realtime burst_work
	cp first truth && read_truth
	assert_root realtime burst_work
	assert_miss 'thread servo 80' '"\(.source) \(.subject.thread) \(.subject.priority)"'
	read_truth slept
	assert_equal "$(why "map(select(.subject.tid == $TID and .start_ns < $FROM + 290e6 and .end_ns > $FROM + 290e6))")" '[]'
	assert_nothing_left
}

@test "a thread given by id is watched, with nothing of ours on its CPU" {
	start taskset -c "$CPU" yes >/dev/null
	eventually grep -qx yes "/proc/$PID/comm"
	watch_threads --thread "$PID" --threshold 10ms
	assert keep_off_cpu
	refute pgrep -P "$WATCHDOG" -f -- ' -F '
	starve 100 -s $(($(now_ns) + 300000000))
	stop
	assert_equal "$(behind_hog yes | jq -r '"\(.cause) \(.culprit.function)"')" 'realtime hog_spin'
}

@test "an inversion names the waiter, the holder and the one between, each with its function" {
	watch_threads --thread servo --threshold 2ms
	miss inversion -u 40000
	stop
	assert_root inversion rebuild_grid
	assert_miss '["servo publish","logger flush_queue","mapper rebuild_grid"]' '.chain | map("\(.thread) \(.function)")'
	assert grep -q 'try: give that mutex PTHREAD_PRIO_INHERIT' log
}

# spend_quota [SERVO OPTION...]
spend_quota() {
	CGROUP=$(make_cgroup cpu "poor-perf-test.$BASHPID") || missing "cannot make a cgroup"
	set_quota "$CGROUP" 20000 100000
	watch_threads --thread servo --threshold 10ms
	within "$CGROUP" taskset -c "$CPU" "$HELPERS/servo" -c "$CPU" -s quota -u 50000 -g 1500 "$@" >truth
	read_truth
	stop
	assert_root throttled
	assert_miss "/${CGROUP##*/} 20000 100000" '.culprit | "\(.limited_cgroup) \(.quota_us) \(.period_us)"'
}

@test "a spent quota is given with its cgroup and its limit" {
	spend_quota
}

@test "a spent quota is given also for a thread that ends with its miss" {
	spend_quota -e
}

@test "a miss of seconds is one stall, with all its length" {
	watch_threads --thread servo --threshold 10ms
	miss poller -u 1600000
	stop
	assert_miss true '.length_ns > 1.59e9 and (.ongoing | not)'
	assert_miss "$ROOT" '.breakdown[0].tid'
	assert_equal "$(why "map(select(.length_ns > 1e9)) | length")" 1
}

@test "with --cpu too, the heartbeat and the thread each have their stall" {
	watch --thread servo --threshold 20ms --duration 0
	miss poller -u 200000
	eventually grep -q "cpu $CPU starved" log
	stop
	assert_equal "$(why "map(select(.culprit.tid == $ROOT).source) | unique | join(\" \")")" 'heartbeat thread'
}

@test "beside a real-time thread and an idle one of its name, we keep to the idle one's CPU, and yield" {
	cp "$(command -v sleep)" twin
	start taskset -c 0 ./twin 60
	watch_threads --thread twin
	start chrt --fifo 1 taskset -c "$CPU" ./twin 60
	eventually keep_off_cpu
	eventually all_yield
}

@test "while nothing is wrong nothing is written, and a session has no perf start or read /proc" {
	watch_threads --thread servo --threshold 10ms
	perfs=$(pgrep -P "$WATCHDOG" -x perf)
	miss sleeps -u 300000
	assert_equal "$(find "$TMPDIR" ! -type d)" ''
	before=$(bytes_read_by_perfs)
	miss burst -u 40000
	logged 'wrote a session'
	assert_equal "$(pgrep -P "$WATCHDOG" -x perf)" "$perfs"

	# Only our commands, of some bytes each.
	assert [ $(($(bytes_read_by_perfs) - before)) -lt 8192 ]
}
