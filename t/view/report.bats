#!/usr/bin/env bats
# report top and report folded, and the filters and options that all views share.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

OLD=$FIXTURES/profiles/original.txt
STALL=$FIXTURES/profiles/stall.txt
export TZ=UTC

# How many samples pass the filters given.
count() {
	poor-perf report top "$@" | awk '{ sum += $1 } END { print sum }'
}

@test "top counts by address over all sessions, with ties in order and no heading" {
	run poor-perf report top --strict <"$OLD"
	assert_output - <<-'END'
		3 mixer <kernelmain> 0xffffffff8131c2d0 hrtimer_wakeup
		1 <swapper> - 0xffffffff81c3a04b -
		1 Xorg [i915] 0xffffffffa0001000 -
		1 a;b - 0xffffffff81000000 -
		1 mixer <kernelmain> 0xffffffff8131c2d8 hrtimer_wakeup
		1 new one - 0x7f0000001000 -
	END
}

@test "top groups by function, process and file, with shares under a heading" {
	run poor-perf report top --by function --limit 1 "$OLD"
	assert_output - <<-'END'
		SAMPLES  SHARE  PROCESS  FUNCTION        FILE
		      4  50.0%  mixer    hrtimer_wakeup  <kernelmain>
	END
	run poor-perf report top --by process "$OLD"
	assert_line --index 1 --regexp '^ +4 +50.0% +812 +mixer$'
	run poor-perf report top --by file "$OLD"
	assert_line --index 3 --regexp '^ +1 +12.5% +\[i915\]$'
}

@test "processes of one name stay apart, by their pids" {
	printf '1;0;%s;sh;-;0x1;f\n' 5 6 5 5 >profile
	run poor-perf report top --by process profile
	assert_line --index 1 --regexp '3 +75.0% +5 +sh'
	assert_line --index 2 --regexp '1 +25.0% +6 +sh'
}

@test "top --weight adds up weights, and says so" {
	run poor-perf report top --by function --weight "$STALL"
	assert_line --index 0 --partial WEIGHT
	assert_line --index 1 --regexp '400 +87.0% +mixer +sys_write'
}

@test "top --json has numbers as numbers, and null for the unknown" {
	need_program jq
	run jq -c '[.by, .samples, .rows[0].percent, .rows[0].addr, .rows[1].name]' \
		< <(poor-perf report top --json "$OLD")
	assert_output '["address",8,37.5,"0xffffffff8131c2d0",null]'
	run jq -c '.rows[0] | [.pid, .comm, .samples, .weight]' \
		< <(poor-perf report top --json --by process "$STALL")
	assert_output '[812,"mixer",3,450]'
}

@test "terminal escapes and bytes that are not UTF-8 stay text" {
	printf '1;0;5;a\\x1b[2J\xff;-;0x1;b\\x0ac\n' >profile
	run poor-perf report top profile
	assert_output '1 a\x1b[2J\xff - 0x1 b\x0ac'
	run poor-perf report folded profile
	assert_output 'a\x1b[2J\xff;b\x0ac 1'
}

@test "folded gives C++, Java, Go, Rust and JIT frames the usual collapsers' names" {
	run poor-perf report folded --strict "$FIXTURES/script/names.txt"
	assert_output - <"$FIXTURES/script/names.folded"
}

@test "folded adds ids and marks, and counts samples, on request" {
	run poor-perf report folded --show-pid --mark-kernel "$FIXTURES/script/names.txt"
	assert_line --regexp '^my_app-5;.*::get;sys_read_\[k\];\[\[kernel.kallsyms\]\]_\[k\] 100$'
	run poor-perf report folded --show-tid --mark-jit --samples "$FIXTURES/script/names.txt"
	assert_line 'node-11/11;JS:*tick /srv/a b.js:3:9_[j] 2'
}

@test "the first event is taken, from both kinds of core, with a notice about the others" {
	run --separate-stderr poor-perf report folded "$FIXTURES/script/events.txt"
	assert_output 'a;f 15'
	assert_regex "$stderr" 'leaving out instructions .*--event'
}

@test "--event chooses another event or one kind of core, and lists the events when none matches" {
	run poor-perf report folded --event instructions "$FIXTURES/script/events.txt"
	assert_output 'a;f 99'
	run poor-perf report folded --event cpu_atom/cycles/P "$FIXTURES/script/events.txt"
	assert_output 'a;f 5'
	run poor-perf report folded --event sched:sched_wakeup "$FIXTURES/script/events.txt"
	assert_output 'a;try_to_wake_up 1'
	run -1 poor-perf report folded --event faults "$FIXTURES/script/events.txt"
	assert_output --regexp "no samples of the event 'faults'; .*sched:sched_wakeup"
}

