# Sourced by every benchmark: a scratch directory, paired timing, and one way to print a figure.

set -euo pipefail
export LC_ALL=C

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$TOP/build}
export HELPERS=$BUILD/t/helpers PATH=$BUILD:$PATH

SCRATCH=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

# The tests' lock: nothing starves a CPU while we measure, and we starve one alone.
exec 9>>/run/lock/poor-perf-tests.lock
flock 9

calc() { awk "BEGIN { printf \"%.4g\\n\", $* }"; }
median() { sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

# seconds COMMAND...: its wall-clock time, with its output thrown away.
seconds() {
	local begin=$EPOCHREALTIME
	"$@" >/dev/null || return
	calc "$EPOCHREALTIME - $begin"
}

# paired RUNS OURS PEER: runs two functions in turn; sets OURS_S, PEER_S and RATIO to the medians.
paired() {
	local run ours peer
	for ((run = 0; run < $1; run++)); do
		ours=$(seconds "$2")
		peer=$(seconds "$3")
		echo "$ours $peer $(calc "$ours / $peer")"
	done >pairs
	OURS_S=$(cut -d' ' -f1 pairs | median)
	PEER_S=$(cut -d' ' -f2 pairs | median)
	RATIO=$(cut -d' ' -f3 pairs | median)
	export OURS_S PEER_S RATIO
}

heading() { printf '\n== %s\n' "$*"; }

# figure WHAT VALUE [TARGET [DETAIL]]: TARGET is an awk comparison, such as "<= 1.3".
figure() {
	local outcome=
	if [[ ${3:-} ]]; then
		if awk "BEGIN { exit !($2 $3) }"; then outcome="met $3"; else outcome="MISSED $3"; fi
	fi
	printf '%-58s %10s  %-16s %s\n' "$1" "$2" "$outcome" "${4:-}"
}
