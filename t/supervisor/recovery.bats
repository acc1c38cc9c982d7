#!/usr/bin/env bats
# After a perf, a worker or the watchdog itself has failed, the next session works.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/requests

@test "a perf that is removed and then replaced is used again" {
	fake_perf </dev/null
	watch --duration 50ms --perf ./perf
	rm perf
	request
	assert grep -q 'failed: cannot run ./perf' profile.txt
	fake_perf </dev/null
	request
	stop
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
}

@test "a perf that cannot wait is fallen back from, with a notice" {
	fake_perf <<-'END'
		[[ $* == *--control=* ]] && { echo "unknown option control" >&2; exit 129; }
	END
	watch --perf ./perf --history 1s --duration 100ms
	request
	stop
	assert grep -q 'falling back from --history.*unknown option' log
	assert grep -q 'recorder=cold' profile.txt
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
	watch --duration 100ms --perf ./perf
	touch hold
	kill -USR1 "$WATCHDOG"
	eventually test -e held
	kill -KILL "$(pgrep -P "$WATCHDOG" -x poor-perf-work)"
	eventually sessions_done 1
	assert grep -q 'worker was killed by signal 9.*starting another' log
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
	request
	stop
	assert_nothing_left
}

kill_watchdog() {
	kill -KILL "$WATCHDOG"
	wait "$WATCHDOG" || true
	eventually refute perfs_left
}

@test "after SIGKILL at any moment no perf survives, and the next start cleans up and appends" {
	for recorder in --frequency=997 --history=1s; do
		watch "$recorder" --duration 60
		kill -USR1 "$WATCHDOG"
		eventually is_sampling
		kill_watchdog

		# While perf starts, samples, stops, and is converted.
		for moment in 0.05 0.35 0.55; do
			watch --duration 100ms "$recorder"
			request
			kill -USR1 "$WATCHDOG"
			sleep "$moment"
			kill_watchdog
		done
	done
	printf '123;1;45;cut;/bi' >>profile.txt
	watch --duration 100ms
	request
	stop
	assert_nothing_left
	assert sessions_done 7
	assert_equal "$(grep -c '^# .*watchdog mode started' profile.txt)" 9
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

@test "while TMPDIR itself is gone no file is written elsewhere, and sessions go on when it is back" {
	# shellcheck disable=SC2016
	fake_perf <<<'echo "$*" >>commands'
	for recorder in --duration=100ms --history=1s; do
		watch --duration 100ms --perf ./perf "$recorder"
		rm -r "${TMPDIR:?}"
		kill -USR1 "$WATCHDOG"
		eventually grep -q ': failed: ' profile.txt
		logged 'cannot make a temporary directory in'
		mkdir "$TMPDIR"
		has_rows() { request && grep -Eq "^[0-9]+;$CPU;" profile.txt; }
		eventually has_rows
		stop
		refute grep -E -- '-o /[^/]*$|-o /[^/]* ' commands
		rm profile.txt
	done
}

@test "a waiting perf that dies is restarted, and the next session has its samples" {
	for recorder in --armed --history=1s; do
		rm -f profile.txt
		watch "$recorder" --duration 50ms
		kill -KILL "$(child_named 'record.* -C .* -F ')"
		logged 'killed by signal 9.*restarting'
		logged 'ready again'
		request
		stop
		recorder=${recorder#--}
		assert grep -q "recorder=${recorder%=*}" profile.txt
		assert grep -Eq "^[0-9]+;$CPU;" profile.txt
		assert_nothing_left
	done
}

@test "a perf killed during a session is reported, and the next session works" {
	watch --duration 60
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	kill -KILL "$(child_named 'record.* -C .* -F ')"
	logged 'perf was killed by signal 9'
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	starve 100 -p other
	stop
	assert grep -q ';hog_spin$' profile.txt
	assert grep -q ': failed: perf was killed' profile.txt
	assert_nothing_left
}

@test "a temporary directory that a cleaner removed is made anew" {
	for recorder in --duration=100ms --history=1s; do
		watch --duration 100ms "$recorder"
		rm -r "${TMPDIR:?}"/*
		request
		stop
		assert grep -Eq "^[0-9]+;$CPU;" profile.txt
		rm profile.txt
		assert_nothing_left
	done
}
