#!/usr/bin/env bats
# report cycles, on profiles that are written here.

load ../helpers/common

# figures TID START_NS END_NS KEY=VALUE...
figures() {
	echo "# 2026-03-02 08:00:00: cycles: pid=800 tid=$1 comm=robot start_ns=$2 end_ns=$3 host=edge1 ${*:4}"
}

setup() {
	common_setup
	servo='thread=servo policy=SCHED_FIFO priority=80 has_wait=1 period_ns=1000000 deadline_ns=1000000'
	{
		echo '# 2026-03-02 08:00:00: watchdog mode started on cpu 0'
		figures 815 1000 60000000000 "$servo" cycles=60012 median_ns=112000 p99_ns=160000 longest_ns=8160000 misses=14
		figures 816 1000 60000000000 'thread=a\x1b[31m' has_wait=0 cycles=0
		figures 815 1000 2000000000 "$servo" cycles=2000 misses=1
		figures 815 90000000000 91000000000 "$servo" cycles=1000 misses=0
	} >profile.txt
}

@test "each thread has one row with its latest figures, also if its id is used again" {
	run -0 poor-perf report cycles profile.txt profile.txt
	assert_output - <<-'END'
		thread     tid   period  deadline  cycles  median     99%  longest  missed  host
		servo      815  1.00 ms   1.00 ms   60012  112 us  160 us  8.16 ms      14  edge1
		a\x1b[31m  816        -         -       0       -       -        -       -  edge1
		servo      815  1.00 ms   1.00 ms    1000       -       -        -       0  edge1
	END
}

@test "the JSON has the same, null for what is unknown, and the blind time" {
	echo '# 2026-03-02 08:00:05: blind: start_ns=5 end_ns=1005 reason=lost' >>profile.txt
	run -0 poor-perf report cycles --json profile.txt
	assert_equal "$(jq -c '[.blind_ns, (.threads[] | [.tid, .cycles, .p99_ns, .misses])]' <<<"$output")" \
		'[1000,[815,60012,160000,14],[816,0,null,null],[815,1000,null,0]]'
}

@test "threads are chosen by name, id and time" {
	tids() { poor-perf report cycles --json "$@" profile.txt | jq -c '[.threads[].tid]'; }
	assert_equal "$(tids --comm 'ser*')" '[815,815]'
	assert_equal "$(tids --tid 816)" '[816]'
	assert_equal "$(tids --until '2026-03-02 07:00')" '[]'
	run -1 poor-perf report cycles --pid 1 profile.txt
	assert_output --partial "no watched thread's cycles pass the filters"
}

@test "a profile without figures says when they are written, and other views pass them over" {
	run -0 poor-perf report why --strict profile.txt
	assert_output 'no stall was recorded'
	sed -i /cycles:/d profile.txt
	run -1 poor-perf report cycles profile.txt
	assert_output --partial 'at its exit, each hour, and on SIGUSR2'
}
