#!/usr/bin/env bats
# report why on stored misses: their words, their JSON, their order and their filters.

load ../helpers/common

SERVO='pid=812 tid=815 comm=robot thread=servo policy=SCHED_FIFO priority=90'
LOGGER='pid=812 tid=816 comm=robot thread=log\x1b[2J policy=SCHED_FIFO priority=10'
MAPPER='pid=902 tid=902 comm=mapper thread=mapper policy=SCHED_FIFO priority=50 function=rebuild_grid'
QUOTA='pid=70 tid=71 comm=player thread=decoder name=cpu\x20quota quota_us=20000 period_us=100000 limited_cgroup=/media'

setup() {
	common_setup
	export TZ=UTC
	printf '# 2026-03-02 08:15:40: %s\n' 'woke up by watchdog' 'profiling cpu: 3' \
		'session: host=edge1 wall_ns=1772439340000000000 clock_ns=1000000000 trace=1' \
		'omitted: stalls=12 longest_ns=80000' \
		'stall: cpu=3 start_ns=1250000000 end_ns=1254210000 source=late tid=815' "subject: $SERVO" \
		'breakdown: exact=1' "share: kind=task ns=3900000 relation=inversion $MAPPER" \
		"share: kind=task ns=310000 relation=awaited $LOGGER" \
		"link: kind=blocked ns=4210000 $SERVO wait=mutex function=publish" \
		"link: kind=task ns=4210000 $LOGGER function=flush_queue" "link: kind=task ns=3900000 $MAPPER" \
		"verdict: cause=inversion $MAPPER" \
		'stall: cpu=3 start_ns=1500000000 end_ns=1580000000 source=longest tid=71' \
		'subject: pid=70 tid=71 comm=player thread=decoder' 'breakdown: exact=1' \
		"share: kind=throttled ns=80000000 $QUOTA" "verdict: cause=throttled $QUOTA" \
		'stall: cpu=3 start_ns=1750000000 end_ns=1750300000 source=priority tid=99' \
		'subject: pid=98 tid=99 policy=SCHED_FIFO priority=40' 'breakdown: exact=1' \
		"share: kind=task ns=300000 late_ns=120000 $MAPPER" "verdict: cause=realtime $MAPPER" \
		'done' >profile.txt
}

# sources OPTION...
sources() {
	poor-perf report why --json "$@" profile.txt | jq -r '.incidents | map(.source) | join(" ")'
}

@test "a miss is told from its subject to its root, with names made safe" {
	run -0 poor-perf report why profile.txt
	assert_line 'session 1, 2026-03-02 08:15:40.250000 on edge1: servo (tid 815, SCHED_FIFO 90) was 4.21 ms late on cpu 3'
	assert_line '  cause     inversion: it waited for log\x1b[2J, which mapper kept off the CPU'
	assert_line '  chain     servo blocked on a mutex in publish; woken by log\x1b[2J in flush_queue; log\x1b[2J preempted by mapper in rebuild_grid'
	assert_line '  try       give that mutex PTHREAD_PRIO_INHERIT'
	assert_line --partial 'decoder (tid 71) was 80.0 ms late on cpu 3 (chosen as the longest delay in the history)'
	assert_line --partial 'throttled by the cpu quota of cgroup /media, 20.0 ms in each 100 ms'
	assert_line '  heartbeat at priority 40, it woke 120 us late'
	assert_line '  note      12 more stalls, the longest 80.0 us, were counted and not explained'
}

@test "JSON has the subject and the chain, each link with the keys of a culprit" {
	run -0 poor-perf report why --json profile.txt
	assert_equal "$(jq -c '.incidents | map([.subject.tid, (.chain | map([.tid, .kind, .ns, .wait]))])' <<<"$output")" \
		'[[815,[[815,"blocked",4210000,"mutex"],[816,"task",4210000,null],[902,"task",3900000,null]]],[71,[]],[null,[]]]'
	assert_equal "$(jq -c '.incidents[0] | (.culprit | keys) - (.chain[0] | keys)' <<<"$output")" '[]'
	assert_equal "$(jq -c '.incidents[1].culprit | [.limited_cgroup, .quota_us, .period_us]' <<<"$output")" \
		'["/media",20000,100000]'
}

@test "stalls are ranked by length on request" {
	assert_equal "$(sources)" 'late longest priority'
	assert_equal "$(sources --sort length)" 'longest late priority'
	assert_equal "$(sources --sort length --limit 1)" longest
	run -0 poor-perf report why --sort length profile.txt
	assert_line --index 0 --partial decoder
	run -2 poor-perf report why --sort size profile.txt
	assert_output --partial 'use time or length'
}

@test "--tid chooses by the late thread or by the culprit" {
	assert_equal "$(sources --tid 815)" late
	assert_equal "$(sources --tid 902)" 'late priority'
	assert_equal "$(sources --tid 99)" ''
}

@test "--since and --until take fractions of a second" {
	assert_equal "$(sources --since '2026-03-02 08:15:40.25' --until '2026-03-02 08:15:40.5')" 'late longest'
	assert_equal "$(sources --since '2026-03-02T08:15:40,250001' --until '2026-03-02 08:15:40')" 'longest priority'
	assert_equal "$(sources --since @1772439340.6)" priority
	assert_equal "$(TZ=Asia/Tokyo sources --until '2026-03-02 08:15:40.3')" late
	run -2 poor-perf report why --since 08:15.5 profile.txt
	run -2 poor-perf report why --since 08:15:40.7 --until 08:15:40.2 profile.txt
	assert_output --partial '08:15:40.7 is later than --until 08:15:40.2'
}
