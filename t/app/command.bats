#!/usr/bin/env bats
# poor-perf -- COMMAND: the command runs as it would alone, and --fail cannot pass by being blind.
# shellcheck disable=SC2016 # scripts for another shell

load ../helpers/watch

setup() {
	common_setup
	need_perf
}

watched() {
	poor-perf --control control "$@"
}

@test "the command has its own environment, limits, affinity, priority, signals, files and output" {
	describe='env | grep -v ^_= | sort; ulimit -a; chrt -p $$ | cut -d: -f2; nice; umask; ls /proc/$$/fd
		grep -E "^(Sig[BI]|Cpus_allowed:|NoNewPrivs|Seccomp:)" /proc/self/status; cat /proc/$$/cgroup; cat'
	nice taskset -c 0 sh -c "$describe" <<<input >alone
	nice taskset -c 0 poor-perf --control control -- sh -c "$describe" <<<input >beside 2>log
	diff alone beside
	assert grep -q '^watched for' log
	assert_equal "$(echo *)" 'alone beside control log tmp'
	assert_nothing_left
}

@test "the command's own failure comes first, and a signal reaches it and then ends us" {
	run -7 watched --fail --thread nobody -- sh -c 'exit 7'
	start_watchdog poor-perf --control control -- sh -c 'echo >begun; exec sleep 60' 2>log
	eventually test -e begun
	kill -TERM "$WATCHDOG"
	finish 143
	assert grep -Eq '^(sh|sleep) \(tid [0-9]+.*\): no cycle was found$' log
	assert_nothing_left
}

@test "a command does not run if it cannot be watched" {
	run -1 watched --perf /no/perf -- touch ran
	assert_output --partial 'cannot run /no/perf'
	assert [ ! -e ran ]
	assert_nothing_left
}

@test "--fail exits 4 if nothing was judged, or the watchdog or its perf died" {
	run -4 watched --fail --thread nobody -- true
	assert_line --partial 'no thread to be watched was seen'
	run -4 watched --fail --threshold 1m --deadline 1ms -- true
	assert_line --partial 'no cycle was found, so nothing was held to --deadline'
	sibling='$(pgrep -P $PPID -x poor-perf)'
	run -4 watched --fail --threshold 1m -- sh -c "kill $sibling; while [ \"$sibling\" ]; do sleep 0.1; done"
	assert_line --regexp '^watched for .*, and not for the last '
	run -4 watched --fail --threshold 1m -- sh -c "pkill -KILL -P $sibling -f sched_switch; sleep 1"
	assert_line --regexp '^watched for .*, but poor-perf was blind'
}
