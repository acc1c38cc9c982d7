#!/usr/bin/env bats
# Budgets, metrics, --exec and systemd's protocol.

load ../helpers/watch

two_stalls() {
	watch --threshold 100ms --duration 50ms --metrics m.prom "$@"
	starve 500 -N first
	eventually sessions_done 1
	starve_again 500 -N second
	logged 'second.*not profiled'
	stop
}

metric() {
	awk -v name="poor_perf_$1" '$1 == name { print $2 }' m.prom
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

@test "a request within --cooldown waits for its end" {
	watch --duration 10ms --cooldown 1s
	request
	request
	stop
	run -0 sed -n 's/.* clock_ns=//p' profile.txt
	assert [ $((lines[1] - lines[0])) -ge 1000000000 ]
}

@test "--max-size rotates the output between sessions, and --keep-size drops the oldest" {
	mkdir kept
	touch kept/notes.data
	watch --duration 100ms --max-size 2K --keep kept --keep-size 1
	for round in 1 2 3; do
		kill -USR1 "$WATCHDOG"
		eventually bash -c "[[ \$(grep -c 'wrote a session' log) == $round ]]"
	done
	stop
	assert_equal "$(echo profile*)" 'profile.txt profile.txt.1'
	assert_equal "$(grep -c ': done$' profile.txt profile.txt.1 | xargs)" 'profile.txt:1 profile.txt.1:1'
	assert_equal "$(echo kept/*)" "kept/notes.data $(sed -n 's/.*and kept //p' log | tail -1)"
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
	watch --threshold 100ms --duration 200ms --count 1 --exec './on stall'
	starve 900
	finish
	assert_equal "$(jq -r '"\(.incidents[0].cause) \(.culprit.pid) \(.culprit.function)"' verdict.json)" \
		"realtime $HOG_PID hog_spin"
	assert_equal "$(xargs <class)" 'TS 0'
	assert_equal "$(<done-then)" 1
	refute grep -q noise profile.txt
}

@test "an --exec program that overstays is killed and counted, and watching goes on" {
	printf '#!/bin/sh\nsleep 987 &\necho $! >sleeper\nwait\n' >slow
	chmod +x slow
	watch --duration 10ms --exec ./slow --exec-timeout 300ms --metrics m.prom
	request
	logged 'slow was killed after 300 ms'
	eventually has_ended "$(<sleeper)"
	request
	stop
	assert_equal "$(metric failures_total)" 2
}

# ./slow runs until there is a file called go, and adds a line to runs.
make_slow_hook() {
	printf '#!/bin/sh\nuntil [ -e go ]; do sleep 0.05; done\ncat >>runs\n' >slow
	chmod +x slow
}

@test "a slow --exec program holds up no session, and is run for each" {
	make_slow_hook
	watch --duration 10ms --exec ./slow --exec-timeout 5m
	request && request && request
	refute test -e runs
	touch go
	stop
	assert_equal "$(wc -l <runs)" 3
}

@test "a stop does not wait for every run of a slow --exec program, and says how many it left out" {
	make_slow_hook
	watch --duration 10ms --exec ./slow --exec-timeout 5m --metrics m.prom
	request && request && request
	eventually grep -qx 'poor_perf_sessions_total{trigger="control"} 3' m.prom
	kill -TERM "$WATCHDOG"
	eventually grep -q 'stopping once' log
	stop
	assert grep -q 'without running ./slow for the last 3 of the sessions' log
	assert_equal "$(metric failures_total)" 3
}

@test "systemd is told of readiness, life and the end" {
	need_program socat
	start socat -u UNIX-RECV:notify - >told
	eventually test -S notify
	NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=300000 watch
	eventually grep -q 'READY=1WATCHDOG=1WATCHDOG=1' told
	stop
	eventually grep -q 'STOPPING=1' told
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
		poor-perf --cpu "$CPU" --output profile.txt --control control --threshold 100ms --duration 50ms --syslog
	starve 500
	eventually grep -Eq "<28>poor-perf\[$WATCHDOG\]: cpu $CPU starved for" told
	stop
}
