#!/usr/bin/env bats
# report why and report sessions, on profiles written here to the format's specification.

load ../helpers/common

# session HOST DATE COMM FUNCTION: a stall of 1.5 s, whose end is written after the session.
session() {
	local at="# $2 08:15:40:" start=$((RANDOM + 1))000000000
	cat <<-END
		$at woke up by watchdog
		$at profiling cpu: 1
		$at session: host=$1 wall_ns=$(date -ud "$2 08:15:40" +%s)000000000 clock_ns=$((start + 2000000000)) newer=key
		$at stall: cpu=1 start_ns=$start trigger_ns=$((start + 500000000)) end_ns=$((start + 600000000)) ongoing=1
		$at runnable: pid=812 tid=815 comm=$3 thread=dsp policy=SCHED_FIFO priority=80
		$at runnable: pid=400 tid=400 comm=sshd policy=SCHED_OTHER priority=0
		$at verdict: cause=realtime pid=812 tid=815 comm=$3 thread=dsp policy=SCHED_FIFO priority=80 samples=4 culprit_samples=3 function=$4
		\$ time;cpu;pid;comm;pathname;addr;name
		$((start + 1));1;812;$3;/bin/x;0x10;$4
		$at done
		$at stall ended: cpu=1 start_ns=$start end_ns=$((start + 1500000000)) starved_ns=1400000000 ongoing=0
	END
}

original() {
	cat <<-END
		# 2020-01-02 03:04:05: watchdog mode started on cpu 2
		# 2020-01-02 03:04:09: woke up by watchdog
		# 2020-01-02 03:04:09: profiling cpu: 2
		1;2;0;<swapper>;-;0xffffffff81000000;-
		2;2;77;old;<kernelmain>;0xffffffff81000010;spin_lock
		# 2020-01-02 03:04:14: done
		# 2020-01-02 04:00:00: oneshot profiling
		# 2020-01-02 04:00:00: profiling cpu: 0
		3;0;88;calm;<kernelmain>;0xffffffff81000020;read
	END
}

@test "report why reads a verdict back, with the stall's later end, in the writer's local time" {
	session edge1 2026-03-02 mixer mix_block >profile.txt
	TZ=Asia/Tokyo run -0 poor-perf report why profile.txt
	assert_line --index 0 'session 1, 2026-03-02 08:15:38 on edge1: cpu 1 starved for 1.50 s'
	assert_line '  culprit   dsp (thread 815 of mixer, pid 812, SCHED_FIFO 80, 75% of 4 samples)'
	assert_line '  function  mix_block'
	assert_line '  victims   sshd (pid 400)'
}

@test "a stall whose end was never written is at least so long" {
	session edge1 2026-03-02 mixer mix_block | sed '$d' >profile.txt
	run -0 poor-perf report sessions profile.txt
	assert_line --index 1 --regexp '^ +1 +2026-03-02 08:15:40 +watchdog +1 +at least 600 ms +1 +mixer +mix_block'
}

# unjudged SAMPLE_NS: a stall from 1 s to 9 s with a real-time suspect, and one sample of another.
unjudged() {
	printf '# 2026-03-02 08:15:40: %s\n' 'woke up by watchdog' 'profiling cpu: 1' \
		'stall: cpu=1 start_ns=1000000000 trigger_ns=1500000000 end_ns=9000000000 ongoing=0' \
		'load: runnable=1' 'runnable: pid=812 tid=812 comm=mixer policy=SCHED_FIFO priority=80'
	echo "$1;1;400;cron;/bin/cron;0x10;tick"
	echo '# 2026-03-02 08:15:49: done'
}

@test "the snapshot's hog stays the culprit when perf sampled only the tasks that ran after it" {
	run -0 poor-perf report why <(unjudged 8900000000)
	assert_line '  culprit   mixer (pid 812, SCHED_FIFO 80, not sampled)'
	run -0 poor-perf report why <(unjudged 1600000000)
	assert_line --regexp '^  busiest +cron '
}

@test "a stall of 4 s has its function named, however late in it perf began to sample" {
	for first_ms in 1600 3000 4900; do
		{
			unjudged 0 | sed 's/end_ns=9/end_ns=5/; /;cron;/,$d'
			echo '$ time;cpu;pid;comm;pathname;addr;name;tid'
			seq -f '%g000000;1;812;mixer;/bin/mixer;0x10;mix_block;812' $first_ms 4999
			seq -f '%g000000;1;400;cron;/bin/cron;0x10;tick;400' 5001 5999
			echo '# 2026-03-02 08:15:49: done'
		} >profile.txt
		run -0 poor-perf report why profile.txt
		assert_line "  culprit   mixer (pid 812, SCHED_FIFO 80, 100% of $((5000 - first_ms)) samples)"
		assert_line '  function  mix_block in /bin/mixer'
	done
}

@test "a culprit taken from an unfinished snapshot alone comes with a note that it may be wrong" {
	run -0 poor-perf report why <(unjudged 8900000000 | sed 's/runnable=1/& partial=1/')
	assert_line --regexp '^  note +.*may only have been waiting'
	run -0 poor-perf report why <(unjudged 8900000000)
	refute_output --partial 'may only have been waiting'
	run -0 poor-perf report why <(unjudged 1600000000 | sed 's/runnable=1/& partial=1/')
	refute_output --partial 'may only have been waiting'
}

