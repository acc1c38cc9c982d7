#!/usr/bin/env bats
# The overview of the page, in Chromium. The scenarios are in t/browser/overview.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
	{
		session 1
		stall 0 20 realtime mixer
		session 2
		stall 0 30 realtime mixer
		stall 1 3000 task backup
		session 3
		stall 0 200 realtime mixer
	} >profile
	poor-perf report html profile >page.html
}

# session MINUTE
session() {
	printf "# 2026-03-02 08:0$1:00: %s\n" 'woke up by watchdog' \
		"session: host=edge1 wall_ns=$((1772438400 + 60 * $1))000000000 clock_ns=100000000000"
}

# stall CPU MILLISECONDS CAUSE PROCESS: that of a higher CPU is 20 s later.
stall() {
	say "stall: cpu=$1 start_ns=$((100 + 20 * $1))000000000 end_ns=$((100000 + 20000 * $1 + $2))000000" \
		"verdict: cause=$3 pid=9 tid=9 comm=$4 function=work"
}

@test "stalls are ranked by length, with cause and culprit, and sort by any column" {
	run -0 browse overview ranking page.html
	assert_output $'3.00 s task backup\n200 ms realtime mixer\n30.0 ms realtime mixer\n20.0 ms realtime mixer'
	run -0 browse overview ranking page.html Length
	assert_line --index 0 '20.0 ms realtime mixer'
	run -0 browse overview ranking page.html Date Date
	assert_output $'200 ms realtime mixer\n3.00 s task backup\n30.0 ms realtime mixer\n20.0 ms realtime mixer'
}

@test "the causes come first; one narrows the list, and opens its worst stall" {
	run -0 browse overview causes page.html
	assert_line --index 0 '3.00 s 1 3.00 s - cpu 1'
	assert_line --index 1 '250 ms 3 200 ms - cpu 0'
	assert_line --index 2 '1 listed'
	assert_line --index 3 --regexp '^cpu 1 starved for 3.00 s'
}

@test "the repeat offenders stand above them, and one of them narrows the list" {
	run -0 browse overview offenders page.html
	assert_output $'3 250 ms 200 ms edge1 realtime mixer work\n1 3.00 s 3.00 s edge1 task backup work'
	run -0 browse overview ranking page.html backup
	assert_output '3.00 s task backup'
}

@test "the plot has time across and length upwards, and a dot opens its stall" {
	run -0 browse overview plot page.html
	assert_equal "$(cut -d' ' -f6,7 <<<"$output" | head -n 4 | xargs)" '20.0 ms 30.0 ms 3.00 s 200 ms'
	assert_equal "$(head -n 4 <<<"$output" | sort -n | cut -d' ' -f6 | xargs)" '3.00 200 30.0 20.0'
	assert_line --index 4 --partial 'opened cpu 0 starved for 30.0 ms'
}

@test "a session opens on its longest stall, and lists the others" {
	run -0 browse overview worst page.html
	assert_line --index 0 --partial 'cpu 1 starved for 3.00 s'
	assert_line --index 1 --partial 'cpu 0 starved for 30.0 ms'
}

@test "the ranking has only the stalls that pass the report's filters" {
	poor-perf report html --cpu 0 profile >some.html
	run -0 browse overview ranking some.html
	assert_equal "${#lines[@]} ${lines[0]}" '3 200 ms realtime mixer'
}

@test "blind time is told in words, also without any session" {
	{ blind 0 200 start && blind 60000 70000 perf && blind 70000 85000 perf; } >spans
	poor-perf report html spans >blind.html
	run -0 browse overview blind blind.html
	assert_output - <<-END
		poor-perf was blind for 25.2 s, so stalls may be missing.
		200 ms|start|poor-perf or its perf had not yet started
		25.0 s|perf|perf had died or hung
		200 ms|start|2026-03-02 08:00:00|web1
		25.0 s|perf|2026-03-02 08:01:00|web1
	END
}

@test "a page that opens on its one session leads to the blind time, whose host is only text" {
	{ say 'oneshot profiling' 'done' && blind 0 200 shed "$HOSTILE"; } >calm
	poor-perf report html calm >calm.html
	run -0 browse overview blind calm.html
	assert_line --index 0 'notice: poor-perf was blind for 200 ms, so stalls may be missing. See when and why'
	assert_line --index 3 --partial '200 ms|shed|2026-03-02 08:00:00|</script><img'
}

@test "each blind span is a band in the plot, however short" {
	{ blind 30000 30001 lost && blind 70000 100000 perf; } >>profile
	poor-perf report html profile >blind.html
	run -0 browse overview bands blind.html
	assert_equal "${#lines[@]}" 2
	assert_line --index 0 --regexp '^[12] 2026-03-02 08:00:30\|blind for 1.00 ms: lost$'
	assert_line --index 1 --regexp '^[0-9]{2,3} 2026-03-02 08:01:10\|blind for 30.0 s: perf$'
}

@test "a stall that stands for a flood says so, and its offender counts them all" {
	say 'alike: stalls=1200 total_ns=6000000000' 'omitted: stalls=1205 longest_ns=9000000' >>profile
	poor-perf report html profile >flood.html
	run -0 browse overview flood flood.html
	assert_line --index 0 '3 sessions, 4 stalls, and 1,205 more that were only counted'
	assert_line --index 1 '1,203 6.25 s 200 ms edge1 realtime mixer work'
	assert_line --index 2 --regexp '^mixer .* and 1,200 more of this kind$'
	assert_line --index 3 'and 1200 more of this kind, 6.00 s in all'
}
