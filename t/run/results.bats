#!/usr/bin/env bats
# The result directory of poor-perf run, and runs with fewer permissions or a failing perf.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load ../helpers/common
load ../helpers/run

setup() {
	common_setup
	need_perf
}

# wrap_perf SCRIPT: makes ./wrapped, which runs SCRIPT and then the real perf.
wrap_perf() {
	printf '#!/bin/bash\n%s\nexec perf "$@"\n' "$1" >wrapped
	chmod +x wrapped
}

@test "the directory is named for the time, host and command, and is complete and private" {
	poor-perf run -- "$HELPERS/timed" contend=20
	directory=$(echo results/*)
	assert_regex "$directory" "^results/[0-9]{4}(_[0-9]{2}){5}_$(uname -n)_timed$"
	pid=$(fact "$directory" timed pid)
	tid=$(fact "$directory" locker tid)
	assert_equal "$(find "$directory" -type f -printf '%P\n' | sort)" "$(printf '%s\n' index.html \
		out/std{err,out}.log perf.data processed/"$pid"_{"$pid","$tid"}.{folded,svg} profile.txt | sort)"
	assert_equal "$(find "$directory" -perm /077)" ""
}

@test "a thread's folded stacks add up to its lifetime, and its graph shows running and blocked time" {
	need_program xmllint
	poor-perf run -o r -- "$HELPERS/timed" compute=50 nap=50
	assert_equal "$(awk '{ sum += $NF } END { printf "%.0f", sum }' r/processed/*.folded)" \
		$(($(fact r timed end_ns) - $(fact r timed start_ns)))
	assert grep -Eq '^timed;.*main;compute [0-9]+$' r/processed/*.folded
	assert_equal "$(cat r/processed/*.folded)" "$(poor-perf report folded r/profile.txt)"
	xmllint --noout r/processed/*.svg
	assert grep -q 'blocked' <(sed -n '/<title>nap$/,/<\/title>/p' r/processed/*.svg)
}

@test "every view reads the profile" {
	poor-perf run -o r -- "$HELPERS/timed" compute=50 nap=50
	for view in top folded flame speedscope; do
		run -0 poor-perf report "$view" r/profile.txt
		assert_output --partial compute
	done
	run -0 poor-perf report sessions r/profile.txt
	assert_output --partial run
	poor-perf report pprof r/profile.txt | zgrep -q compute
	poor-perf report html r/profile.txt | grep -q '"threads"'
}

@test "--jobs changes nothing of what is written" {
	for jobs in 1 5; do
		poor-perf run -o $jobs --jobs $jobs -- "$HELPERS/timed" spawn=20
		assert_equal "$(find $jobs/processed -type f -size +0 | wc -l)" 42
		assert_equal "$(cat $jobs/processed/*.folded | awk '{ sum += $NF } END { printf "%.0f", sum }')" \
			"$(threads $jobs '{ sum += thread["end_ns"] - thread["start_ns"] } END { printf "%.0f", sum }')"
	done
}

@test "each further event has a flame graph, and adds nothing to the wall clock" {
	poor-perf run -o r --event page-faults/period=1/ --event context-switches/period=1/ \
		--event sched:sched_process_fork -- "$HELPERS/timed" nap=20 spawn=3
	assert_equal "$(find r/events -name '*.svg' | wc -l)" 3
	assert grep -q 'nap;.*schedule' r/events/context-switches*.folded
	assert_equal "$(awk '{ sum += $NF } END { print sum }' r/events/sched*.folded)" 3
	assert_equal "$(fact r true created_by | grep -c clone)" 3
	assert_equal "$(worst_gap r)" 0
	run -0 --separate-stderr poor-perf report folded r
	assert_output --partial do_nanosleep
}

@test "results are never overwritten" {
	now=$EPOCHSECONDS
	for ahead in {0..30}; do
		mkdir -p "results/$(date -d "@$((now + ahead))" +%Y_%m_%d_%H_%M_%S)_$(uname -n)_true"
	done
	poor-perf run -- true
	assert_regex "$(echo results/*/index.html)" '_true_2/index.html$'

	mkdir empty
	poor-perf run -o empty -- true
	cp empty/profile.txt before
	run -1 poor-perf run -o empty -- touch ran
	assert_output --partial 'will not overwrite empty'
	cmp before empty/profile.txt
	refute [ -e ran ]
}

