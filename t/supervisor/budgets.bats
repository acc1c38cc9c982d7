#!/usr/bin/env bats
# What a stall leads to under the budgets, in the metrics, for --exec and in the system's log.

load ../helpers/watch
load ../helpers/misses

two_stalls() {
	watch --cold --threshold 100ms --duration 50ms --metrics m.prom "$@"
	starve 500 -N first
	eventually sessions_done 1
	starve_again 500 -N second
	logged 'second.*not profiled'
	stop
}

@test "a stall within --cooldown is logged, written and counted, without a profile" {
	two_stalls --cooldown 1h
	assert grep -q 'real-time task: second .*not profiled: within --cooldown' log
	assert_equal "$(grep -c 'woke up' profile.txt)" 1
	assert_equal "$(blamed '"\(.session) \(.cause)"')" 'null realtime'
	assert_equal "$(metric "stalls_total{cpu=\"$CPU\",cause=\"realtime\"}")" 2
	assert_equal "$(metric 'sessions_total{trigger="watchdog"}')" 1
	assert_equal "$(metric unprofiled_stalls_total)" 1
	assert_equal "$(metric failures_total)" 0
	assert_equal "$(stat -c %a m.prom)" 644
}

@test "a stall beyond --max-sessions is logged without a profile" {
	two_stalls --max-sessions 1
	assert grep -q 'not profiled: beyond --max-sessions' log
	assert_equal "$(poor-perf report sessions --json profile.txt | jq '.sessions | length')" 1
}

@test "a stall that is over before its session has a sample is counted as such" {
	# shellcheck disable=SC2016
	fake_perf <<<'[[ $1 == record ]] && while [[ -e hold ]]; do sleep 0.05; done'
	watch --cold --perf ./perf --threshold 100ms --duration 100ms --count 1 --metrics m.prom
	touch hold
	starve 300
	eventually grep -q '^poor_perf_starved_seconds_total.* [0.]*[1-9]' m.prom
	eventually grep -qx "poor_perf_starved{cpu=\"$CPU\"} 0" m.prom
	rm hold
	finish
	assert_equal "$(metric unsampled_stalls_total)" 1
}

@test "--exec gets the verdict as JSON, at normal priority, after the session is written" {
	cat >'on stall' <<-'END'
		#!/bin/sh
		cat >verdict.json
		ps -o cls=,ni= -p $$ >class
		grep -c ': done$' profile.txt >done-then
		echo noise
	END
	chmod +x 'on stall'
	watch --cold --threshold 100ms --duration 200ms --count 1 --exec './on stall'
	starve 900
	finish
	assert_equal "$(jq -r '"\(.incidents[0].cause) \(.culprit.pid) \(.culprit.function)"' verdict.json)" \
		"realtime $HOG_PID hog_spin"
	assert_equal "$(xargs <class)" 'TS 0'
	assert_equal "$(<done-then)" 1
	refute grep -q noise profile.txt
}

@test "--syslog sends the verdict to the log socket" {
	need_program socat
	start socat -u UNIX-RECV:syslog - >told
	eventually test -S syslog
	mkdir dev
	ln -s "$PWD/syslog" dev/log
	touch dev/null
	# shellcheck disable=SC2016
	watch_with unshare --mount bash -c 'mount --bind /dev/null dev/null && mount --rbind dev /dev && exec "$@"' - \
		poor-perf --cpu "$CPU" --output profile.txt --control control --cold --threshold 100ms --duration 50ms --syslog
	starve 500
	eventually grep -Eq "<28>poor-perf\[$WATCHDOG\]: cpu $CPU starved for" told
	stop
}
