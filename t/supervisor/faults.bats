#!/usr/bin/env bats
# Faults while watching: nothing is lost, and watching goes on.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch

assert_still_watching() {
	starve 1000
	eventually grep -q "verdict:.* pid=$HOG_PID .*hog_spin" profile.txt || fail "$(cat log)"
	stop
}

quick() {
	watch --threshold 100ms --duration 100ms "$@"
}

@test "a session that finds the disk full is written, whole, once there is room" {
	mkdir disk
	watch_with unshare --mount bash -c 'mount -t tmpfs -o size=256k none disk && exec "$@"' - \
		poor-perf --cpu "$CPU" --output disk/profile.txt --control control --duration 200ms
	disk=/proc/$WATCHDOG/root$PWD/disk
	refute cp /dev/zero "$disk/filler"
	kill -USR1 "$WATCHDOG"
	logged 'No space left on device; the recording is kept in /'
	assert_equal "$(wc -l <"$disk/profile.txt")" 1
	rm "$disk/filler"
	logged 'can be written again'
	request "$disk/profile.txt"
	run -0 --separate-stderr poor-perf report sessions --strict "$disk/profile.txt"
	assert_equal "${#lines[@]}" 3
	refute_output --partial 'cut short'
	stop
	run -0 poor-perf convert "$TMPDIR"/poor-perf-kept.0/*.data
}

# Those of a noisy host too, whatever their cause.
each_stall_counted() {
	[[ $(awk '/^poor_perf_stalls_total/ && !/"self"/ { sum += $2 } END { print sum }' m.prom) == \
		$(grep -c 'is late; profiling' log) ]]
}

# Sets $HOGS to a pattern for their pids. After 950 ms in all, the kernel would let the heartbeat in.
starve_three_times() {
	HOGS=
	for _ in 1 2 3; do
		starve_again 250
		HOGS+=${HOGS:+|}$HOG_PID
	done
}

# verdicts_logged N PATTERN: on those hogs.
verdicts_logged() {
	[[ $(grep -Ec "starved for .* hog \(pid ($HOGS),.*$2" log) == "$1" ]]
}

@test "while the output cannot be written, each stall has its verdict, once, and its count" {
	quick --armed --metrics m.prom
	rm profile.txt && mkdir profile.txt
	kill -USR1 "$WATCHDOG"
	logged 'Is a directory'
	starve_three_times
	eventually verdicts_logged 3 hog_spin || fail "$(cat log)"
	eventually each_stall_counted || fail "$(cat log m.prom)"
	rmdir profile.txt
	stop
	assert verdicts_logged 3 ''
	assert each_stall_counted
	assert_equal "$(grep -Ec "verdict:.* pid=($HOGS) .*hog_spin" profile.txt)" 3
}

@test "while the worker is stuck, each stall has the snapshot's verdict and its count" {
	fake_perf <<<'[[ $1 == script && -e hold ]] && { touch held; while [[ -e hold ]]; do sleep 0.1; done; }'
	quick --armed --perf ./perf --metrics m.prom
	touch hold
	kill -USR1 "$WATCHDOG"
	eventually test -e held
	starve_three_times
	eventually verdicts_logged 3 'not profiled yet' || fail "$(cat log)"
	eventually each_stall_counted || fail "$(cat log m.prom)"
	rm hold
	stop
	assert verdicts_logged 3 hog_spin
	assert each_stall_counted
}

@test "an output that is deleted or rotated is made anew" {
	quick
	request
	mv profile.txt rotated.txt
	request
	rm profile.txt
	assert_still_watching
	assert_equal "$(grep -c ': done$' rotated.txt)" 1
}

@test "a link planted at the output later is not followed" {
	quick
	echo precious >victim
	ln -sf victim profile.txt
	kill -USR1 "$WATCHDOG"
	logged 'symbolic link'
	rm profile.txt
	eventually sessions_done 1
	assert_equal "$(<victim)" precious
	assert_still_watching
}

@test "a blocked pipe holds sessions back, and stalls are still caught" {
	mkfifo pipe
	exec {reader}<>pipe
	watch_with poor-perf --cpu "$CPU" --control control --threshold 100ms --duration 300ms \
		--frequency 9000 >pipe
	kill -USR1 "$WATCHDOG"
	logged 'output is blocked'
	starve 800
	logged 'is late; profiling'
	start cat pipe >profile.txt
	eventually sessions_done 2
	stop
	exec {reader}<&-
	assert_equal "$(blamed .culprit.function)" hog_spin
}

@test "SIGTERM with a blocked pipe keeps the recording, and says where" {
	mkfifo pipe
	exec {reader}<>pipe
	watch_with poor-perf --cpu "$CPU" --control control --duration 300ms --frequency 9000 >pipe
	kill -USR1 "$WATCHDOG"
	logged 'output is blocked'
	stop 1
	exec {reader}<&-
	assert [ -s "$(sed -n 's/.*the recording is kept in //p' log)" ]
}

@test "a blocked standard error delays no session" {
	mkfifo pipe
	exec {reader}<>pipe
	refute dd if=/dev/zero of=pipe oflag=nonblock bs=4096 status=none
	start_watchdog poor-perf --cpu "$CPU" --control control --output profile.txt --duration 50ms 2>pipe
	eventually grep -q 'watchdog mode started' profile.txt
	request
	request
	stop
	exec {reader}<&-
}

@test "a perf killed during a session is reported, and the next session works" {
	watch --threshold 100ms --duration 1500ms
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	kill -KILL "$(child_named 'record.* -C .* -F ')"
	logged 'perf was killed by signal 9'
	assert_still_watching
	assert grep -q ': failed: perf was killed' profile.txt
	assert_nothing_left
}

@test "a perf that hangs during a session is killed, and stalls are caught meanwhile" {
	watch --threshold 100ms --duration 1500ms
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	kill -STOP "$(child_named 'record.* -C .* -F ')"
	starve 2000 -p other
	starve 800
	eventually grep -q "verdict:.* pid=$HOG_PID .*hog_spin" profile.txt
	logged 'perf hung and was killed'
	request
	stop
	assert_nothing_left
}

@test "a perf that is removed and then replaced is used again" {
	fake_perf </dev/null
	quick --perf ./perf
	rm perf
	request
	assert grep -q 'failed: cannot run ./perf' profile.txt
	fake_perf </dev/null
	assert_still_watching
}

@test "when conversion fails, the recording is kept and the message says where" {
	fake_perf <<<'[[ $1 == script ]] && { echo broken >&2; exit 1; }'
	run -1 poor-perf --mode oneshot --perf ./perf --cpu "$CPU" --duration 100ms
	assert_equal "${#lines[@]}" 1
	assert_output --regexp 'broken.*the recording is kept in /'
	run -0 poor-perf convert "${output##* kept in }"
}

@test "a killed worker's session is written by the next worker" {
	fake_perf <<<'[[ $1 == script && -e hold ]] && { rm hold; touch held; exec sleep 60; }'
	quick --perf ./perf
	touch hold
	kill -USR1 "$WATCHDOG"
	eventually test -e held
	kill -KILL "$(pgrep -P "$WATCHDOG" -x poor-perf-work)"
	eventually sessions_done 1
	assert grep -q 'worker was killed by signal 9.*starting another' log
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
	assert_still_watching
	assert_nothing_left
}

kill_watchdog() {
	kill -KILL "$WATCHDOG"
	eventually bash -c "! pgrep -f '[p]erf .*$TMPDIR'"
}

@test "after SIGKILL at any moment no perf survives, and the next start cleans up and appends" {
	for recorder in --frequency=997 --history=1s; do
		watch "$recorder" --duration 60
		kill -USR1 "$WATCHDOG"
		eventually is_sampling
		kill_watchdog

		# While perf starts, samples, stops, and is converted.
		for moment in 0.05 0.35 0.55; do
			quick "$recorder"
			request
			kill -USR1 "$WATCHDOG"
			sleep "$moment"
			kill_watchdog
		done
	done
	printf '123;1;45;cut;/bi' >>profile.txt
	quick
	assert_still_watching
	assert_nothing_left
	assert sessions_done 7
	assert_equal "$(grep -c '^# .*watchdog mode started' profile.txt)" 9
}

@test "a flood on the control FIFO is a few sessions, and a stall is still caught" {
	quick --max-sessions 3
	start yes >control
	logged 'ignoring requests'
	assert_still_watching
	assert_equal "$(grep -c 'woke up by control fifo' profile.txt)" 3
}

@test "a second instance cannot take the control FIFO" {
	quick
	run -1 poor-perf --cpu "$CPU" --control control
	assert_output --partial 'another poor-perf is listening'
	echo >control
	eventually sessions_done 1
	stop
}

@test "two instances write one file without mixing their sessions" {
	watch --duration 50ms --frequency 9000 --control other
	other=$WATCHDOG
	watch --duration 50ms --frequency 9000 --cpu 0
	for round in 1 2 3; do
		kill -USR1 "$other" "$WATCHDOG"
		eventually sessions_done $((round * 2))
	done
	stop
	run -0 awk -F';' '
		/profiling cpu:/ { if (open) print "mixed"; open = 1; cpu = substr($0, length($0)) }
		/^[0-9]/ && (!open || $2 != cpu) { print "stray row" }
		/: done$/ { open = 0 }' profile.txt
	assert_output ""
}

@test "things planted in the temporary directory are neither followed nor removed" {
	mkdir -m 700 victim "$TMPDIR/poor-perf-work.foreig"
	touch victim/precious "$TMPDIR/poor-perf-work.foreig/theirs"
	chown 65534 "$TMPDIR/poor-perf-work.foreig"
	ln -s ../victim "$TMPDIR/poor-perf-work.linked"
	ln -s ../victim "$TMPDIR/poor-perf-kept.0"
	chown -h 65534 "$TMPDIR/poor-perf-kept.0"
	fake_perf <<<'[[ $1 == script ]] && exit 1'
	run -1 poor-perf --mode oneshot --perf ./perf --duration 50ms
	assert_output --partial 'belongs to user 65534'
	assert_equal "$(ls victim)" precious
	assert [ -e "$TMPDIR/poor-perf-work.foreig/theirs" ]
}

@test "a temporary directory that a cleaner removed is made anew" {
	for recorder in --duration=100ms --history=1s; do
		quick "$recorder"
		rm -r "${TMPDIR:?}"/*
		assert_still_watching
		assert_nothing_left
	done
}

@test "while TMPDIR itself is gone no file is written elsewhere, and sessions go on when it is back" {
	# shellcheck disable=SC2016
	fake_perf <<<'echo "$*" >>commands'
	for recorder in --duration=100ms --history=1s; do
		quick --perf ./perf "$recorder"
		rm -r "${TMPDIR:?}"
		kill -USR1 "$WATCHDOG"
		eventually grep -q ': failed: ' profile.txt
		logged 'cannot make a temporary directory in'
		mkdir "$TMPDIR"
		assert_still_watching
		refute grep -E -- '-o /[^/]*$|-o /[^/]* ' commands
		rm profile.txt
	done
}

@test "with no descriptors left a stall is held, and written when there are some" {
	quick
	prlimit --pid "$WATCHDOG" --nofile=3:
	starve 300
	logged 'Too many open files'
	prlimit --pid "$WATCHDOG" --nofile=1024:
	eventually grep -q 'failed: .*Too many open files' profile.txt
	assert grep -q ": stall: cpu=$CPU" profile.txt
	# Without a snapshot nobody saw the hog leave, and one that followed at once would be the same stall.
	eventually grep -q ': stall.* ongoing=0' profile.txt
	assert_still_watching
}

@test "with no memory left a stall is still written, from the snapshot" {
	! grep -q __asan_init "$BUILD/poor-perf" || skip "the sanitizer's own allocator cannot run out"
	quick
	prlimit --pid "$WATCHDOG" --as=1:
	starve 300
	eventually grep -q "verdict: cause=realtime pid=$HOG_PID" profile.txt || fail "$(cat log)"
	prlimit --pid "$WATCHDOG" --as=unlimited:
	assert_still_watching
}