@test "a results directory that another user planted is refused" {
	mkdir -m 1777 shared
	cd shared
	install -d -o nobody results
	run -1 poor-perf run -- true
	assert_output --partial 'belongs to user'
}

@test "a hostile name stays text in the directory's name, the profile, the graph and the summary" {
	name=$'<b>;x\n\e[2J &'
	cp "$HELPERS/timed" "$name"
	run -0 poor-perf run -- "./$name" compute=20 nap=5
	refute_output --partial $'\e[2J'
	assert_regex "$(echo results/*)" '^results/[[:alnum:]_.+-]+$'
	assert_equal "$(worst_gap results/*)" 0
	refute grep -q '<b>' results/*/processed/*.svg results/*/index.html
	refute grep -Evq ' [0-9]+$' results/*/processed/*.folded
}

@test "with permission for user space only, a run samples that and says what is missing" {
	wrap_perf '[[ $1 != record || $* == *--all-user* && $* != *context-switches* && $* != *sched:* ]] ||
		{ echo "perf_event_paranoid setting is 2" >&2; exit 255; }'
	run -0 poor-perf run -o r --perf ./wrapped -- "$HELPERS/timed" compute=100 nap=100
	assert_line --regexp 'only user space .* root, .*CAP_PERFMON'
	(($(time_in r running compute) > 50000000))
	(($(time_in r blocked 'no stack') >= 99000000))
	assert_equal "$(worst_gap r)" 0
}

@test "without tracepoints only the creating stacks are missing" {
	wrap_perf '[[ $* != *sched:* ]] || { echo "event syntax error: unknown tracepoint" >&2; exit 129; }'
	run -0 poor-perf run -o r --perf ./wrapped -- "$HELPERS/timed" contend=200
	assert_line --regexp 'the stacks that created .* tracefs'
	assert_equal "$(fact r locker created_by)" ""
	(($(time_in r blocked wait_for_mutex) > 0))
}

@test "a user with CAP_PERFMON can profile, without being root" {
	need_program setpriv
	# The test's own directory is closed to others, so the user gets the program as a descriptor.
	mkdir -m 777 open
	cd open
	run -0 setpriv --reuid=65534 --regid=65534 --clear-groups \
		--inh-caps=+perfmon --ambient-caps=+perfmon \
		/proc/self/fd/8 run -o r -- sleep 0.1 8<"$BUILD/poor-perf-converter"
	(($(fact r sleep blocked_ns) >= 99000000))
	assert_equal "$(stat -c %u r/profile.txt)" 65534
}

@test "lost events are reported, and the totals still hold" {
	wrap_perf '[[ $1 != record ]] || { echo $$ >perf.pid; set -- "$@" -m 1; }'
	run -0 poor-perf run -o r --perf ./wrapped -- sh -c \
		'kill -STOP "$(cat perf.pid)"; "$0" ping_pong; kill -CONT "$(cat perf.pid)"; "$0" nap=50 ping_pong' \
		"$HELPERS/timed"
	assert_line --regexp 'perf lost [0-9]+ events'
	assert grep -Eq ': lost: samples=[1-9]' r/profile.txt
	assert_equal "$(worst_gap r)" 0
}

@test "when perf script fails, the recording is kept and the message says where" {
	wrap_perf '[[ " $* " != *" script "* ]] || { echo "out of order" >&2; exit 3; }'
	run -1 poor-perf run -o r --perf ./wrapped -- true
	assert_output --regexp 'out of order.*r/perf.data'
	assert [ -s r/perf.data ]
	run -9 poor-perf run --perf ./wrapped -- sh -c 'exit 9'
}
