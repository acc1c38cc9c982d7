#!/usr/bin/env bats
# The page of a run and the index of runs, in Chromium. The scenarios are in t/browser/threads.js.

load ../helpers/common
load ../helpers/visual

setup() {
	common_setup
	need_view html
	need_browser
}

# span TID FROM_MS TO_MS STATE FUNCTION
span() {
	echo "$((1000 + $2))000000;0;$1;app;/app;0x1;$5;$1;app;wall-clock;$(($3 - $2))000000;$5@/app+0x1;$4"
}

# life TID PARENT NAME FROM_MS TO_MS [MORE]
life() {
	say "thread: pid=$1 tid=$1 ${2:+parent_tid=$2} name=$3 start_ns=$((1000 + $4))000000 \
end_ns=$((1000 + $5))000000 exited=1 ${6:-}"
}

# Written to poor-perf(5): one second, in which thread id 11 is used twice.
made_up_run() {
	say 'run profiling'
	echo "$STACK_HEADING;state"
	span 11 100 300 running early
	life 11 10 first 100 300
	span 12 500 900 blocked idle
	life 12 10 "$HOSTILE" 500 900 "created_by=main;$HOSTILE"
	span 11 600 800 preempted late
	life 11 12 second 600 800
	span 10 0 200 running work
	span 10 200 700 blocked doze
	span 10 700 800 preempted work
	span 10 800 1000 running work
	life 10 '' root 0 1000
	say "warning: $HOSTILE" 'done'
}

@test "the page of a real run has the tree, and a click gives a thread's facts and functions" {
	need_perf
	poor-perf run -o r -- "$HELPERS/timed" compute=50 contend=100 spawn
	run -0 browse threads tree r/index.html
	assert_output --regexp $'^timed [0-9]+\n\\.locker [0-9]+/[0-9]+\n\\.true [0-9]+$'

	run -0 browse threads facts r/index.html locker
	assert_line --index 0 --regexp 'Thread locker .* ms blocked .* exit at .* Created by timed [0-9]+ .*clone'
	assert_output --partial wait_for_mutex
	refute_output --partial compute

	poor-perf report html r/profile.txt >again.html
	run -0 browse threads facts again.html true
	assert_line --index 0 --regexp 'Life from [0-9.]+ s, exec true at [0-9.]+ s, exit at'
}

@test "a lane shows running, blocked and preempted where they were" {
	made_up_run | poor-perf report html >page.html
	run -0 browse threads states page.html 0 0.1 0.5 0.75 0.9
	assert_output $'running 100%\nblocked 100%\npreempted 100%\nrunning 100%'
}

@test "a thread's flame graph is merged, or in time order" {
	made_up_run | poor-perf report html >page.html
	run -0 browse threads flame page.html root Merged
	assert_output --regexp $'^doze[^\n]*500 ms[^\n]*\nwork[^\n]*500 ms[^\n]*$'
	run -0 browse threads flame page.html root 'Time order'
	assert_output --regexp $'^work[^\n]*200 ms.*\ndoze[^\n]*500 ms.*\nwork[^\n]*300 ms'
}

@test "a thread id that is used again gets a lane of its own, and names stay text" {
	made_up_run | poor-perf report html >page.html
	run -0 browse threads tree page.html
	assert_output "root 10"$'\n'".first 11"$'\n'".$HOSTILE 12"$'\n'"..second 11"
	run -0 browse threads states page.html 3 0.2 0.7
	assert_output $'no samples\npreempted 100%'
	run -0 browse threads facts page.html onerror
	assert_line --index 0 --partial "$HOSTILE Warning $HOSTILE"
}

@test "short-lived threads can be hidden, except the creator of a long-lived one" {
	{
		made_up_run | sed '$d'
		for tid in {20..39}; do life "$tid" 10 brief 910 911; done
		life 40 39 lasting 911 1000
	} | poor-perf report html >page.html
	run -0 browse threads tree page.html 'Hide the 19 under 10.0 ms'
	assert_equal "${#lines[@]} ${lines[*]:4}" "6 .brief 39 ..lasting 40"
}

@test "report html of results/ lists the runs, newest first, and its links survive a move" {
	need_perf
	poor-perf run -- "$HELPERS/timed" nap=20 ping_pong=2000
	run -3 poor-perf run -o 'results/odd #?%name' -- sh -c 'exit 3' '<img src=x>'
	mkdir -p pages site
	poor-perf report html results/ >pages/runs.html
	mv pages results site
	run -0 browse threads index site/pages/runs.html
	assert_line --index 0 '2 runs'
	assert_line --index 2 --regexp "sh -c 'exit 3' '<img src=x>' exit 3"$'\t[0-9.]+ .?s\t'
	assert_line --index 3 --regexp $'timed nap=20 ping_pong=2000( 1.+warning)?\t.*\t2$'
	assert_line "opened sh -c 'exit 3' '<img src=x>'"
}
