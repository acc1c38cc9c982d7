#!/usr/bin/env bats
# Sessions on request.

load ../helpers/requests

@test "a write to the control FIFO and SIGUSR1 each start a session" {
	watch --duration 100ms --count 2
	echo >control
	eventually sessions_done 1
	kill -USR1 "$WATCHDOG"
	finish
	assert_equal "$(grep -c ': woke up by control fifo$' profile.txt)" 2
	assert [ -p control ]
}

@test "what was left in the control FIFO starts no session, and spoils no later write" {
	mkfifo control
	exec {fifo}<>control
	printf 'old\n\0\nlate tid=1 fr' >&"$fifo"
	watch --duration 10ms --metrics m.prom
	logged "ignoring 'late tid=1 fr'"
	echo >&"$fifo"
	eventually sessions_done 1
	stop
	assert grep -qx 'poor_perf_sessions_total{trigger="control"} 1' m.prom
}

@test "a start without --control-group takes back what that gave, and nothing else" {
	watch --control-group 65534
	stop
	assert_equal "$(stat -c '%a %g' control)" '1660 65534'
	watch
	stop
	assert_equal "$(stat -c %a control)" 600
	chmod 660 control
	watch
	stop
	assert_equal "$(stat -c %a control)" 660
}

@test "a oneshot, and a start that is refused, leave the control FIFO only if it was there" {
	local oneshot=(poor-perf --mode oneshot --duration 10ms --output profile.txt --control control)
	run -0 "${oneshot[@]}"
	assert [ ! -e control ]
	mkfifo control
	run -0 "${oneshot[@]}"
	run -1 poor-perf --control control --perf /no/perf
	assert [ -p control ]
}

@test "a request within --cooldown waits for its end" {
	watch --duration 10ms --cooldown 1s
	request
	request
	stop
	run -0 sed -n 's/.* clock_ns=//p' profile.txt
	assert [ $((lines[1] - lines[0])) -ge 1000000000 ]
}

@test "SIGTERM during a profile writes what was recorded" {
	watch --duration 60
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	starve 200 -p other
	stop
	assert sessions_done 1
	assert grep -q ';hog;.*;hog_spin$' profile.txt
	assert_nothing_left
}

@test "--stat adds the CPU's counters to the session" {
	watch --duration 300ms --stat cpu
	request
	stop
	assert grep -Eq ": counters: .*cpu=$CPU" profile.txt
}

@test "a second instance cannot take the control FIFO" {
	watch --duration 50ms
	run -1 poor-perf --cpu "$CPU" --control control
	assert_output --partial 'another poor-perf is listening'
	echo >control
	eventually sessions_done 1
	stop
}

@test "without a history a late line says so, and starts a session as any write does" {
	watch --cold --duration 100ms
	echo "late tid=$$ from=1 to=2" >control
	eventually sessions_done 1
	stop
	assert grep -q 'no trace of the past.*--history' log
	assert_equal "$(why length)" 0
}

@test "--history reaches back into what an earlier session took from the ring" {
	watch --history 10s --duration 0
	starve 100 -p other -N early
	request
	request
	stop
	run -0 --separate-stderr poor-perf report top --session 2 --comm early profile.txt
	assert_line --index 0 --partial hog_spin
}
