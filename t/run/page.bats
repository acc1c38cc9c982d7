#!/usr/bin/env bats
# The page of a run and the index of runs, in Chromium. The scenarios are in t/browser/threads.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
}

# Written to poor-perf(5): one second, in which thread id 11 is used twice.
made_up_run() {
	say 'run profiling'
	echo "$STACK_HEADING;state"
	run_row 11 100 300 running early
	life 11 10 first 100 300
	run_row 12 500 900 blocked idle
	life 12 10 "$HOSTILE" 500 900 "created_by=main;$HOSTILE"
	run_row 11 600 800 preempted late
	life 11 12 second 600 800
	run_row 10 0 200 running work
	run_row 10 200 700 blocked doze
	run_row 10 700 800 preempted work
	run_row 10 800 1000 running work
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
	run -0 browse threads states page.html 'root 10' 0.1 0.5 0.75 0.9
	assert_output $'running\nblocked\npreempted\nrunning'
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
	run -0 browse threads states page.html 'second 11' 0.2 0.7
	assert_output $'nothing recorded\npreempted'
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

@test "the critical path has a lane, and selecting it leaves the functions that held the run up" {
	joined_run | poor-perf report html >page.html
	run -0 browse threads path page.html 0.05 0.4 0.8
	assert_output - <<-EOF
		root; 100 ms, root 10
		worker; 600 ms, worker 11; woken by root 10
		root; 300 ms, root 10; woken by worker 11
		all · 1.00 s, 100.00%
		600 ms crunch,200 ms finish,100 ms prepare,100 ms spans
	EOF
	run -0 browse threads tree page.html 'Only the critical path'
	assert_output $'root 10\n.worker 11'
	run -0 browse address lanes page.html '#only=path&zoom=0.2-0.3'
	assert_output 'critical path,worker 11'
}

@test "a slice has the functions of just its time, though a running row spans a wait" {
	joined_run | poor-perf report html >page.html
	run -0 browse threads slice page.html 'root 10' 0.1
	assert_output '100 ms prepare,100 ms spans'
	run -0 browse threads slice page.html 'root 10' 0.65
	assert_output '500 ms join'

	# Without its waits, nothing tells where that row's time was.
	joined_run | poor-perf report html --state running >page.html
	run -0 browse threads states page.html 'root 10' 0.4
	assert_output 'nothing recorded'
}

@test "a process has its arguments if they were recorded" {
	joined_run | sed '/thread: pid=11/s/$/ arguments=cc1\\x20main.c/' | poor-perf report html >page.html
	run -0 browse threads facts page.html worker
	assert_output --partial 'cc1 main.c'
	run -0 browse threads facts page.html pool
	refute_output --partial 'Arguments'
}

many_processes() {
	say 'run profiling'
	echo "$STACK_HEADING;state"
	run_row 10 0 1000 running make
	life 10 '' make 0 1000 running_ns=1
	seq 1351 | awk '{ printf "# 2026-03-02 08:15:40: thread: pid=%d tid=%d parent_tid=10 name=cc%d", 1000 + $1, 1000 + $1, $1
		printf " start_ns=1000000000 end_ns=2000000000 running_ns=%d\n", $1 * 1000 }'
	say 'done'
}

@test "1,352 processes can be sorted and searched, and are one stop for the keyboard" {
	many_processes | poor-perf report html >page.html
	run -0 browse threads find page.html
	assert_output - <<-EOF
		1,352 threads: cc1351 2351, 1.35 ms; cc1350 2350, 1.35 ms
		111 of 1,352 threads: cc799 1799, 799 µs; cc798 1798, 798 µs
		1 of 1,352 threads: cc1000 2000, 1.00 ms
	EOF
	run -0 browse threads pass page.html
	assert_output --regexp '^1?[0-9] cc1351 2351$'
}

@test "a row without a CPU gets a lane beside the CPUs, and a run without any says so" {
	joined_run | sed '/;prepare;/s/;0;/;-;/' | poor-perf report html >some.html
	run -0 browse page text some.html
	assert_line 'cpu 0'
	assert_line 'unknown cpu'
	joined_run | sed '/^[0-9]/s/;0;/;-;/' | poor-perf report html >none.html
	run -0 browse page text none.html
	assert_line 'The samples do not say on which CPU they were taken.'
}

@test "a run's page links to an index of the runs, which a listing does not show" {
	need_perf
	poor-perf run -- "$HELPERS/timed" nap=5
	first=$(echo results/*)
	run -0 poor-perf run -- "$HELPERS/timed" nap=5
	assert_output --partial 'all runs are listed in results/.index.html'
	run -0 browse threads back "$first/index.html"
	assert_output '2 runs'
	assert_equal "$(compgen -G 'results/*' | wc -l) $(find results -maxdepth 1 -type f)" '2 results/.index.html'

	cp "$first/index.html" sent.html
	cp -r "$first" .
	for copy in sent.html "${first#*/}/index.html"; do
		run -0 browse threads back "$copy"
		assert_output 'no link'
	done
}
