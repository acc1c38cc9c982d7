#!/usr/bin/env bats
# report why on a stored breakdown, which needs nothing of the machine that made it.

load ../helpers/common

# stored [ONGOING]
stored() {
	printf '# 2026-03-02 08:15:40: %s\n' 'woke up by watchdog' 'profiling cpu: 1' \
		"stall: cpu=1 start_ns=1000000000 trigger_ns=1100000000 end_ns=1200000000 ongoing=${1:-0}" \
		'load: runnable=3' \
		'runnable: pid=7 tid=7 comm=first policy=SCHED_FIFO priority=40' \
		'runnable: pid=400 tid=400 comm=sshd policy=SCHED_OTHER priority=0' \
		'breakdown: exact=1' \
		'share: kind=irq ns=2000000 name=34\x20(eth0-rx-0)' \
		'share: kind=task ns=140000000 realtime=1 pid=9 tid=9 comm=build.sh priority=50 children=37 child=gzip function=deflate' \
		'share: kind=task ns=57600000 realtime=1 pid=7 tid=7 comm=a\x1b[2J policy=SCHED_FIFO priority=40' \
		'share: kind=timer ns=300000' 'share: kind=own ns=100000' \
		'verdict: cause=realtime pid=9 tid=9 comm=build.sh priority=50 children=37 child=gzip function=deflate' \
		'timeline: resolution_ns=0' 'span: start_ns=1000000000 ns=200000000 kind=task tid=9 name=build.sh late=1' 'done'
}

@test "the shares are shown longest first, and no holder is a victim" {
	run -0 poor-perf report why <(stored)
	assert_line --index 4 '  140 ms     70%  build.sh (pid 9, real-time 50, and 37 children such as gzip)  in deflate'
	assert_line --index 5 '  57.6 ms    29%  a\x1b[2J (pid 7, SCHED_FIFO 40)'
	assert_line --index 6 '  2.00 ms     1%  irq 34 (eth0-rx-0)'
	assert_line --index 7 '  400 us      0%  2 smaller shares'
	assert_line --regexp '^  victims +sshd \(pid 400\)'
	refute_output --partial first
}

@test "JSON has each share with its kind, and a task's with the keys of a culprit" {
	run -0 poor-perf report why --json <(stored)
	assert_equal "$(jq -c '.incidents[0] | [.exact, .subject, (.breakdown | map([.kind, .ns, .pid // .name]))]' <<<"$output")" \
		'[true,null,[["task",140000000,9],["task",57600000,7],["irq",2000000,"34 (eth0-rx-0)"],["timer",300000,null],["own",100000,null]]]'
	assert_equal "$(jq -c '.incidents[0] | (.culprit | keys) - (.breakdown[0] | keys)' <<<"$output")" '[]'
}

@test "a stall that outlasts its trace has the rest unaccounted, and one length in every view" {
	{
		stored 1
		echo '# 2026-03-02 08:15:50: stall ended: cpu=1 start_ns=1000000000 end_ns=2000000000 starved_ns=900000000 ongoing=0'
	} >profile.txt
	run -0 poor-perf report why --json profile.txt
	assert_equal "$(jq -c '[.offenders[0].longest_ns] + (.incidents[0] |
		[.length_ns, (.breakdown | map(.ns) | add), .exact, .breakdown[0].kind])' <<<"$output")" \
		'[1000000000,1000000000,1000000000,false,"unaccounted"]'
	for view in why 'why --summary' sessions; do
		# shellcheck disable=SC2086
		run -0 poor-perf report $view profile.txt
		assert_output --partial '1.00 s'
		refute_output --partial '900 ms'
	done
}
