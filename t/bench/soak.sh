#!/bin/bash
# SESSIONS sessions across the three recorders, on a machine that is forking all the while.
# Fails if a session is lost, if memory, descriptors or temporary files grow, or if a process stays.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

each=$(((${SESSIONS:-2000} + 2) / 3))
WARM_UP=$((each / 10 + 1))
STALL_EVERY=25

# "KIB_OF_OURS KIB_OF_PERFS DESCRIPTORS KIB_OF_FILES", once only the waiting perfs are left.
usage() {
	while pgrep -P "$WATCHDOG" -x poor-perf-work >/dev/null; do sleep 0.02; done
	sleep 0.2
	anonymous() { for pid; do cat "/proc/$pid/status"; done | awk '/RssAnon/ { sum += $2 } END { print sum + 0 }'; }
	# shellcheck disable=SC2046
	echo "$(anonymous "$WATCHDOG") $(anonymous $(pgrep -P "$WATCHDOG"))" \
		"$(find "/proc/$WATCHDOG/fd" -mindepth 1 | wc -l) $(du -sk "$TMPDIR" | cut -f1)"
}

# Each line of the log that ends a session, or a stall without one.
await_session() {
	while read -r -t 60 line <&4; do
		[[ $line == *'wrote a session'* ]] && return
	done
	echo "a session was lost; the log ends: $(tail -5 log)" >&2
	exit 1
}

soak() {
	local stalls=0 session
	watch --threshold 100ms --duration 20ms --max-sessions 0 --max-size 0 --metrics metrics.prom "${@:2}"
	exec 4< <(tail -f --pid "$WATCHDOG" log)
	for ((session = 1; session <= each; session++)); do
		if ((session % STALL_EVERY == 1)) && flock -n 9; then
			hog 1100 >/dev/null
			flock -u 9
			((++stalls))
		else
			kill -USR1 "$WATCHDOG"
		fi
		await_session
		((session != WARM_UP)) || read -ra before < <(usage)
	done
	read -ra after < <(usage)
	stop

	heading "$1: $each sessions, $stalls of them for a stall"
	poor-perf report sessions --json --strict profile.txt >sessions.json
	figure 'whole sessions with samples' \
		"$(jq '[.sessions[] | select(.samples > 0 and .failure == null and (.cut_short | not))] | length' sessions.json)" ">= $each"
	figure 'failures' "$(awk '$1 == "poor_perf_failures_total" { print $2 }' metrics.prom)" '== 0'
	figure 'KiB that the supervisor grew' $((after[0] - before[0])) '<= 64' "${before[0]} to ${after[0]}"
	figure 'KiB that the waiting perfs grew' $((after[1] - before[1])) '<= 1024' "${before[1]} to ${after[1]}"
	figure 'descriptors gained' $((after[2] - before[2])) '<= 0' "${before[2]} to ${after[2]}"
	figure 'KiB of temporary files at the end' "${after[3]}" '<= 32768' "${before[3]} after the warm-up"
	figure 'files and processes left' $(($(find "$TMPDIR" -mindepth 1 | wc -l) + $(pgrep -cf "perf .*$TMPDIR" || true))) '== 0'
}

# Nothing here is timed, so the lock is held only while a CPU is starved.
flock -u 9
export TMPDIR=$SCRATCH/tmp
mkdir "$TMPDIR"
"$HELPERS/churn" 86400 &
{
	soak cold
	soak armed --armed
	soak history --history 100ms
} | tee figures
! grep -q MISSED figures
