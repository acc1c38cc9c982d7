#!/usr/bin/env bats
# What the service is made of, without systemd: its settings, log rotation and capabilities.
# The unit itself runs in make check-vm.

load helpers/common

@test "the shipped settings are valid, and so is each one that is commented out" {
	need_perf
	sed -E "s|= /(var\|run)/.*/|= $PWD/|; s|/usr/local/bin/on-stall|/bin/true|" \
		"$TOP/share/poor-perf.conf" >shipped.conf
	run -0 poor-perf --config shipped.conf --dry-run
	sed -E 's/^#([a-z])/\1/' shipped.conf >all.conf
	run -0 poor-perf --config all.conf --dry-run
	assert_output --partial "record"
}

@test "logrotate sets a profile aside whole, and leaves the one that max-size made" {
	need_program logrotate
	mkdir -m 700 log
	sed "s|/var/log/poor-perf|$PWD/log|" "$TOP/share/poor-perf.logrotate" >rotation
	chmod 644 rotation
	echo newer >log/profile.txt
	echo older >log/profile.txt.1

	run -0 logrotate --force --state state rotation
	assert_output ""
	assert [ ! -e log/profile.txt ]
	assert_equal "$(cat log/profile.txt-* log/profile.txt.1)" $'newer\nolder'
}

# A place that another user can reach, unlike the build and bats's own directories.
setup_user() {
	need_perf
	need_program setpriv
	CPU=$(($(nproc) - 1))
	((CPU > 0)) || skip "one CPU"
	HOME_OF_USER=$(mktemp -d /tmp/poor-perf-user.XXXXXX)
	cp "$BUILD/poor-perf" "$(command -v perf)" "$HOME_OF_USER"
	chown nobody "$HOME_OF_USER"
	cd "$HOME_OF_USER" || return
	SAMPLE=+perfmon
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || SAMPLE=+sys_admin
	take_starvation_lock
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

@test "without either of those two, the watchdog says at the start which it lacks" {
	setup_user
	run -1 as_user "$SAMPLE" --cpu $CPU
	assert_output --partial CAP_SYS_NICE

	(($(</proc/sys/kernel/perf_event_paranoid) > 0)) || return 0
	run -1 as_user +sys_nice --cpu $CPU
	assert_output --partial CAP_PERFMON
}

@test "the manual's other capabilities name the functions of root's program and of the kernel" {
	setup_user
	start as_user "$SAMPLE",+sys_nice,+sys_ptrace,+dac_read_search,+syslog \
		--cpu $CPU --duration 0.3 --count 1 --call-graph --output profile.txt 2>log
	eventually grep -q "watching cpu" log
	install -m 700 "$HELPERS/hog" "$BATS_TEST_TMPDIR/hog"
	"$BATS_TEST_TMPDIR/hog" -c $CPU -t 2000 -w syscall
	wait "$PID"

	run -0 poor-perf report top --by function profile.txt
	assert_output --regexp 'chacha|random'
	run -0 poor-perf report top --by file profile.txt
	assert_output --partial "<kernelmain>"
}