@test "the original's sessions are judged from their samples, and nothing is made up" {
	original >profile.txt
	run -0 --separate-stderr poor-perf report why profile.txt
	assert_line 'session 1, 2020-01-02 03:04:09: cpu 2 starved'
	assert_line --regexp '^  cause +unknown'
	assert_line '  busiest   old (pid 77, 100% of 1 samples)'
	assert_line 'session 2, 2020-01-02 04:00:00: no stall was recorded'
	assert_line '  note      the session was cut short'
	run -0 --separate-stderr poor-perf report why --json profile.txt
	assert_equal "$(jq -c '.incidents[] | [.length_ns, .host, .culprit.policy, .load.steal_ns]' <<<"$output")" \
		'[null,null,null,null]'
}

@test "only samples inside the stall count" {
	session edge1 2026-03-02 mixer mix_block | sed '/verdict:/d; /stall ended/d' |
		sed '/^\$/a 1;1;9;before;/bin/y;0x1;idle_chatter\n2;1;9;before;/bin/y;0x1;idle_chatter' >profile.txt
	run -0 poor-perf report why --json profile.txt
	assert_equal "$(jq -c '.incidents[] | [.samples, .culprit.comm]' <<<"$output")" '[1,"mixer"]'
}

@test "the filters choose among sessions and incidents" {
	{
		session edge1 2026-03-02 mixer mix_block
		session edge1 2026-04-02 logger flush
		original
	} >profile.txt
	numbers() { poor-perf report sessions --json "$@" profile.txt 2>/dev/null | jq -c '.sessions | map(.session)'; }
	assert_equal "$(numbers)" '[1,2,3,4]'
	assert_equal "$(numbers --comm logger)" '[2]'
	assert_equal "$(numbers --pid 88)" '[4]'
	assert_equal "$(numbers --cpu 2)" '[3]'
	assert_equal "$(numbers --since 2026-03-20)" '[2]'
	assert_equal "$(numbers --until 2026-03-20 --stall-only)" '[1,3]'
	run -0 --separate-stderr poor-perf report why --json --session 2 profile.txt
	assert_equal "$(jq -c '.incidents | map(.culprit.function)' <<<"$output")" '["flush"]'
}

@test "a thousand hosts' files give the repeat offenders in one call" {
	session HOST 2026-03-02 mixer mix_block >template
	awk '{ text = text $0 "\n" } END {
		for (i = 1; i <= 1000; i++) {
			copy = text; sub(/HOST/, "edge" i, copy); printf "%s", copy >("host" i ".txt"); close("host" i ".txt")
		} }' template
	for day in 03 04; do session edge7 "2026-03-$day" logger flush; done >>host7.txt
	ulimit -n 64
	run -0 poor-perf report why --summary host*.txt
	assert_equal "${#lines[@]}" 1002
	assert_line --index 1 --regexp '^ +2 +3.00 s +1.50 s +2026-03-04 08:15:38 +edge7 +realtime +dsp \(logger\) +flush +1$'
	assert_line --index 2 --regexp ' dsp \(mixer\) +mix_block +1000$'
}

@test "hostile names stay text" {
	session 'h\x1b[2J' 2026-03-02 'a\x0a\xff' '</script>\x1b]0' >profile.txt
	for view in why sessions; do
		run -0 poor-perf report "$view" profile.txt
		refute_output --partial $'\e'
		assert_output --partial 'a\x0a\xff'
		poor-perf report "$view" --json profile.txt | jq -e . >/dev/null
	done
}

@test "a verdict counts the samples of the session's first event alone" {
	{
		printf '# 2026-03-02 08:15:40: %s\n' 'woke up by watchdog' \
			'session: event=cycles/period=9,call-graph=no/,page-faults' 'stall: cpu=1 start_ns=1 end_ns=9'
		echo '$ time;cpu;pid;comm;pathname;addr;name;event'
		printf '%s;1;8;toucher;-;0x1;touch;page-faults\n' 1 2 3 4 5
		printf '%s;1;7;hog;-;0x2;spin;cycles\n' 6 7
		printf '%s;1;8;toucher;-;0x1;touch;page-faults\n' 8 9
	} >profile
	run --separate-stderr poor-perf report sessions --event cycles profile
	assert_line --index 1 --regexp ' 2  hog +spin'
	run --separate-stderr poor-perf report sessions profile
	assert_line --index 1 --regexp ' 7  toucher +touch'
	poor-perf report --help | grep -q '^  html' || return 0
	poor-perf report html profile 2>/dev/null | grep -q '"sentence":"[^"]*hog (pid 7, 100% of 2 samples)'
}

@test "rows of several events that an earlier release did not tell apart are warned of" {
	printf '# 2026-03-02 08:15:40: %s\n' 'oneshot profiling' 'session: event=cycles,instructions' >profile
	echo '1;1;7;hog;-;0x2;spin' >>profile
	run poor-perf report top profile
	assert_line --partial 'session 1 has rows of several events, which it does not tell apart'
}
