#!/usr/bin/env bats
# rtla timerlat and poor-perf watch the same stalls, and poor-perf must be right wherever rtla is.
# Each kind of stall has a function that stages it, and a test for each tool's answer.

load vm/common

ROUNDS=2
THRESHOLD_MS=40

# Either tool has named a task if it gives it this much. A host can take much of an emulated stall.
LEAST_SHARE_US=20000

# rtla's probe is SCHED_FIFO 95, and sees nothing of lower priority unless it is made a normal task.
NORMAL_PROBE=(-P o:0)

# hog FILE MILLISECONDS [HOG OPTION...]: FILE gets "PID START_NS END_NS RAN_NS".
hog() {
	nice -n "${NICE:-0}" taskset -c 0 "$HELPERS/hog" -c "$CPU" -t "${@:2}" >"$1"
}

one_hog() {
	hog "$1.a" "${HOG_MS:-250}" "${@:2}"
}

# A normal task waits for as long as it ran, times the ratio of the weights. At nice 0 that is
# about the threshold, so that either probe may stay below it.
heavy_hog() {
	ps -eLo tid=,comm= | awk -v probes="^(timerlatu?|heartbeat)/$CPU\$" '$2 ~ probes { print $1 }' |
		xargs renice --priority 15 --pid >/dev/null
	one_hog "$@"
}

# The second wakes while the first runs, and waits behind it at the same priority.
two_hogs() {
	local now_ns
	read -r _ _ now_ns _ < <("$HELPERS/hog" -c 0 -t 1 -p other)
	hog "$1.a" 80 -P 99 -N first -s $((now_ns + 1000000000)) &
	hog "$1.b" 160 -P 99 -N second -s $((now_ns + 1040000000))
	wait $!
}

is_probing() {
	pgrep "^timerlatu?/$CPU\$"
}

# round NUMBER STAGE...: one stall. rtla ends at the first that it sees, so each has its own rtla.
round() {
	start rtla timerlat top -c "$CPU" -H 0 -q -a $((THRESHOLD_MS * 1000)) "${PROBE[@]}" \
		>"rtla.$1" 2>&1
	local rtla=$PID
	eventually is_probing || fail "$(cat "rtla.$1")"
	sleep 1
	"$2" "truth.$1" "${@:3}"
	sleep 2
	kill -INT "$rtla" 2>/dev/null || true
	wait "$rtla" || true
}

# rtla_blames PATTERN: whether the lines of its analysis whose NAME:NUMBER matches have a share.
rtla_blames() {
	awk -v name="^($1)\$" -v least_us=$LEAST_SHARE_US '
		$1 ~ name { us += $2 }
		END { exit us < least_us }' "rtla.$ROUND"
}

rtla_blames_hogs() {
	local pid
	while read -r pid _; do
		rtla_blames ".*:$pid" || return
	done < <(cat "truth.$ROUND".*)
}

# poor_perf_says FILTER: whether that holds for the incident that overlaps the round's hogs the most.
# It must have a breakdown, which need not be exact: the trace has a hole where a ring is written.
poor_perf_says() {
	jq --exit-status --argjson least_us $LEAST_SHARE_US --rawfile truth <(cat "truth.$ROUND".*) '
		($truth | [splits("\n") | select(. != "") | split(" ") | map(tonumber)
			| {pid: .[0], start_ns: .[1], end_ns: .[2]}]) as $hogs
		| def overlap: ([.end_ns, ($hogs | map(.end_ns) | max)] | min)
			- ([.start_ns, ($hogs | map(.start_ns) | min)] | max);
		def blames($cause): .cause == $cause and .culprit.pid == $hogs[-1].pid;
		def has_share($hog): any(.breakdown[]; .pid == $hog.pid and .ns >= $least_us * 1000);
		.incidents | map(select(overlap > 0)) | max_by(overlap)
		| . != null and .breakdown != [] and ('"$1)" why.json >/dev/null
}

# evidence FILE...: without rtla's line for each tick.
evidence() {
	tail -n +1 "$@" log | grep -v ' local_timer:'
	poor-perf report why profile.txt
}

# compare RTLA_TEST FILTER STAGE...: prints how often each tool was right.
compare() {
	local ROUND rtla_right=0 we_right=0 lost=()

	is_realtime || skip "not a PREEMPT_RT kernel"
	need_cpus
	watch --history 1s -g --threshold ${THRESHOLD_MS}ms --duration 0
	for ((ROUND = 1; ROUND <= ROUNDS; ROUND++)); do
		round "$ROUND" "${@:3}"
	done
	stop
	poor-perf report why --json profile.txt >why.json

	for ((ROUND = 1; ROUND <= ROUNDS; ROUND++)); do
		if poor_perf_says "$2"; then
			((++we_right))
		elif eval "$1"; then
			lost+=("rtla.$ROUND" "truth.$ROUND".*)
		fi
		if eval "$1"; then ((++rtla_right)); fi
	done
	echo "# $BATS_TEST_DESCRIPTION: rtla $rtla_right, poor-perf $we_right, of $ROUNDS" >&3
	((${#lost[@]} == 0)) || fail "$(evidence "${lost[@]}")"
	((we_right > 0)) || fail "neither tool was ever right: $(evidence rtla.* truth.*)"
}

@test "beside rtla, a SCHED_FIFO 99 loop" {
	compare rtla_blames_hogs 'blames("realtime") and .culprit.function == "hog_spin"' \
		one_hog -P 99
}

@test "beside rtla, two real-time tasks, one after the other" {
	# shellcheck disable=SC2016 # for jq
	compare rtla_blames_hogs 'blames("realtime") and has_share($hogs[0]) and has_share($hogs[1])' \
		two_hogs
}

@test "beside rtla, a real-time parent with short-lived children" {
	compare 'rtla_blames "(hog|child):.*"' 'blames("realtime") and .culprit.children > 0' \
		one_hog -P 99 -w children
}

@test "beside rtla, a real-time task that spins in sched_yield" {
	compare rtla_blames_hogs 'blames("realtime") and .culprit.syscall == "sched_yield"' \
		one_hog -P 99 -w yield
}

@test "beside rtla, a task at nice -20" {
	PROBE=("${NORMAL_PROBE[@]}") NICE=-20 HOG_MS=1000
	compare rtla_blames_hogs 'blames("task") and .culprit.nice == -20' heavy_hog -p other
}

@test "beside rtla, a timer storm" {
	# The limit follows the size of memory, and the guest has little.
	echo 1000000 >/proc/sys/fs/epoll/max_user_watches
	PROBE=("${NORMAL_PROBE[@]}")
	compare 'rtla_blames "(HRTIMER|ktimers/.*):.*"' \
		'.cause == "interrupts" and (.culprit.name | test("HRTIMER|ktimers"; "i"))' \
		one_hog -p other -w timers
}
