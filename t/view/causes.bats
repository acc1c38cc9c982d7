#!/usr/bin/env bats
# Stalls without a trace, judged from their samples and their snapshot.

load ../helpers/common

PROFILES=$FIXTURES/profiles

@test "a softirq on an idle CPU is named, with its function and stack" {
	run -0 poor-perf report why "$PROFILES/idle-softirq.txt"
	assert_line --regexp '^  cause +interrupts'
	assert_line '  culprit   softirq TIMER (20 of 20 samples)'
	assert_line '  function  qi_submit_sync in <kernelmain> (14 of those samples)'
	assert_line --regexp '^  stack .* run_timer_softirq > .* qi_submit_sync$'
}

@test "a real-time task that spins on sched_yield is told to sleep" {
	run -0 poor-perf report why "$PROFILES/rt-sched-yield.txt"
	assert_line --regexp '^  cause +realtime'
	assert_line --regexp '^  culprit +servo .*SCHED_FIFO 80'
	assert_line '  kernel    85% of its time, in the system call sched_yield'
	assert_line --regexp '^  try +.*sleep or block'
	refute_output --partial smaller
}

@test "the task that an interrupt arrived on is not blamed, whatever the entry is called" {
	for entry in __softirqentry_text_start __do_softirq handle_softirqs el1h_64_irq_handler __irq_svc \
		asm_sysvec_call_function_single call_function_interrupt do_handle_IPI do_softirq.part.0; do
		sed -E "s/(asm_)?sysvec_apic_timer_interrupt|irq_exit_rcu|run_timer_softirq/step/g
			s/__softirqentry_text_start/$entry/" "$PROFILES/softirq-on-bystander.txt" >profile.txt
		run -0 poor-perf report why profile.txt
		assert_line --regexp '^  cause +interrupts'
		assert_line --regexp '^  function +estimation_timer '
		refute_line --regexp '^  (culprit|busiest) +thumbnailer'
	done
}

# beside SAMPLES SESSION_KEYS STALL_KEYS SUSPECT_KEYS: a stall of 1 s with so many samples of one task.
beside() {
	printf '# 2026-03-02 08:15:40: %s\n' 'woke up by watchdog' 'profiling cpu: 1' "session: frequency_hz=997 $2" \
		"stall: cpu=1 start_ns=1000000000 trigger_ns=1500000000 end_ns=2000000000 ongoing=0 $3" \
		'load: runnable=1' "runnable: pid=812 tid=812 comm=loop ${4:-policy=SCHED_FIFO priority=80}"
	echo '$ time;cpu;pid;comm;pathname;addr;name;tid'
	seq -f '%g000000;1;812;loop;/bin/loop;0x10;step;812' 1001 $((1000 + $1))
	echo '# 2026-03-02 08:15:49: done'
}

cause() {
	poor-perf report why <(beside "$@") | awk '$1 == "cause" { print $2 }'
}

@test "a light real-time loop is not blamed on a few samples, nor on one look" {
	assert_equal "$(cause 2 recorder=history)" unknown:
	assert_equal "$(cause 50 recorder=history)" unknown:
	assert_equal "$(cause 900 recorder=history)" realtime:
	assert_equal "$(cause 2 recorder=cold)" unknown:
	assert_equal "$(cause 5 recorder=cold hog_seen_ns=1500000000)" unknown:
	assert_equal "$(cause 0 recorder=cold hog_seen_ns=1501000000)" unknown:
	assert_equal "$(cause 0 recorder=cold hog_seen_ns=1990000000)" realtime:
	run -0 poor-perf report why <(beside 2 recorder=history)
	assert_line '  busiest   loop (pid 812, SCHED_FIFO 80, 100% of 2 samples)'
}

@test "a normal task is blamed only with the reason why it won" {
	assert_equal "$(cause 900 recorder=history '' policy=SCHED_OTHER)" unknown:
	run -0 poor-perf report why <(beside 900 recorder=history '' 'policy=SCHED_OTHER nice=-20')
	assert_line '  why       at nice -20 it weighs 87 times as much as a normal task'
	run -0 poor-perf report why <(beside 900 recorder=history '' 'policy=SCHED_OTHER weight=10000')
	assert_line '  why       its cgroup has cpu.weight 10000, where 100 is normal'
	assert_line --regexp '^  try +.*cpu.weight'
}

@test "no advice names an option that was already on" {
	advice() { poor-perf report why <(beside 2 "$1") | grep '^  try'; }
	assert_regex "$(advice recorder=cold)" '--history and -g'
	refute_regex "$(advice 'recorder=cold stacks=1')" ' -g'
	refute_regex "$(advice 'recorder=history stacks=1')" '--history| -g'
	refute_regex "$(advice 'recorder=history stacks=1 trace=1')" '--history| -g|--trace'
}

@test "a file without a stall says that there was none" {
	echo '# 2026-03-02 08:15:40: watchdog mode started on cpu 1' >profile.txt
	run -0 poor-perf report why profile.txt
	assert_output 'no stall was recorded'
}

@test "a function that fills a stall is named on the idle task too, unless it is the idle loop" {
	run -0 poor-perf report why "$FIXTURES/profiles/idle-task.txt"
	assert_line '  culprit   the idle task (20 of 20 samples)'
	assert_line --regexp '^  function  flush_device_queue'
	sed 's/flush_device_queue/intel_idle/' "$FIXTURES/profiles/idle-task.txt" >idle.txt
	run -0 poor-perf report why idle.txt
	assert_line --regexp '^  cause +unknown'
	refute_line --partial function
}
