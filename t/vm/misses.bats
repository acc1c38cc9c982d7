#!/usr/bin/env bats
# Misses on other kernels, where PREEMPT_RT changes how locks and timers work.

load vm/common
load helpers/misses

@test "an inversion, inheritance and a holder that sleeps are told apart" {
	watch_threads --thread nobody --threshold 20ms
	for scene in inversion inheritance holder-sleeps; do
		miss $scene -u 300000 -f control
		cp truth $scene
	done
	stop
	assert_root blocked flush_queue
	cp inheritance truth && read_truth
	assert_root blocked flush_queue
	cp inversion truth && read_truth
	assert_root inversion rebuild_grid
}

@test "the real-time heartbeat explains a burst" {
	watch --priority 85 --period 5ms --threshold 20ms
	miss burst-alone -u 100000
	stop
	assert_root realtime burst_work
}

@test "the drill stages an inversion" {
	run -0 poor-perf drill --stage inversion
}
