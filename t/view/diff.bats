#!/usr/bin/env bats
# report diff: choosing the two sides, the table of changes, and the differential flame graph.

load ../helpers/common
load ../helpers/visual

setup() {
	common_setup
	need_view diff
	printf '%s\n' 'app;main;parse;lex 50' 'app;main;old 30' 'app;main;same 20' >before
	printf '%s\n' 'app;main;parse;lex 600' 'app;main;parse;new 1000' 'app;main;same 400' >after
}

changes() {
	poor-perf report diff "$@" 2>stderr | sed 1d | tr -s ' ' | sed 's/^ //' | cut -d' ' -f1-4
}

@test "two files are compared by share, the largest change first" {
	run -0 --separate-stderr poor-perf report diff before after
	assert_output - <<-EOF
		CHANGE  BEFORE   AFTER  FUNCTION  WAS   NOW  GROWTH  NOTE
		+50.00   0.00%  50.00%  new         0  1000   +1000  -
		-30.00  30.00%   0.00%  old        30     0     -30  -
		-20.00  50.00%  30.00%  lex        50   600    +550  -
		 +0.00  20.00%  20.00%  same       20   400    +380  -
	EOF
	# shellcheck disable=SC2154
	assert_equal "$stderr" 'poor-perf: before: before, 100 samples; after: after, 2000 samples
poor-perf: in all: 100 to 2000, +1900.0%'
}

@test "--by caller counts callees in, and recursion once; --by process counts processes" {
	run -0 changes --by caller --limit 3 before after
	assert_line --index 2 '+30.00 50.00% 80.00% parse'
	assert_equal ${#lines[@]} 3
	run -0 changes --by caller before <(echo 'app;f;f;f 1')
	assert_line '+100.00 0.00% 100.00% f'
	run -0 changes --by process before <(echo $'app;f 1\ndb;f 3')
	assert_output $'-75.00 100.00% 25.00% app\n+75.00 0.00% 75.00% db'
}

@test "--stall compares the stalled CPU with itself before the stall" {
	run -0 changes --stall <(stall_session)
	assert_output $'+100.00 0.00% 100.00% spin\n-75.00 75.00% 0.00% lex\n-25.00 25.00% 0.00% walk'
}

@test "a file of two sessions needs no option, and one of more takes --before and --after" {
	{ stall_session && damaged_session; } >two
	run -0 changes --cpu 1 two
	assert_line '+20.00 30.00% 50.00% lex'
	cat two two >four
	run -2 poor-perf report diff four
	assert_output --partial 'choose with --before and --after'
	run -0 changes --cpu 1 --before 2,4 --after 3 four
	assert_line -- '-20.00 50.00% 30.00% lex'
}

@test "a side without samples is an error that says what is needed" {
	run -1 poor-perf report diff before
	assert_output --partial 'no samples from a second session; give two files'
	run -1 poor-perf report diff --stall before
	assert_output --partial '--history'
	run -1 poor-perf report diff before <(echo 'app;f 0')
	assert_output --partial 'no samples from /dev/fd/'
}

@test "time is not compared with samples" {
	run -1 poor-perf report diff before <(waiting_session)
	assert_output --partial 'cannot compare samples with ns'
}

@test "options of diff that contradict each other are usage errors" {
	for words in '--before 1' '--before 1 --after 2 --stall' '--before x --after 2' '--by line' \
		'--limit 0' --reverse '--flame --by caller' before; do
		# shellcheck disable=SC2086
		run -2 poor-perf report diff $words before after
	done
}

@test "the differential flame graph shows what appeared and what vanished" {
	poor-perf report diff --flame before after >diff.svg
	run -0 frames_of <diff.svg
	assert_line 'app;main;old -30.00 points / before: 30 samples, 30.00% / after: 0 samples, 0.00%'
	assert_equal "$(for name in new old same; do fill_of $name <diff.svg; done | xargs)" 'warm blue grey'
}

@test "on a terminal the table fits the width, in colour unless NO_COLOR is set" {
	need_program script
	echo "app;$(printf 'long%.0s' {1..40}) 1" >long
	on_terminal() {
		TERM=xterm script -qec 'stty cols 60; poor-perf report diff before long 2>/dev/null' /dev/null
	}
	run -0 on_terminal
	assert_output --regexp $'\e\\[[0-9;]+m\\+100.00'
	NO_COLOR=1 run -0 on_terminal
	refute_output --partial $'\e'
	assert_equal "$(tr -d '\r' <<<"$output" | wc -L)" 60
}

@test "hostile names stay text in the table of changes" {
	hostile_session >hostile
	poor-perf report diff before hostile >table
	refute_raw_bytes table
	grep -qF "$HOSTILE" table
}
