#!/usr/bin/env bats
# What someone who knows perf types: short options, lists, names, help, and mistakes.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

setup() {
	common_setup
	mkdir bin
	ln -s "$TOP/t/helpers/fake-perf" bin/perf
	PATH=$PWD/bin:$PATH
}

plans() { run -0 --separate-stderr poor-perf "$1" --dry-run "${@:2}"; }

@test "-p, -e, -a, -C and -F mean what they do in perf" {
	plans top -C 0 -e page-faults -F 49
	assert_output --regexp ' -C 0 -e page-faults -F 49 '
	plans ask cpu -p $$ -e page-faults -F 49
	assert_output --regexp " -p $$ .*-e page-faults -F 49 "
	plans stat -a -e cs -- true
	assert_output --regexp ' -e cs -a -- true$'
	plans stat -C 0 -e cs -- true
	assert_output --regexp ' -e cs -C 0 -- true$'
	plans run -F 100 -e page-faults -p $$
	assert_output --regexp "period=10000000.* -e page-faults"
	plans --cold -C 0 -e page-faults -F 49
	assert_output --regexp ' -C 0 -e page-faults -F 49 '
	assert_equal "$(poor-perf --dry-run -a)" "$(poor-perf --dry-run --cpu all)"
	assert_equal "$(poor-perf report top -C 1 -p 10314 -e cpu-clock "$TOP"/t/promises/a99fa2c/profiles/*.txt 2>&1)" \
		"$(poor-perf report top --cpu 1 --pid 10314 --event cpu-clock "$TOP"/t/promises/a99fa2c/profiles/*.txt 2>&1)"
}

@test "a list may have blanks or line ends, in quotes or not" {
	for list in "$$ $PPID" "$$"$'\n'"$PPID" "$$, $PPID"; do
		plans stat -e cs --pid "$list"
		assert_output --regexp " -p $$,$PPID\$"
	done
	plans stat -e cs -p $$ $PPID --duration 1
	assert_output --regexp " -p $$,$PPID\$"
	plans run -e page-faults -p $$ $PPID --duration 1
	assert_output --regexp " -p $$,$PPID "
	refute_output --regexp 'page-faults.*page-faults'
	run -2 poor-perf stat --pid "$$,,$PPID"
}

@test "--comm chooses by name, and a parent's children are offered" {
	name=master$$
	ln -s "$BASH" "$name"
	mkfifo gate
	start "./$name" -c 'cat gate & echo $! >child; wait'
	eventually test -s child
	STARTED+=("$(<child)")
	eventually grep -qx cat "/proc/$(<child)/comm"
	plans stat -e cs --comm "$name"
	assert_output --regexp " -p $PID\$"
	assert_regex "$stderr" '1 child process is left out; --children'
	plans stat -e cs --comm "m?ster$$" --children
	assert_output --regexp " -p $PID,$(<child)\$"
	run -1 poor-perf stat --comm "mastre$$"
	assert_output --partial "did you mean '$name'?"
}

@test "help gives that of a command or a view" {
	assert_equal "$(poor-perf help)" "$(poor-perf --help)"
	assert_equal "$(poor-perf help run)" "$(poor-perf run --help)"
	assert_equal "$(poor-perf help report why)" "$(poor-perf report why --help)"
}

@test "a mistyped word gets the nearest right one, and a far one gets none" {
	while IFS='|' read -r typed right; do
		# shellcheck disable=SC2086 # several words
		run -2 poor-perf $typed
		assert_output --partial "did you mean '$right'?"
	done <<-'END'
		reprot|report
		help sta|stat
		flame|report flame
		report callrs|callers
		report top --limt=3|--limit
		--treshold 1|--threshold
		ask offcpu|off-cpu
		stat shed|sched
	END
	run -2 poor-perf zzzzzz
	refute_output --partial 'did you mean'
}
