#!/usr/bin/env bats
# What each of the service's capabilities allows, without systemd.
# The unit itself runs in make check-vm.

load ../helpers/watch

# A place that another user can reach, unlike the build and bats's own directories.
setup_user() {
	need_program setpriv
	HOME_OF_USER=$(mktemp -d /tmp/poor-perf-user.XXXXXX)
	cp "$BUILD"/poor-perf{,-converter} "$(command -v perf)" "$HOME_OF_USER"
	chown nobody "$HOME_OF_USER"
	cd "$HOME_OF_USER" || return
	SAMPLE=+perfmon
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || SAMPLE=+sys_admin
}

teardown() {
	common_teardown
	[[ -z ${HOME_OF_USER:-} ]] || rm -rf "$HOME_OF_USER"
}

# as_user CAPABILITIES ARGUMENT...: becomes poor-perf, run by nobody, with no real-time allowance.
as_user() {
	ulimit -r 0
	TMPDIR=$PWD PATH=$PWD:/usr/bin:/bin exec setpriv --reuid nobody --regid "$(id -g nobody)" \
		--clear-groups --inh-caps "$1" --ambient-caps "$1" poor-perf "${@:2}"
}

@test "an ordinary user with CAP_PERFMON and CAP_SYS_NICE passes the drill" {
	setup_user
	run -0 as_user "$SAMPLE",+sys_nice drill
}

@test "without CAP_PERFMON the watchdog refuses to start, and names it" {
	setup_user
	(($(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "this machine lets anyone sample"
	start as_user +sys_nice --cpu "$CPU" 2>log
	logged "CAP_PERFMON|watching cpu"
	run -0 cat log
	refute_output --partial "watching cpu"
}

# catch CAPABILITIES HOG-OPTION...: as nobody, profiles a hog of root's that only root can read.
catch() {
	install -m 700 "$HELPERS/hog" "$BATS_TEST_TMPDIR/hog"
	watch_with as_user "$1" --cpu "$CPU" --duration 0.3 --count 1 --output profile.txt
	HELPERS=$BATS_TEST_TMPDIR starve 1800 "${@:2}"
	finish
}

@test "CAP_PERFMON alone catches a hog from another CPU, and warns of what it lacks" {
	setup_user
	catch "$SAMPLE"
	run -0 --separate-stderr poor-perf report why profile.txt
	assert_output --regexp 'culprit +hog .*SCHED_FIFO'
	refute_output --partial hog_spin
	run -0 cat log
	assert_output --partial CAP_SYS_NICE
}

@test "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH add the functions of another user's program" {
	setup_user
	catch "$SAMPLE,+sys_ptrace,+dac_read_search"
	run -0 --separate-stderr poor-perf report top --pid "$HOG_PID" profile.txt
	assert_line --index 0 --partial hog_spin
}

@test "CAP_SYSLOG adds the functions of the kernel" {
	setup_user
	catch "$SAMPLE,+syslog" -w syscall
	run -0 --separate-stderr poor-perf report top --pid "$HOG_PID" profile.txt
	assert_line --index 0 --regexp '<kernelmain> 0x[0-9a-f]+ [a-z_]'
}
