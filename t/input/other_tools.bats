#!/usr/bin/env bats
# Folded stacks and sample text as other tools write them.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

folded() { run "-${STATUS:-0}" --separate-stderr poor-perf report folded --strict "$@"; }

@test "weights with fractions keep their proportions, across files too" {
	printf 'solver;main;%s\n' 'assemble 0.40' 'factor 0.45' 'refine 1.4' >first
	echo 'solver;main;refine 2' >whole
	folded first whole
	assert_output $'solver;main;assemble 40\nsolver;main;factor 45\nsolver;main;refine 340'
	assert_regex "$stderr" 'shown times 100'
	folded whole first
	assert_regex "$stderr" '3 weights were rounded'
}

@test "a count with no stack is kept, as unknown" {
	printf 'app;main 5\n 3\napp;main;work 2\n' >input
	folded input
	assert_line '[unknown] 3'
}

@test "two counts are refused, but a frame may end with a number" {
	printf 'shop;main;price 40 10\nshop;main;render 0 60\n' >input
	STATUS=1 folded input
	assert_regex "$stderr" 'difffolded.pl.*report diff'
	printf 'shop;main;worker 1 10\nshop;main;worker 2 60\n' >input
	folded input
	assert_output "$(<input)"
}

@test "stacks without a process start with a function, unless --root says otherwise" {
	printf 'flush 20\nmain 50\nmain;load 30\n' >input
	run -0 --separate-stderr poor-perf report top --by function input
	assert_line --regexp '^ +50 +50.0% +- +main '
	assert_line --regexp '^ +20 +20.0% +- +flush '
	folded input
	assert_output "$(<input)"
	run -0 poor-perf report top --by process --root process input
	assert_line --regexp '^ +80 +80.0% +- +main$'
	echo 'main;runtime.main;main.main 5' >input
	run -0 poor-perf report top --by process input
	assert_line --regexp '^ +5 +100.0% +- +main$'
}

@test "simpleperf's text is read in its new form and its old ones" {
	printf 'net worker\t41/45 [003] 8120.000500: 250 cpu-clock:\n\t%16s parse (/l.so)\n\t%16s loop (/l.so)\n\n' 2a 2b >new
	printf 'net worker\t45 [003] 8120.500:\t\t250 cpu-clock:\n%16s\tparse (/l.so)\n%16s\tloop (/l.so)\n' 2a 2b >old
	printf '\ttracing data:\n\t\tprev_pid : 45\n\n' >>old
	for input in new old; do
		folded $input
		assert_output 'net_worker;loop;parse 250'
		assert_equal "$stderr" ''
		run -0 poor-perf convert $input
		assert_line --regexp '^8120000500000;3;4[15];net worker;/l.so;0x2a;parse$'
	done
}
