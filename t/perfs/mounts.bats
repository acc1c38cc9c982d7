#!/usr/bin/env bats
# Tracepoints on a machine that has not mounted tracefs, which is a mount namespace here.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/counting

GETPGID=syscalls:sys_enter_getpgid

setup() {
	common_setup
	need_perf
	unshare --mount true || missing "cannot make a mount namespace"
}

# without_tracefs COMMAND...: runs it, and leaves the mounts that it added in the file "added".
without_tracefs() {
	run -0 --separate-stderr unshare --mount --propagation private sh -ec '
		findmnt -rnt tracefs,debugfs -o TARGET | sort -r | xargs -r umount --no-mtab
		findmnt -rno TARGET,FSTYPE >before
		"$@"
		findmnt -rno TARGET,FSTYPE | grep -vxFf before >added || true' sh "$@"
}

assert_nothing_mounted() {
	assert_equal "$(<added)" ''
}

@test "ask uses tracepoints and probes, and leaves no mount" {
	without_tracefs poor-perf ask
	assert_line --regexp '^retransmits +yes '
	assert_nothing_mounted
	without_tracefs poor-perf ask calls "$HELPERS/known:counted_function" -- "$HELPERS/known" calls 9
	assert_line --partial 'was called 9 times'
	assert_nothing_mounted
}

@test "the perfs of stat and run find their tracepoints, and leave no mount" {
	without_tracefs poor-perf stat --csv --event $GETPGID -- "$HELPERS/known" syscalls 10
	assert_cell $GETPGID 10
	assert_nothing_mounted
	without_tracefs poor-perf run -o r -- ls -l /proc/self/fd/
	refute_regex "${stderr?}" tracefs
	refute_line --regexp ' -> /$'
	assert_nothing_mounted
}

@test "the watchdog traces, and neither it nor check leaves a mount" {
	without_tracefs poor-perf --mode oneshot --cpu 0 --duration 1 --event sched:sched_switch -o profile
	grep -q 'sched:sched_switch' profile
	assert_nothing_mounted
	without_tracefs sh -c 'poor-perf check || [ $? = 1 ]'
	assert_output --partial 'perf version'
	assert_nothing_mounted
}

@test "on a kernel without detached mounts, tracefs is mounted and that is said" {
	need_program strace
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 without_tracefs \
		strace -o calls -e inject=fsopen:error=ENOSYS poor-perf ask retransmits --dry-run
	assert_equal "$(<added)" '/sys/kernel/tracing tracefs'
	assert_regex "$stderr" 'tracefs is now mounted on /sys/kernel/tracing'
}
