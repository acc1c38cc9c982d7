#!/usr/bin/env bats
# poor-perf run on programs whose answers are known. Times are compared with what the program itself
# measured, so that a busy machine changes both sides alike.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/run

setup_file() {
	need_perf
	take_starvation_lock
	export KNOWN=$BATS_FILE_TMPDIR/timed
	poor-perf run -o "$KNOWN" -- "$HELPERS/timed" leave_sleepers compute nap contend \
		block_on_pipe spawn compete 2>"$KNOWN.summary" >/dev/null
	exec {STARVATION_LOCK}>&-
}

@test "300 ms of computing is running time in its function" {
	poor-perf run -o alone -- "$HELPERS/timed" compute=300
	near "$(time_in alone . compute)" "$(own alone compute)"
	(($(time_in alone running compute) > 285000000))
	assert_equal "$(time_in alone blocked compute)" 0
}

@test "a sleep of 500 ms is blocked time in its function" {
	near "$(time_in "$KNOWN" blocked 'main.*nap')" "$(own "$KNOWN" nap)"
}

@test "a wait for a mutex is blocked time of the thread that waits" {
	near "$(time_in "$KNOWN" blocked wait_for_mutex)" "$(own "$KNOWN" wait_for_mutex)"
	near "$(fact "$KNOWN" locker blocked_ns)" "$(own "$KNOWN" wait_for_mutex)"
}

@test "a read from an empty pipe is blocked time, down to the kernel's function" {
	(($(time_in "$KNOWN" blocked '(anon_)?pipe_read') > 90000000))
	(($(time_in "$KNOWN" blocked '(anon_)?pipe_read') <= $(own "$KNOWN" block_on_pipe)))
}

@test "a thread that shares its CPU is preempted, not blocked" {
	(($(fact "$KNOWN" rival preempted_ns) > 50000000))
	(($(fact "$KNOWN" rival blocked_ns) < $(fact "$KNOWN" rival preempted_ns) / 4))
}

@test "each thread's rows add up to its lifetime" {
	assert_equal "$(worst_gap "$KNOWN")" 0
}

@test "a thread that sleeps until its process ends is counted" {
	near "$(fact "$KNOWN" sleeper blocked_ns)" "$(own "$KNOWN" main)"
}

@test "a process that outlives the command is counted until then, and is left alive" {
	poor-perf run -o left -- sh -c 'sleep 60 >/dev/null 2>&1 3>&- & echo $!; exec "$0" nap=300' \
		"$HELPERS/timed"
	STARTED+=("$(head -1 left/out/stdout.log)")
	kill -0 "${STARTED[0]}"
	assert_equal "$(fact left sleep exited)" 0
	(($(fact left sleep end_ns) >= $(fact left timed end_ns)))
	(($(fact left sleep blocked_ns) > 100000000))
}

