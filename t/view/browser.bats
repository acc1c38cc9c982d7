#!/usr/bin/env bats
# Flame graphs and the speedscope export, used in Chromium.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view flame
	need_browser
	printf '%s\n' 'app;main;parse;lex 30' 'app;main;parse 10' 'app;main;render;walk;walk 60' >small
}

@test "the deepest stack that can be read opens with its root in sight" {
	echo "app$(printf ';f%.0s' {1..8192}) 1" | poor-perf report flame >flame.svg
	browse svg tall flame.svg
}

@test "a frame of a differential flame graph tells its change" {
	poor-perf report diff --flame <(echo 'app;old 1') <(echo $'app;old 1\napp;new 1') >diff.svg
	run -0 browse svg names diff.svg
	assert_line '+50.00 points'
}

@test "a click zooms in, and Reset zoom or Escape zooms out" {
	poor-perf report flame small >flame.svg
	browse svg zoom flame.svg
	printf '%s\n' 'p;lex;parse;main 30' 'p;parse;main 10' 'p;render;main 60' |
		poor-perf report flame --reverse >reversed.svg
	browse svg zoom reversed.svg
}

@test "a frame tells its figures, and a search counts recursion once" {
	poor-perf report flame small >flame.svg
	browse svg hover flame.svg
	browse svg search flame.svg
}

@test "hostile names stay text in the SVG" {
	hostile_session | poor-perf report flame --title "$HOSTILE" >flame.svg
	run -0 browse svg names flame.svg
	assert_line "$HOSTILE"
}

@test "the example flame graph works in a browser" {
	run -0 browse svg names "$TOP/share/flame.svg"
	assert_line main
}

@test "speedscope opens an export, and counts what report top counts" {
	need_view speedscope
	only_in_chromium "it is a test of the export, and speedscope is not ours"
	stall_session | poor-perf report speedscope --cpu 1 >profile.json
	run -0 browse speedscope open "$NODE_MODULES/speedscope/dist/release/index.html" profile.json
	assert_output --partial 'web1, session 1, cpu 1'
	assert_output --regexp '400 \(40%\)[[:space:]]+400 \(40%\)[[:space:]]+spin'
	assert_output --regexp '600 \(60%\)[[:space:]]+0 \([^)]*\)[[:space:]]+main'
}
