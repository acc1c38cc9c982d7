#!/usr/bin/env bats
# Busy CPUs, misses in quick succession, and floods of them.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch
load ../helpers/misses
load ../helpers/blind

teardown() {
	common_teardown
	! mountpoint -q tmp || eventually umount tmp
}

# switch_often CPU: two threads that wake each other, some 300,000 times a second.
switch_often() {
	start taskset -c "$1" perf bench sched pipe --threaded --loop 1000000000 >/dev/null
	NEIGHBOUR=$PID
}

has_one_tracer_with() { [[ $(tracer) == "$(child_named "$1")" && $(tracer | wc -l) == 1 ]]; }

causes_of_staged() {
	export TID FROM TO ROOT
	while read -r TID FROM TO ROOT _; do
		of_miss "\"\(.cause) \(.culprit.tid == $ROOT) \(.culprit.function)\""
	done <truth | uniq -c | xargs
}

@test "a busy neighbour loses its own detail, gets it back, and costs the watched thread nothing" {
	watch_threads --thread servo --threshold 5ms --metrics m.prom
	switch_often 0
	logged 'cpu 0 has up to [0-9]+ scheduler and interrupt events a second'
	eventually has_one_tracer_with 'CPU > 0'
	miss burst -u 20000 -n 5
	kill "$NEIGHBOUR"
	logged 'tracing in full again'
	stop
	assert_equal "$(causes_of_staged)" '5 realtime true burst_work'
	assert_equal "$(metric trace_shed)" 0
}

@test "on a busy CPU itself, a real-time heartbeat's stall still has its culprit" {
	watch --priority 85 --threshold 5ms
	switch_often "$CPU"
	eventually has_one_tracer_with "CPU > $CPU"
	starve 100 -P 90
	stop
	assert_equal "$(during_hog '"\(.cause) \(.culprit.pid) \(.culprit.function)"')" "realtime $HOG_PID hog_spin"
}

@test "with --history alone, the session of one miss makes no hole for the next" {
	watch --history 2s -g
	miss inversion -u 200000 -n 5 -g 130 -f control
	stop
	assert_equal "$(causes_of_staged)" '5 inversion true rebuild_grid'
	assert_equal "$(why 'map(select(.subject).exact) | all')" true
}

@test "a flood is counted whole, and a short miss of a new kind in it is explained, all within a small TMPDIR" {
	mount -t tmpfs -o size=16m none tmp
	watch_threads --thread servo --threshold 1s --metrics m.prom
	miss overrun -u 2000 -g 3 -n 400 -f control
	miss sleeps -u 1000 -g 0 -f control
	stop
	assert_miss 'blocked sleep' '.chain[0] | "\(.kind) \(.wait)"'
	# If the wake-up was later than the sleep is long, that is rightly the cause.
	if (($(awk '{ print $3 - $2 }' truth) < 2000000)); then
		assert_miss 'blocked sleep' '"\(.cause) \(.culprit.wait)"'
	fi
	assert_equal "$(metric 'misses_total{source="late"}') $(why 'map(1 + .alike) | add')" '401 401'
	assert [ "$(why length)" -lt 140 ]
	refute grep -E 'free|space|restarting' log
}

@test "a TMPDIR that is too small is said at the start" {
	mount -t tmpfs -o size=1m none tmp
	watch
	assert grep -Eq "$TMPDIR has 1.0 MiB free, and a session may need [0-9]+; " log
}

@test "the worker yields to other cgroups too, until it is hurried" {
	[[ -e /sys/fs/cgroup/cpu/cpu.shares ]] || grep -qw cpu /sys/fs/cgroup/cgroup.subtree_control ||
		skip "the CPU controller is not in use"
	fake_perf <<<'[[ $1 != script ]] || until [[ -e go ]]; do sleep 0.02; done'
	watch --duration 10ms --perf ./perf
	kill -USR1 "$WATCHDOG"
	eventually pgrep -P "$WATCHDOG" -x poor-perf-work
	worker=$(pgrep -P "$WATCHDOG" -x poor-perf-work)
	eventually grep -q ':/poor-perf.idle$' "/proc/$worker/cgroup"
	eventually pgrep -P "$worker" -f script
	policies() { [[ $(ps -o cls= -p "$worker" --ppid "$worker" | xargs) == "$1" ]]; }
	assert policies 'IDL IDL'
	kill "$WATCHDOG"
	eventually policies 'TS TS'
	touch go
	finish
	assert_equal "$(find /sys/fs/cgroup -maxdepth 2 -name poor-perf.idle)" ''
}