@test "the tree has every thread and process, under the thread that made it" {
	root=$(threads "$KNOWN" '!("parent_tid" in thread) { print thread["tid"] }')
	run threads "$KNOWN" "thread[\"parent_tid\"] == $root {
		print thread[\"name\"], thread[\"pid\"] == $root ? \"thread\" : \"process\" }"
	assert_equal "$(sort <<<"$output" | xargs)" \
		"locker thread rival thread sleeper thread timed process true process"
	assert grep -Eq "exec: pid=$(fact "$KNOWN" true pid) .* name=true$" "$KNOWN/profile.txt"
}

@test "each thread and process has the stack that created it" {
	assert_regex "$(fact "$KNOWN" true created_by)" 'main.*spawn.*call_fork.*fork'
	# No unwinder gets out of glibc's clone(), unless glibc has frame pointers.
	assert_regex "$(fact "$KNOWN" locker created_by)" 'clone'
}

@test "a fork's stack gets through the C library after an exec, without --call-graph too" {
	# Through env, each process has the C library mapped at another random address before its exec.
	poor-perf run -o forks -- sh -c 'for _ in $(seq 12); do env "$0" spawn; done' "$HELPERS/timed"
	(($(fact forks true created_by | grep -c 'main.*spawn.*call_fork') >= 11))
}

@test "dwarf gets through the C library after an exec, wherever it was mapped before" {
	poor-perf run -o execs --call-graph=dwarf -- \
		sh -c 'for _ in $(seq 12); do env "$0" nap=1; done' "$HELPERS/timed"
	# One may be missed, if the process is preempted between the records of its exec.
	(($(grep -l 'main;nap;.*nanosleep' execs/processed/*.folded | wc -l) >= 11))
}

@test "an exec by a thread that is not the leader ends that thread" {
	need_program python3
	poor-perf run -o handed -- python3 -c 'import os, threading
threading.Thread(target=os.execvp, args=("sleep", ["sleep", "0.1"])).start()
threading.Event().wait()'
	assert_equal "$(threads handed '{ print thread["exited"] }' | sort -u)" 1
	assert_equal "$(fact handed sleep parent_pid)" "$(fact handed sleep pid)"
	assert_equal "$(worst_gap handed)" 0
}

@test "none of 300 short-lived processes is missing" {
	poor-perf run -o many -- "$HELPERS/timed" spawn=300
	assert_equal "$(fact many true exited | grep -c 1)" 300
	assert_equal "$(find many/processed -name '*.svg' | wc -l)" 301
	assert_equal "$(worst_gap many)" 0
}

@test "the summary gives the times, the top functions, the top waits and the page" {
	run cat "$KNOWN.summary"
	assert_line --regexp '^wall [0-9.]+ s, on-CPU .*, blocked .*, preempted .* \(6 threads in 3 processes\)$'
	assert_line --regexp '^ *[0-9.]+ m?s +[0-9.]+% +timed +timed +compute$'
	assert_line --regexp '^ *[0-9.]+ m?s +[0-9.]+% +timed +blocked +do_nanosleep +nap +- +[0-9.]+ m?s$'
	assert_line --partial "$KNOWN/index.html"
	refute_output --partial broken
}

@test "--pid counts threads that sleep through the whole recording" {
	start "$HELPERS/timed" leave_sleepers=3 compute=60000 >steps
	eventually grep -q leave_sleepers steps
	poor-perf run -o attached --pid "$PID" --duration 300ms
	kill -0 "$PID"
	life=$(($(fact attached timed end_ns) - $(fact attached timed start_ns)))
	((life >= 300000000))
	assert_equal "$(fact attached sleeper blocked_ns | xargs)" "$life $life $life"
	assert_equal "$(time_in attached blocked 'hrtimer_nanosleep')" $((3 * life))
	(($(time_in attached running compute) > 0))
	assert_equal "$(worst_gap attached)" 0
}

@test "--pid gives a profile of a process that never runs" {
	start "$HELPERS/timed" compute=1 nap=60000 >steps
	eventually grep -q nanosleep "/proc/$PID/wchan"
	poor-perf run -o asleep --pid "$PID" --duration 100ms
	assert_equal "$(fact asleep timed running_ns)" 0
	(($(fact asleep timed blocked_ns) >= 100000000))
}

@test "--pid ends early with the process, or on SIGTERM" {
	for victim in target profiler; do
		start sleep 60
		target=$PID
		start poor-perf run -o "$victim" --pid "$target" --duration 20 2>"$victim.log"
		profiler=$PID
		eventually grep -q profiling "$victim.log"
		kill "${!victim}"
		PATIENCE=15 eventually test -s "$victim/index.html"
		wait "$profiler"
	done
	assert_equal "$(fact target sleep exited) $(fact profiler sleep exited)" "1 0"
}

@test "--min-wait gathers short waits, and loses none of their time" {
	poor-perf run -o brief --min-wait 50ms -- "$HELPERS/timed" ping_pong=2000 nap=100
	assert_equal "$(rows brief 'row["state"] != "running" && row["weight"] < 5e7 &&
		row["stack"] !~ /short waits/')" ""
	(($(time_in brief . 'short waits') > 0))
	(($(time_in brief blocked nap) >= 99000000))
	assert_equal "$(worst_gap brief)" 0
}

@test "--frequency changes the number of samples, and not the total time" {
	poor-perf run -o slow --frequency 100 -- "$HELPERS/timed" compute=300
	near "$(rows slow 'row["state"] == "running" { n++ } END { print n }')" \
		$(($(fact slow timed running_ns) / 10000000)) 20
	assert_equal "$(worst_gap slow)" 0
}

@test "a program without frame pointers gets a hint, and dwarf finds its callers" {
	run poor-perf run -o fp -- "$HELPERS/timed-bare" compute=100
	assert_line --regexp 'lack callers, .*/timed-bare; use --call-graph=dwarf'
	run poor-perf run -o dwarf --call-graph=dwarf -- "$HELPERS/timed-bare" compute=100
	refute_output --partial 'lack callers'
	(($(time_in dwarf running 'main.*compute') > 90000000))
}

@test "stacks that were cut off are reported, on the terminal and in the profile" {
	depth=$(($(</proc/sys/kernel/perf_event_max_stack) + 50))
	run poor-perf run -o deep -- "$HELPERS/timed" descend=$depth
	assert_line --regexp '[0-9]+ of [0-9]+ stacks were cut off .* kernel.perf_event_max_stack'
	assert grep -q ': warning: .* cut off' deep/profile.txt
}

@test "a Python script's sleep and computing are told apart" {
	need_program python3
	poor-perf run -o python -- python3 -c 'import time
time.sleep(0.3)
while time.process_time() < 0.3: pass'
	(($(time_in python blocked '(do_nanosleep|do_select)') >= 299000000))
	(($(threads python '{ sum += thread["running_ns"] } END { printf "%.0f", sum }') > 280000000))
}

@test "make -j2 shows each compiler under its recipe, under make" {
	need_program make
	need_program gcc
	printf 'all: a.o b.o c.o\n' >Makefile
	for name in a b c; do echo "int $name;" >$name.c; done
	MAKEFLAGS='' poor-perf run -o built -- make -j2 CC=gcc
	assert_equal "$(fact built gcc parent_pid | uniq -c | xargs)" "3 $(fact built make pid)"
	assert_equal "$(fact built cc1 parent_pid | sort)" "$(fact built gcc pid | sort)"
	assert_equal "$(worst_gap built)" 0
}
