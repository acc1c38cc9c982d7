# Shared by the watchdog's benchmarks. CPU 1 is starved, and the script keeps to the others.

# shellcheck source=t/bench/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

export CPU=1 TRIALS=${TRIALS:-20}

# watch_threads OPTION...: starts a watchdog on a new profile.txt, and waits until it is watching.
watch_threads() {
	rm -f profile.txt log
	poor-perf --output profile.txt --control control "$@" 2>log &
	WATCHDOG=$!
	until grep -qs 'watching cpu' log; do
		kill -0 $WATCHDOG || { cat log >&2; exit 1; }
		sleep 0.05
	done
}

# watch OPTION...: the same with a heartbeat on $CPU.
watch() { watch_threads --cpu $CPU "$@"; }

stop() {
	kill "$WATCHDOG"
	wait "$WATCHDOG" || [[ ${MAY_FAIL:-} ]] || cat log >&2
}

# hog MILLISECONDS [OPTION...]: prints "PID START_NS END_NS RAN_NS".
hog() { taskset -c 0 "$HELPERS/hog" -c $CPU -t "$@"; }

now_ns() { "$HELPERS/hog" -c 0 -t 1 -p other | cut -d' ' -f3; }

# plain_perf SECONDS: what someone would type, on the clock that the hog reports by.
plain_perf() {
	taskset -c 0 perf record -q -k mono -C $CPU -e cpu-clock -F 997 -o plain.data -- sleep "$1"
}

# outcomes <TRUTH: for each hog, "NAMED SAMPLES LAG_MS ERROR_MS LENGTH_MS RAN_MS", with - for unknown.
# LAG is from the trigger to the hog's next sample, and ERROR is that of the reported length.
outcomes() {
	cat >hogs
	poor-perf report why --json profile.txt 2>/dev/null |
		jq -r '.incidents[] | [.culprit.pid // 0, .culprit.function // "-", .start_ns, .trigger_ns, .end_ns] | @tsv' >incidents
	awk '
		FILENAME == "hogs" { hogs[++count] = $1; start[$1] = $2; end[$1] = $3; ran[$1] = $4 }
		FILENAME == "incidents" {
			for (pid in start) if ($3 < end[pid] && $5 > start[pid] && !named[pid]) {
				trigger[pid] = $4; reported[pid] = $5 - $3; named[pid] = $1 == pid && $2 == "hog_spin"
			}
		}
		FILENAME == "profile.txt" && split($0, row, ";") >= 7 && (pid = row[3]) in start && !seen[row[1]]++ {
			if (row[1] >= start[pid] && row[1] <= end[pid]) samples[pid]++
			if (pid in trigger && row[1] >= trigger[pid] && !(pid in lag)) lag[pid] = (row[1] - trigger[pid]) / 1e6
		}
		END {
			for (i = 1; i <= count; i++) {
				pid = hogs[i]; true_ns = end[pid] - start[pid]
				print named[pid] + 0, samples[pid] + 0, (pid in lag ? lag[pid] : "-"),
					(pid in reported ? (reported[pid] - true_ns) / 1e6 : "-"), true_ns / 1e6, ran[pid] / 1e6
			}
		}' hogs incidents profile.txt
}

# sum|least COLUMN FILE
sum() { awk -v column="$1" '{ sum += $column } END { print sum + 0 }' "$2"; }
least() { cut -d' ' -f"$1" "$2" | sort -g | awk 'NR == 1 { printf "%.0f\n", $1 }'; }

# The watchdog's, its threads' and its children's, also of those that have ended.
cpu_seconds() {
	{
		for pid in $WATCHDOG $(pgrep -P "$WATCHDOG"); do
			awk '{ print $1 / 1e9 }' /proc/"$pid"/task/*/schedstat 2>/dev/null || true
		done
		awk -v tick="$(getconf CLK_TCK)" '{ print ($16 + $17) / tick }' "/proc/$WATCHDOG/stat"
	} | awk '{ sum += $1 } END { printf "%.4f\n", sum }'
}
