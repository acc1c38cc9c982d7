#!/usr/bin/env bats
# report flame: the numbers in the SVG.

load ../helpers/common
load ../helpers/visual

setup() {
	common_setup
	need_view flame
	printf '%s\n' 'app;main;parse;lex 30' 'app;main;parse 10' 'app;main;render;walk;walk 60' >small
}

flame() {
	poor-perf report flame "$@" >flame.svg && frames_of <flame.svg
}

@test "each frame of a flame graph has the samples of the stacks through it" {
	run -0 flame small
	assert_output - <<-EOF
		all 100 samples, 100.00%
		app 100 samples, 100.00%
		app;main 100 samples, 100.00%
		app;main;parse 40 samples, 40.00%
		app;main;parse;lex 30 samples, 30.00%
		app;main;render 60 samples, 60.00%
		app;main;render;walk 60 samples, 60.00%
		app;main;render;walk;walk 60 samples, 60.00%
	EOF
}

@test "random stacks add up in every frame, both ways round" {
	sums() {
		awk -v reversed="$1" '{
			count = split($1, names, ";")
			for (i = 1; i <= count; i++) {
				path = (i > 1 ? path ";" : "") names[reversed ? count + 1 - i : i]
				sum[path] += $2
			}
		} END { for (path in sum) print path, sum[path] }' stacks | sort
	}
	for seed in 1 2 3 4 5; do
		random_stacks $seed >stacks
		diff <(sums 0) <(flame stacks | sed 1d | cut -d' ' -f1,2 | sort)
		diff <(sums 1) <(flame --reverse stacks | sed 1d | cut -d' ' -f1,2 | sort)
	done
}

@test "frames too narrow to see are left out, and still count for their callers" {
	{ echo 'app;main;big 990000' && seq -f 'app;main;many;tiny%g 1' 10000; } >stacks
	run -0 flame stacks
	assert_line 'app;main;many 10000 samples, 1.00%'
	refute_output --partial tiny
}

@test "a seven-column profile gives process, file and function" {
	damaged_session >profile
	run -0 --separate-stderr flame profile
	assert_line 'app;app;lex 50 samples, 50.00%'
	assert_line 'app;<kernelmain>;clear_page 25 samples, 25.00%'
	assert_line 'app;libdsp.so;[libdsp.so] 25 samples, 25.00%'
	grep -q '7 lost' flame.svg
}

@test "user frames are warm, kernel frames green, and waits blue" {
	stall_session | flame >/dev/null
	assert_equal "$(fill_of spin <flame.svg) $(fill_of do_idle <flame.svg)" 'warm green'
	run -0 --separate-stderr flame <(waiting_session)
	assert_line 'app;main 800 ms, 100.00% / running 200 ms / blocked 600 ms'
	assert_equal "$(fill_of compute <flame.svg) $(fill_of nap <flame.svg)" 'warm blue'
}

@test "a flame graph takes the filters, --weight, --merge-processes and --title" {
	stall_session >profile
	run -0 flame --stall-only --weight profile
	assert_line 'hog;main;spin 400 ms, 100.00%'
	run -0 flame --cpu 1 --merge-processes --title 'A & B' profile
	assert_line 'main 1000 samples, 100.00%'
	grep -q '>A &amp; B<' flame.svg
}

@test "the deepest stack that can be read is drawn" {
	echo "app$(printf ';f%.0s' {1..8192}) 1" | poor-perf report flame >flame.svg
	assert_equal "$(grep -c '<title>f$' flame.svg)" 8192
}

@test "time is not added to samples" {
	run -1 poor-perf report flame <(waiting_session) small
	assert_output --partial 'cannot add up ns and samples'
}

@test "counts that would overflow are refused, and nothing is drawn" {
	run -1 poor-perf report flame <<<$'a;b 9000000000000000000\na;c 9000000000000000000'
	assert_output --partial 'add up to 2^63 or more'
	refute_output --partial '<svg'
}

@test "hostile names leave the SVG well-formed" {
	need_program xmllint
	hostile_session | poor-perf report flame --title "$HOSTILE" >flame.svg
	xmllint --noout flame.svg
	refute_raw_bytes flame.svg
}
