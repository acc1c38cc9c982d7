#!/usr/bin/env bats
# --exec programs that are slow, and systemd's protocol.

load ../helpers/requests
load ../helpers/misses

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
