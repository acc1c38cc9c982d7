#!/usr/bin/env bats
# The promises of each release that take a real recording, or a browser, to check.

load ../helpers/watch
load ../helpers/misses
load ../helpers/promises
load ../helpers/visual

# The names of a profile, without those that take a rare event, or a program built another way.
certain_names() {
	profile_names | grep -vE -e '^(message|key) (broken stacks|failed|function|stall not|warning)' \
		-e '^key (share|verdict) (build_id|offset)$' -e '^key stall after_ns$'
}

@test "a stall is written with every released message and key, and --exec gets every key" {
	need_program jq
	make_hook
	watch --history 300ms --duration 700ms --threshold 300ms --count 1 -g --exec ./hook \
		--stat sched --metrics metrics
	start "$HELPERS/hog" -c "$CPU" -t 1300 -p other >/dev/null
	starve 800
	finish
	assert_kept profiles/history-stacks.txt profile_names <profile.txt
	assert_kept profiles/stall.txt certain_names <profile.txt
	json_keys exec <document | assert_kept lists/exec-keys.txt
	assert_kept lists/stall-metrics.txt metric_facts <metrics
}

@test "a miss is written with every released message and key, and --exec gets every key" {
	need_program jq
	make_hook
	watch_threads --thread servo --threshold 8ms -F 997 -g --count 1 --exec ./hook
	miss inversion -u 20000
	finish
	assert_kept profiles/thread.txt certain_names <profile.txt
	json_keys exec <document | assert_kept lists/exec-miss-keys.txt
}

@test "a run is written with every released file, column, message and key" {
	# Only the pipe is sure to take the critical path from one thread to another.
	poor-perf run -o run -- "$HELPERS/timed" compute=20 contend=20 block_on_pipe=20
	assert_kept profiles/run/profile.txt certain_names <run/profile.txt
	files_in() { find "$1" -type f -printf '%P\n' | sed -E 's/[0-9]+/N/g' | sort -u; }
	for release in $(releases); do
		run -0 comm -23 <(files_in "$PROMISES/$release/profiles/run") <(files_in run)
		assert_output ''
	done
}

@test "an answer is saved with every released column, message and key" {
	poor-perf ask allocations --user -o profile.txt -- "$HELPERS/known" pages 10
	assert_kept profiles/ask.txt certain_names <profile.txt
}

# The name of each column. The line above the heading is words for people.
top_columns() {
	awk -F'  +' '/^ *[A-Z][A-Z ]+$/ { sub(/^ +/, ""); for (i = 1; i <= NF; i++) print $i }'
}

@test "top prints every released column, and list the same lines" {
	start "$HELPERS/timed" compute=30000
	poor-perf top -p "$PID" --interval 100ms --count 1 >top.txt
	assert_kept views/live-top.txt top_columns <top.txt
	poor-perf list 'sched:sched_waking' | assert_kept views/list.txt tr -s ' '
}

@test "the page of a released profile counts the same functions" {
	need_browser
	RELEASE=a99fa2c
	poor-perf report html "$PROMISES/$RELEASE/profiles/history-stacks.txt" >stall.html
	poor-perf report html "$PROMISES/$RELEASE/profiles/run" >run.html
	{ browse page functions stall.html 'Whole session' && browse page functions run.html; } |
		assert_same views/html-functions.txt
}
