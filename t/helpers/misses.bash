# For live tests of misses. The watchdog's helpers must be loaded first.

# watch_threads OPTION...: without a heartbeat.
watch_threads() {
	watch_with poor-perf --output profile.txt --control control "$@"
}

# miss SCENE [SERVO OPTION...]: stages one, and sets $TID, $FROM, $TO and $ROOT.
miss() {
	taskset -c "$CPU" "$HELPERS/servo" -c "$CPU" -s "$@" >truth
	read_truth
}

# read_truth [FILE]
# shellcheck disable=SC2120
read_truth() {
	read -r TID FROM TO ROOT _ <"${1:-truth}"
	export TID FROM TO ROOT
}

# of_miss FILTER: applies a jq filter to the incident of $TID, or of a heartbeat, that overlaps the
# miss most. Fails if none does.
of_miss() {
	poor-perf report why --json profile.txt | jq -er ".incidents |
		map(select(.start_ns < $TO and .end_ns > $FROM and (.subject.tid // $TID) == $TID)) |
		max_by(([.end_ns, $TO] | min) - ([.start_ns, $FROM] | max)) // error | $1 | tostring"
}

# assert_miss EXPECTED FILTER: shows the miss if they differ.
assert_miss() {
	[[ $(of_miss "$2") == "$1" ]] || fail "$2 is not $1: $(of_miss .summary) $(of_miss .chain) $(cat log)"
}

# assert_root CAUSE [FUNCTION]
assert_root() {
	assert_miss "$1 $ROOT" '"\(.cause) \(.culprit.tid)"'
	[[ ! ${2:-} ]] || assert_miss "$2" .culprit.function
	assert_miss true '(.breakdown | map(.ns) | add) == .length_ns'
}

# metric NAME: its value in m.prom.
metric() {
	awk -v name="poor_perf_$1" '$1 == name { print $2 }' m.prom
}

now_ns() {
	"$HELPERS/hog" -c 0 -t 1 -p other | cut -d' ' -f3
}

# behind_hog NAME: the incident of a thread with that name that the last hog caused.
behind_hog() {
	poor-perf report why --json profile.txt | jq -ec --arg name "$1" ".incidents |
		map(select(.subject.thread == \$name and .culprit.pid == $HOG_PID)) | max_by(.length_ns) // error"
}

# has_realtime_thread PID: besides the first, which cyclictest raises for a moment to see if it may.
has_realtime_thread() {
	ps -Lo lwp=,cls= -p "$1" | grep -v "^ *$1 " | grep -q FF
}
