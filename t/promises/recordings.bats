#!/usr/bin/env bats
# The promises of release 1.0.0 that take a real recording, or a browser, to check.

load ../helpers/watch
load ../helpers/promises
load ../helpers/visual

@test "a stall is written with every released message and key, and --exec gets every key" {
	need_program jq
	make_hook
	watch --history 300ms --duration 700ms --threshold 300ms --count 1 -g --exec ./hook
	start "$HELPERS/hog" -c "$CPU" -t 1300 -p other >/dev/null
	starve 800
	finish
	assert_kept profiles/history-stacks.txt profile_names <profile.txt
	json_keys exec <document | assert_kept lists/exec-keys.txt
}

@test "a run is written with every released file, column, message and key" {
	poor-perf run -o run -- "$HELPERS/timed" compute=20 contend=20
	assert_kept profiles/run/profile.txt profile_names <run/profile.txt
	files_in() { find "$1" -type f -printf '%P\n' | sed -E 's/[0-9]+/N/g' | sort -u; }
	run -0 comm -23 <(files_in "$PROMISES/profiles/run") <(files_in run)
	assert_output ''
}

@test "an answer is saved with every released column, message and key" {
	poor-perf ask allocations --user -o profile.txt -- "$HELPERS/known" pages 10
	assert_kept profiles/ask.txt profile_names <profile.txt
}

@test "the page of a released profile counts the same functions" {
	need_browser
	poor-perf report html "$PROMISES/profiles/history-stacks.txt" >stall.html
	poor-perf report html "$PROMISES/profiles/run" >run.html
	{ browse page functions stall.html 'Whole session' && browse page functions run.html; } |
		assert_same views/html-functions.txt
}
