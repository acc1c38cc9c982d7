#!/bin/bash
# SESSIONS sessions across the three recorders, with the trace, side by side, on a machine that
# forks all the while.
# Fails if a session is lost, if memory, descriptors or temporary files grow, or if a process stays.

# shellcheck source=t/bench/watching.bash
source "$(dirname "$0")/watching.bash"

EACH=$(((${SESSIONS:-2000} + 2) / 3))
# The heap keeps its high-water mark, which it reaches only once sessions have piled up.
WARM_UP=$((EACH / 2 + 1))
STALL_EVERY=50

anonymous_kib() {
	for pid; do cat "/proc/$pid/status" 2>/dev/null || true; done | awk '/RssAnon/ { sum += $2 } END { print sum + 0 }'
}

stream_kib() {
	find "/proc/$WATCHDOG/fd" -lname '/memfd:stream*' -exec stat -L -c %b {} + | awk '{ sum += $1 } END { print int(sum / 2) }'
}

perfs_left() {
	{ pgrep -x perf || true; pgrep -x poor-perf-scan || true; } | sed 's,.*,/proc/&/environ,' | { xargs -r grep -lsxz "TMPDIR=$TMPDIR" || true; } | wc -l
}

count() { grep -c -- "$1" "${2:-log}" || true; }
unwritten_requests() { echo $(($(count 'on request') - $(count 'by control fifo' profile.txt))); }
unwritten_stalls() {
	local written
	written=$(poor-perf report sessions --json profile.txt 2>/dev/null | jq '[.sessions[].incidents[]] | length')
	echo $(($(count 'is late; profiling') - written))
}

trackers() { pgrep -P "$WATCHDOG" -f -- '-a -e dummy' | xargs || true; }

# "KIB_OF_OURS KIB_OF_PERFS DESCRIPTORS KIB_OF_FILES KIB_OF_STREAMS", between sessions. A busy host
# can start one at any time, so a reading counts only if none was open before it and the log is
# still the same. Nor does it count while one tracker takes over from another.
usage() {
	local log tracker reading
	exec 8>>"$LOCK"
	flock 8
	for _ in {1..100}; do
		log=$(wc -c <log)
		(($(unwritten_requests) + $(unwritten_stalls) == 0)) || log=
		sleep 0.3
		tracker=$(trackers)
		# shellcheck disable=SC2046
		reading="$(anonymous_kib "$WATCHDOG") $(anonymous_kib $(pgrep -P "$WATCHDOG"))"
		reading+=" $(find "/proc/$WATCHDOG/fd" -mindepth 1 | wc -l) $(du -sk "$TMPDIR" | cut -f1) $(stream_kib)"
		[[ $log != "$(wc -c <log)" || $tracker == *' '* || $tracker != "$(trackers)" ]] || break
	done
	echo "$reading"
}

await_session() {
	while read -r -t 60 line <&4; do
		[[ $line == *'wrote a session'* ]] && return
	done
	echo "a session was lost; the log ends: $(tail -5 log)" >&2
	exit 1
}

# A stall is seen by all three, so the first of them stages it.
soak() {
	local session
	mkdir -p "$1/tmp"
	cd "$1"
	export TMPDIR=$PWD/tmp
	watch --cpu all --threshold 400ms --duration 20ms --max-sessions 0 --max-size 0 \
		--metrics metrics.prom "${@:2}"
	trap 'kill "$WATCHDOG" 2>/dev/null || true' EXIT
	exec 4< <(tail -f --pid "$WATCHDOG" log)
	for ((session = 1; session <= EACH; session++)); do
		[[ $1 != cold ]] || ((session % STALL_EVERY != 2)) || flock "$LOCK" "$HELPERS/hog" -c $CPU -t 900 >/dev/null
		kill -USR1 "$WATCHDOG"
		await_session
		((session != WARM_UP)) || read -ra before < <(usage)
	done
	read -ra after < <(usage)
	stop

	poor-perf report sessions --json --strict profile.txt >sessions.json
	heading "$1: $(jq '.sessions | length' sessions.json) sessions, $(count 'woke up by watchdog' profile.txt) of them for a stall"
	figure 'requests that were begun and not written' "$(unwritten_requests)" '== 0'
	figure 'stalls that were begun and not written' "$(unwritten_stalls)" '== 0'
	figure 'sessions that are empty, failed or cut short' \
		"$(jq '[.sessions[] | select(.samples == 0 or .failure or .cut_short)] | length' sessions.json)" '== 0'
	figure 'samples that perf lost' "$(jq '[.sessions[].lost_samples] | add + 0' sessions.json)" '== 0'
	figure 'samples of a process without a name' "$(count '^[0-9]*;[0-9]*;[0-9]*;:[0-9]' profile.txt)" '' "of $(count '^[0-9]' profile.txt)"
	figure 'failures' "$(awk '$1 == "poor_perf_failures_total" { print $2 }' metrics.prom)" '== 0'
	figure 'KiB that the supervisor grew' $((after[0] - before[0])) '<= 64' "${before[0]} to ${after[0]}"
	figure 'KiB that the waiting perfs grew' $((after[1] - before[1])) '<= 1024' "${before[1]} to ${after[1]}"
	figure 'descriptors gained' $((after[2] - before[2])) '<= 0' "${before[2]} to ${after[2]}"
	figure 'KiB of temporary files at the end' "${after[3]}" '<= 32768' "${before[3]} after the warm-up"
	figure 'KiB of streams in memory at the end' "${after[4]}" '<= 32768' "${before[4]} after the warm-up"
	figure 'files and processes left' $(($(find "$TMPDIR" -mindepth 1 | wc -l) + $(perfs_left))) '== 0'
}

# Nothing here is timed, so the lock is held only while a CPU is starved.
LOCK=$(readlink /proc/self/fd/9)
exec 9>&-

"$HELPERS/churn" 86400 &
soaks=()
soak cold --trace >cold.figures & soaks+=($!)
soak armed --armed --trace >armed.figures & soaks+=($!)
soak history --history 100ms >history.figures & soaks+=($!)
status=0
for pid in "${soaks[@]}"; do wait "$pid" || status=1; done
cat ./*.figures
grep -q MISSED ./*.figures && status=1
exit "$status"
