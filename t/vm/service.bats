#!/usr/bin/env bats
# The unit, as installed, under the guest's systemd.

load vm/common

PROFILE=/var/log/poor-perf/profile.txt
DROP_IN=/run/systemd/system/poor-perf.service.d

settings_file() {
	systemctl cat poor-perf | sed -n 's/^ExecStart=.* --config //p'
}

# service SETTING...: starts it with the shipped settings, and these after them.
service() {
	cp "$(settings_file)" shipped.conf
	printf '%s\n' "duration = 1" "$@" >>"$(settings_file)"
	systemctl daemon-reload
	systemctl start poor-perf
}

property() {
	systemctl show --value --property "$1" poor-perf
}

journal() {
	journalctl --quiet --output cat "_SYSTEMD_INVOCATION_ID=$(property InvocationID)"
}

journal_has() {
	journal | grep -q "$1"
}

drop_in() {
	mkdir -p $DROP_IN
	printf '%s\n' "[Service]" "$@" >$DROP_IN/test.conf
}

teardown() {
	[[ ${POOR_PERF_GUEST:-} ]] || return 0
	journal
	common_teardown
	systemctl stop poor-perf
	[[ ! -f shipped.conf ]] || cp shipped.conf "$(settings_file)"
	rm -rf $DROP_IN /var/log/poor-perf /run/poor-perf
}

@test "the service names another user's hog, in the profile, the journal and the metrics" {
	mkdir -p /var/lib/prometheus/node-exporter
	local metrics=/var/lib/prometheus/node-exporter/poor-perf.prom
	service "metrics = $metrics"
	eventually journal_has "watching cpu"

	install -D -o nobody -m 700 "$HELPERS/hog" /home/private/hog
	setpriv --reuid nobody --inh-caps +sys_nice --ambient-caps +sys_nice \
		/home/private/hog -c "$CPU" -t "$STALL_MS"
	named $PROFILE
	eventually journal_has hog_spin
	eventually grep -qx "poor_perf_stalls_total{cpu=\"$CPU\",cause=\"realtime\"} 1" $metrics
	assert_equal "$(poor-perf report why --json $PROFILE |
		jq -r '.incidents | max_by(.length_ns).breakdown[0].comm')" hog
}

@test "the service names a function in a program that only a container can see" {
	need_cpus
	service
	# shellcheck disable=SC2016 # for the inner shell
	start unshare --mount sh -c 'mount -t tmpfs none /mnt && cp "$1" /mnt && shift &&
		exec /mnt/hog "$@"' - "$HELPERS/hog" -c "$CPU" -t "$STALL_MS"
	# The container's files can be reached only while the process exists.
	eventually journal_has "cpu $CPU is late"
	kill -STOP "$PID"
	named $PROFILE
}

@test "the control FIFO starts a session with kernel functions named, and logrotate rotates it" {
	service "cpu = 0" "history = 1s" "cooldown = 0"
	echo >/run/poor-perf/control
	eventually sessions_done 1 $PROFILE
	grep -qE ';0xffff[0-9a-f]+;[a-z_]' $PROFILE

	logrotate --force --state state "$(dirname "$(settings_file)")/logrotate.d/poor-perf"
	sessions_done 1 $PROFILE-*
	systemctl kill --kill-whom main --signal USR1 poor-perf
	eventually sessions_done 1 $PROFILE
}

@test "stopping the service during a session writes what was recorded" {
	service "cpu = $CPU" "duration = 100"
	echo >/run/poor-perf/control
	starve 2000
	systemctl stop poor-perf
	assert_equal "$(property Result)" success
	grep -q hog_spin $PROFILE
	run -0 ls -A /run/poor-perf
	assert_output control
}

@test "a member of control-group that opened the FIFO once is heard after a restart" {
	drop_in SupplementaryGroups=daemon
	service "control-group = daemon"
	local member=(setpriv --reuid nobody --regid daemon --clear-groups)
	run ! "${member[@]}" ls /run/poor-perf
	assert_equal "$(find /run/poor-perf -mindepth 1 -maxdepth 1 -perm /077)" /run/poor-perf/control

	mkfifo gate
	exec {gate}<>gate
	start "${member[@]}" sh -c 'exec 4<>/run/poor-perf/control; echo open; read -r _ <&5; echo >&4' \
		5<&"$gate" >out
	eventually grep -q open out
	systemctl restart poor-perf
	echo >&"$gate"
	eventually grep -q 'woke up by control fifo' $PROFILE
}

@test "systemd's watchdog leaves a healthy supervisor alone, and restarts a stuck one" {
	drop_in WatchdogSec=4 RestartSec=0 LimitCORE=0
	service
	sleep 10
	assert_equal "$(property NRestarts)" 0

	kill -STOP "$(property MainPID)"
	restarted() { [[ $(property NRestarts) == 1 && $(property ActiveState) == active ]]; }
	eventually restarted
}

@test "a bad setting fails the start, names its line, and is not retried" {
	run ! service "threshold = soon"
	assert_equal "$(property SubState)" failed
	eventually journal_has soon
}

@test "the service works as an ordinary user, with the manual's drop-in" {
	drop_in User=daemon \
		"AmbientCapabilities=CAP_PERFMON CAP_SYS_NICE CAP_IPC_LOCK CAP_SYSLOG" \
		"AmbientCapabilities=CAP_SYS_PTRACE CAP_DAC_READ_SEARCH CAP_SYS_ADMIN"
	service
	assert_equal "$(ps -o user= -p "$(property MainPID)")" daemon
	caught $PROFILE
}
