#!/usr/bin/env bats
# report callers, time in the tables, --state and the absolute columns of diff, on known samples.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

squeezed() { poor-perf report "$@" 2>notices | sed -E 's/^ +//; s/([^ ]) +/\1 /g'; }

# run_profile <"STATE MILLISECONDS STACK": as run writes one.
run_profile() {
	echo '# 2026-03-02 08:15:40: session: event=wall-clock frequency_hz=499'
	echo '$ time;cpu;pid;comm;pathname;addr;name;tid;thread;event;weight;stack;state'
	awk '{ n = split($3, f, ","); s = ""; for (i = 1; i <= n; i++) s = s (i > 1 ? "|" : "") f[i] "@/app+0x" i
		printf "%d;0;7;app;/app;0x%d;%s;7;app;wall-clock;%d;%s;%s\n", NR, n, f[n], $2 * 1e6, s, $1 }'
}

setup() {
	common_setup
	printf 'app;main;%s\n' 'load;parse 30' 'load;parse;scan 10' 'check;parse;parse;scan 20' 'draw 40' >stacks
	printf '%s\n' 'running 2 main,work' 'running 2 main,work' 'blocked 500 main,nap' \
		'preempted 7 main,work' | run_profile >run
}

@test "both trees have self and total, and a recursion counts once" {
	run -0 squeezed callers --function parse stacks
	assert_output - <<-'END'
		TOTAL SHARE SELF CALLED BY
		60 60.0% 30 parse
		40 40.0% 30 load
		40 40.0% 30 main
		40 40.0% 30 thread app
		20 20.0% - check
		20 20.0% - main
		20 20.0% - thread app

		TOTAL SHARE SELF CALLS
		60 60.0% 30 parse
		30 30.0% 30 scan
	END
}

@test "--depth ends the trees, and what lies deeper is no self time" {
	run -0 squeezed callers --function main --depth 1 stacks
	assert_line '40 40.0% - load'
	assert_line '40 40.0% 40 draw'
	refute_line --partial parse
}

@test "a function may be named with its parameters, and a mistyped one gets the nearest" {
	run -0 squeezed callers --function 'parse(int, char*)' stacks
	assert_line '30 30.0% 30 scan'
	run -1 poor-perf report callers --function prase stacks
	assert_output --partial "did you mean 'parse'?"
	run -2 poor-perf report callers stacks
	assert_output --partial 'give --function'
	run -1 poor-perf report callers --function main "$FIXTURES/profiles/original.txt"
	assert_output --partial 'no stacks'
	run -1 poor-perf report annotate --function parse stacks
	assert_output --regexp 'no addresses|needs elfutils'
}

@test "a run's tables show time, and --state chooses and ranks by it" {
	run -0 squeezed top --by function run
	assert_line --index 1 '3 75.0% app work /app 11.0 ms'
	run -0 squeezed top --by function --state running,blocked run
	assert_line --index 1 '500000000 99.2% app nap /app 500 ms'
	assert_line --index 2 '4000000 0.8% app work /app 4.00 ms'
	run -0 squeezed callers --function main --state 'running preempted' run
	assert_line '11.0 ms 100.0% 11.0 ms work'
	assert_equal "$(poor-perf report folded --state preempted run)" 'app;main;work 7000000'
	run -2 poor-perf report top --state asleep run
	assert_output --partial 'running, preempted or blocked'
}

@test "samples at a known frequency show time, and others show none" {
	run -0 squeezed top --by process "$TOP/t/promises/a99fa2c/profiles/oneshot.txt"
	assert_line --index 0 'SAMPLES SHARE PID PROCESS TIME'
	run -0 squeezed top --by function stacks
	assert_line --index 0 'SAMPLES SHARE PROCESS FUNCTION FILE'
}

@test "--state chooses stalls by what the late thread was" {
	run -0 poor-perf report why --state preempted "$TOP/t/promises/a99fa2c/profiles/history.txt"
	assert_output --partial realtime
	run -0 poor-perf report why --state blocked "$TOP/t/promises/a99fa2c/profiles/history.txt"
	refute_output --partial realtime
}

@test "diff shows a program that became twice as fast all over, and marks noise" {
	for count in 400 200; do
		{ yes 'running 2 main,work' | head -$count; yes 'running 2 main,log' | head -$((count / 100)); } |
			run_profile >"$count"
	done
	run -0 squeezed diff --sort time 400 200
	assert_line --index 1 '+0.00 99.01% 99.01% work 800 ms 400 ms -400 ms -'
	assert_line --index 2 '+0.00 0.99% 0.99% log 8.00 ms 4.00 ms -4.00 ms noise'
	assert grep -q 'in all: 808 ms to 404 ms, -50.0%$' notices
}

@test "a wait is timed, so its change is never sampling noise" {
	echo 'blocked 500 main,nap' | run_profile >before
	echo 'blocked 501 main,nap' | run_profile >after
	run -0 squeezed diff before after
	assert_line --index 1 --regexp 'nap 500 ms 501 ms \+1.00 ms -$'
}
