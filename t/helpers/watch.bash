# For tests of the watchdog: starting it, starving a CPU, and reading what it wrote.

load "${BASH_SOURCE[0]%/*}/common"

# The CPU that tests starve, while poor-perf has another.
export CPU=1

setup() {
	common_setup
	need_perf
	(($(nproc) >= 2)) || skip "needs two CPUs"
	take_starvation_lock
}

# What the watchdog made of a case that failed is all that a run elsewhere leaves.
teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || grep -shv '^poor-perf:  ' log | tail -12 || true
	common_teardown
}

start_watchdog() {
	start "$@"
	WATCHDOG=$PID
}

# watch_with COMMAND...: starts a watchdog, and waits until it is watching.
watch_with() {
	start_watchdog "$@" 2>log
	logged 'watching cpu'
}

# watch OPTION...: on $CPU, into profile.txt.
watch() {
	watch_with poor-perf --cpu "$CPU" --output profile.txt --control control "$@"
}

logged() {
	eventually grep -Eq -- "$1" log || fail "the log is: $(cat log)"
}

# starve MILLISECONDS [HOG OPTION...]: sets $HOG_PID, $HOG_START and $HOG_END.
starve() {
	taskset -c 0 "$HELPERS/hog" -c "$CPU" -t "$@" >truth
	read -r HOG_PID HOG_START HOG_END _ <truth
	export HOG_PID HOG_START HOG_END
}

heartbeat_sleeps() {
	grep -q '(heartbeat.*) S ' /proc/"$WATCHDOG"/task/*/stat
}

# starve_again MILLISECONDS [HOG OPTION...]: before the heartbeat's turn, it would be the same stall.
starve_again() {
	eventually heartbeat_sleeps
	starve "$@"
}

# finish [STATUS]: waits for the watchdog to exit by itself.
finish() {
	local status=0
	eventually has_ended "$WATCHDOG" || fail "the log is: $(cat log)"
	wait "$WATCHDOG" || status=$?
	((status == ${1:-0})) || fail "exit status $status; the log is: $(cat log)"
}

stop() {
	kill -TERM "$WATCHDOG"
	finish "$@"
}

has_ended() {
	[[ ! -e /proc/$1 ]] || grep -q '^State:.*zombie' "/proc/$1/status"
}

sessions_done() {
	[[ $(grep -c ': done$' "${2:-profile.txt}") -ge $1 ]]
}

# request [FILE]: asks for one more session, and waits until it is written.
request() {
	local before
	before=$(grep -c ': done$' "${1:-profile.txt}" 2>/dev/null || true)
	kill -USR1 "$WATCHDOG"
	eventually sessions_done $((${before:-0} + 1)) "$@" || fail "the log is: $(cat log)"
}

# why FILTER: applies a jq filter to the incidents.
why() {
	poor-perf report why --json profile.txt | jq -r ".incidents | $1"
}

# blamed FILTER: the same for the first incident that is blamed on the last hog.
blamed() {
	why "map(select(.culprit.pid == $HOG_PID))[0] | $1"
}

# during_hog FILTER: the same for the incident that overlaps the last hog most. Fails if none does.
during_hog() {
	poor-perf report why --json profile.txt | jq -er ".incidents |
		map(select(.start_ns < $HOG_END and .end_ns > $HOG_START)) |
		max_by(([.end_ns, $HOG_END] | min) - ([.start_ns, $HOG_START] | max)) // error | $1"
}

judged() {
	eventually during_hog . || fail "$(cat log)"
}

# child_named PATTERN: the pid of the watchdog's child whose command line matches.
child_named() {
	pgrep -P "$WATCHDOG" -f -- "$1"
}

samples_already() {
	pgrep -x cat -P "$(child_named 'record.* -C .* -F ')"
}

is_sampling() {
	samples_already && pgrep -x cat -P "$(child_named dummy)"
}

# Only those that this test's watchdog started have its TMPDIR.
perfs_left() {
	{ pgrep -x perf; pgrep -x poor-perf-scan; } | sed 's,.*,/proc/&/environ,' | xargs -r grep -lsxz "TMPDIR=$TMPDIR" | grep .
}

assert_nothing_left() {
	assert_equal "$(ls -A "$TMPDIR")" ""
	refute perfs_left
}

# fake_perf: makes ./perf from the script on standard input, ending in the real perf.
fake_perf() {
	{
		echo '#!/bin/bash'
		cat
		echo "exec $(command -v perf) \"\$@\""
	} >perf.new
	chmod +x perf.new
	mv perf.new perf
}

# refused STATUS PATTERN OPTION...
# shellcheck disable=SC2154 # run sets lines
refused() {
	run "-$1" timeout 30 poor-perf --control control "${@:3}"
	assert_equal "${#lines[@]}" 1
	assert_output --regexp "^poor-perf: .*$2"
	assert_nothing_left
	assert [ ! -p control ]
}
