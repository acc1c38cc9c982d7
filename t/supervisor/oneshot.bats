#!/usr/bin/env bats
# --mode oneshot, and --dry-run.

load ../helpers/requests

oneshot() {
	poor-perf --mode oneshot --cpu "$CPU" "$@"
}

@test "a user row's address is the offset in the file" {
	start "$HELPERS/hog" -c "$CPU" -t 3000 -p other
	oneshot --duration 200ms -o profile.txt
	read -r start size < <(nm -S "$HELPERS/hog" | awk '$4 == "hog_spin" { print $1, $2 }')
	offset=$(awk -F';' '$7 == "hog_spin" { print $6; exit }' profile.txt)
	assert [ $((offset)) -ge $((0x$start)) -a $((offset)) -lt $((0x$start + 0x$size)) ]
}

@test "sessions are appended, and several CPUs share one" {
	oneshot --duration 50ms --output profile.txt
	oneshot --duration 50ms --output profile.txt --cpu 0-1 -g
	run -0 --separate-stderr poor-perf report sessions --json profile.txt
	assert_equal "$(jq -c '.sessions | map(.cpus)' <<<"$output")" '[[1],[0,1]]'
	assert grep -q '^\$ time;cpu;pid;comm;pathname;addr;name;.*stack' profile.txt
}

@test "a terminal shows a progress line, and it is cleared" {
	need_program script
	run -0 script -qec "poor-perf --mode oneshot --cpu $CPU --duration 400ms --output profile.txt" /dev/null
	assert_output --regexp "profiling cpu $CPU: 0\.[0-4] of 0\.4 s"$'\r\e\\[K$'
}

@test "SIGINT ends a oneshot early, with what was recorded" {
	start_watchdog poor-perf --mode oneshot --cpu "$CPU" --duration 60 --output profile.txt 2>log
	eventually is_sampling
	starve 100 -p other
	kill -INT "$WATCHDOG"
	finish
	assert grep -q ';hog_spin$' profile.txt
	assert sessions_done 1
	assert_nothing_left
}

@test "the user's perf configuration, pager and locale change nothing" {
	printf '[record]\n\tbuild-id = nonsense\n[call-graph]\n\trecord-mode = nonsense\n' >.perfconfig
	HOME=$PWD PERF_CONFIG=$PWD/.perfconfig PAGER=false LC_ALL=de_DE.UTF-8 oneshot --duration 100ms --output profile.txt
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
}

@test "--dry-run prints the perf commands, and runs and makes nothing" {
	run -0 poor-perf --dry-run --perf '/no such/perf' --cpu "$CPU" --event task-clock --frequency 99 \
		--call-graph=dwarf --output profile.txt --control control --keep kept
	assert_line --index 0 --regexp "^'/no such/perf' record .*--call-graph dwarf -C $CPU -e task-clock -F 99 "
	assert_line --index 1 --regexp ' record .* -a -e dummy '
	assert_line --index 2 --regexp ' script '
	assert_equal "$(ls)" tmp
	run -0 poor-perf --dry-run --armed
	assert_line --index 0 --regexp ' -D -1 .*--control='
	run -0 poor-perf --dry-run --history 2s
	assert_line --index 0 --regexp ' -m [0-9]+[KM] -o - --control='

	# Only the history recorder gives the trace a ring of its own size.
	assert_line --regexp 'sched_switch.* -m [0-9]+M '
	run -0 poor-perf --dry-run --threshold 199ms
	assert_line --regexp 'sched_switch.* -m [0-9]+M '
	for named in --cold --armed; do
		run -0 poor-perf --dry-run --threshold 199ms $named
		refute_line --regexp 'sched_switch.* -m [0-9]+M '
	done
}