@test "a deferred user stack joins the kernel stacks that wait for it" {
	run poor-perf report folded --strict "$FIXTURES/script/deferred.txt"
	assert_output - <<-'END'
		ls;sys_stat 1
		pwd;main;syscall;sys_close 1
		pwd;main;syscall;sys_open 1
	END
}

@test "text without times, whose frames have lost their tabs, is read" {
	run poor-perf report folded --strict "$FIXTURES/script/untimed.txt"
	assert_output $'V8_Worker;run;schedule 1\nnode;main;Stub:Entry 1'
}

@test "folded stacks are input too, and keep their names" {
	printf 'a b;f(int);g_[k] 3\nidle 5\na b;f(int);g_[k] 4\n' >stacks
	run poor-perf report folded stacks
	assert_output $'a b;f(int);g_[k] 7\nidle 5'
	run poor-perf report top stacks
	assert_line --index 0 '7 a b - - g'
}

@test "--session, --cpu, --pid and --comm select samples, and count sessions across files" {
	assert_equal "$(count --session 2 "$OLD")" 4
	assert_equal "$(count --session 1,3-9 "$OLD" "$STALL")" 8
	assert_equal "$(count --cpu 1 --pid 812 "$OLD")" 3
	assert_equal "$(count --pid 900-902 "$OLD")" 3
	assert_equal "$(count --comm 'new one' "$OLD")" 1
	assert_equal "$(count --comm 'aud*' "$STALL")" 2
}

@test "--since and --until go by each sample's time, or by the session's where that is all there is" {
	assert_equal "$(count --since 2019-05-07 "$OLD")" 4
	assert_equal "$(count --until '2019-05-06 07:08:09' "$OLD")" 4
	assert_equal "$(count --since '2026-03-02 08:15:40' --until @1772439341 "$STALL")" 2
	assert_equal "$(TZ=JST-9 count --since '2026-03-02 08:15:41' "$STALL")" 2
	assert_equal "$(count --until 30d "$OLD")" 8
}

@test "--stall-only keeps what is inside a stall" {
	assert_equal "$(count --stall-only "$STALL")" 2
	assert_equal "$(count --stall-only "$OLD")" 4
}

@test "filters that leave nothing are an error, not an empty success" {
	run -1 poor-perf report top --pid 1 "$OLD"
	assert_output --partial 'no samples pass the filters, of 8'
}

@test "a bad view, grouping, list or time is a usage error that names the fix" {
	run -2 poor-perf report
	assert_output --partial 'top, '
	run -2 poor-perf report tpo
	assert_output --partial "no view 'tpo'"
	run -2 poor-perf report top --by colour
	assert_output --partial 'function, process'
	run -2 poor-perf report top --pid 5-
	assert_output --partial '--pid: '
	run -2 poor-perf report top --since 2026-02-30
	assert_output --partial 'is not a time'
}

@test "--output replaces a file only when there is a result, and never an input" {
	seq 1000 >out
	run -1 poor-perf report top --output out absent
	assert_equal "$(wc -l <out)" 1000
	poor-perf report top --output out "$OLD"
	assert_equal "$(wc -l <out)" 6
	run -1 poor-perf report top --output new absent
	assert [ ! -e new ]
	cp "$OLD" profile
	run -2 poor-perf report top --output profile profile
	cmp profile "$OLD"
}

@test "on a terminal a table fits the width, and a binary view is refused" {
	need_program script
	printf '1;0;5;a;-;0x1;%0200d\n' 7 >profile
	run script -qec 'stty cols 60; NO_COLOR=1 poor-perf report top --by function profile' /dev/null
	assert_line --index 1 --regexp '^.{40,54}\.\.\.  -.$'
	run -2 script -qec 'poor-perf report pprof profile' /dev/null
	assert_output --partial 'will not be written to a terminal'
}

@test "a long input shows progress on a terminal" {
	need_program script
	run script -qec "(cat '$OLD'; sleep 1; cat '$OLD') | poor-perf report top" /dev/null
	assert_output --partial 'reading standard input: '
}

@test "a run's first event is the wall clock, whichever row comes first" {
	cat >run.txt <<-'END'
		# 2026-03-02 08:15:40: run profiling
		# 2026-03-02 08:15:40: session: event=wall-clock
		$ time;cpu;pid;comm;pathname;addr;name;tid;thread;event;weight;stack;state
		1;0;7;a;/a;0x1;touch;7;a;page-faults;1;touch@/a+0x1;running
		2;1;7;a;/a;0x2;nap;7;a;wall-clock;500;nap@/a+0x2;blocked
		# 2026-03-02 08:15:41: done
	END
	run -0 --separate-stderr poor-perf report folded run.txt
	assert_output --regexp '^a;nap.* 500$'
	run -1 poor-perf report folded --cpu 0 run.txt
	assert_output --partial "no samples of the event 'wall-clock'; the input has page-faults"
}
