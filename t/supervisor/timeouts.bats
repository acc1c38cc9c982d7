#!/usr/bin/env bats
# A perf that hangs, or is slow to start, has 10 s. So that the file waits for those only once, the
# watchdogs of all but the first test are started before it.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch
load ../helpers/misses

# begin NAME ARGUMENT...: starts a watchdog in a directory of that name, with the fake perf that is on
# standard input.
begin() (
	mkdir -p "$BATS_FILE_TMPDIR/$1/tmp" && cd "$BATS_FILE_TMPDIR/$1" && fake_perf
	{
		TMPDIR=$PWD/tmp poor-perf "${@:2}" --perf ./perf --output profile.txt --control control >printed 2>log &
		echo $! >pid
		wait $! && echo 0 >status || echo $? >status
	} </dev/null >/dev/null 2>&1 3>&- &
)

setup_file() {
	((EUID == 0)) && command -v perf >/dev/null || return 0
	begin hung --mode oneshot <<<'trap "" INT TERM; sleep 987 & echo $! >>sleepers; wait'
	begin trial --cpu "$CPU" --cold --trace <<<'[[ $* != *sched_switch* ]] || exec sleep 60'
	begin refusal --cpu "$CPU" --history 1s --duration 100ms <<-'END'
		[[ $* == *sched_switch* ]] && { until [[ -e go ]]; do sleep 0.2; done; echo no >&2; exit 1; }
	END
	begin history --cpu "$CPU" --history 1s --duration 100ms <<-'END'
		[[ $* == *--control=* ]] && until [[ -e go ]]; do sleep 0.2; done
	END
	begin drill drill --cpu "$CPU" --history 1s --threshold 50ms --duration 0 <<-'END'
		[[ $* == *" -F "*--control=* ]] && sleep 11 && until [[ -e go ]]; do sleep 0.2; done
	END
	begin thread --thread servo --threshold 10ms <<-'END'
		[[ $* == *sched_switch* ]] && until [[ -e go ]]; do sleep 0.2; done
	END
}

teardown_file() {
	for pid in "$BATS_FILE_TMPDIR"/*/pid; do
		[[ ! -e $pid || -e ${pid%pid}status ]] || kill -KILL "$(<"$pid")"
	done
}

resume() {
	cd "$BATS_FILE_TMPDIR/$1" || return
	TMPDIR=$PWD/tmp
	eventually test -s pid
	WATCHDOG=$(<pid)
}

# end STATUS: as stop, for a watchdog that was resumed.
end() {
	[[ -e status ]] || kill -TERM "$WATCHDOG"
	eventually test -s status
	assert_equal "$(<status)" "$1"
}

@test "a perf that hangs during a session is killed, and stalls are caught meanwhile" {
	watch --cold --threshold 100ms --duration 1500ms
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

@test "a perf that hangs at the start is killed, with what it started" {
	resume hung
	eventually test -s status
	end 1
	assert_equal "$(wc -l <log)" 1
	assert grep -q 'perf hung and was killed' log
	for pid in $(<sleepers); do eventually has_ended "$pid"; done
	assert_nothing_left
}

@test "a slow trial does not cost the cold recorder its trace" {
	resume trial
	logged 'watching cpu'
	logged 'a trial of perf took over 10.0 s'
	logged 'cold recorder with trace'
	end 0
}

@test "a trace that is refused only after a slow start does not cost the history" {
	resume refusal
	logged 'watching cpu'
	touch go
	logged 'without a trace: .*status 1: no'
	logged 'the waiting perf is ready$'
	request
	end 0
	assert grep -q 'recorder=history' profile.txt
}

@test "a perf that is slow to start keeps the history and the trace, and a cold one stands in" {
	resume history
	logged 'watching cpu'
	logged 'has not started in 10.0 s; until it has, the cold recorder stands in'
	request
	assert grep -q 'recorder=cold' profile.txt

	kill -KILL "$(child_named ' -F .*--control=')"
	logged 'restarting the waiting perf'
	touch go
	logged 'the waiting perf is ready$'
	starve 700
	eventually grep -q "verdict:.* pid=$HOG_PID " profile.txt
	end 0
	assert grep -q 'recorder=history' profile.txt
	assert_equal "$(blamed '.breakdown[0].pid')" "$HOG_PID"
}

@test "while perf is slow to start that time is blind, and readiness waits" {
	resume thread
	logged 'no thread is watched'
	logged 'a miss could not have been recorded'
	refute grep 'watching cpu' log
	touch go
	logged 'watching cpu'
	miss poller -u 30000 -g 0
	end 0
	assert_root realtime
	assert_equal "$(poor-perf report why --json profile.txt | jq -c '[.blind[].reason] | unique')" '["start"]'
}

@test "a drill waits for a perf that is slow to start" {
	resume drill
	touch go
	eventually test -s status
	end 0
	assert grep -q '^first sample .* before the trigger$' printed
	refute grep -q 'has not started' printed log
}
