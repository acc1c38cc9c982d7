# For tests and benchmarks that break the watchdog's recording.

# accounted_for <TRUTH: "REPORTED BLIND LOST", the numbers of those misses that overlap an incident
# of their thread, or else a blind span, or neither.
accounted_for() {
	jq -Rs 'split("\n")[:-1] | map(split(" ") | map(tonumber))' >staged.json
	poor-perf report why --json profile.txt 2>/dev/null | jq -r --slurpfile staged staged.json '
		def during($miss): select(.start_ns < $miss[2] and .end_ns > $miss[1]);
		. as $report | [$staged[0][] as $miss |
			if any($report.incidents[] | during($miss); .subject.tid == $miss[0]) then 0
			elif any($report.blind[] | during($miss); true) then 1 else 2 end] |
		[range(3) as $fate | map(select(. == $fate)) | length] | join(" ")'
}

scanner() { pgrep -P "$WATCHDOG" -x poor-perf-scan; }
tracer() { pgrep -P "$WATCHDOG" -f sched:sched_switch; }
