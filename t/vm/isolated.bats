#!/usr/bin/env bats
# In the guest whose cpus 2 and 3 are nohz_full, and whose cpu 3 is in isolcpus too.

load vm/common

export CPU=1
FAIR_SERVER=/sys/kernel/debug/sched/fair_server
CALLS=/sys/kernel/tracing/instances/calls
PARTITION=/sys/fs/cgroup/partition

teardown() {
	[[ ! -f log ]] || cat log
	common_teardown
	[[ ! -d $PARTITION ]] || eventually rmdir $PARTITION
	[[ ! -d $CALLS ]] || rmdir $CALLS
}

# interrupts [LOC]: those of cpu 3's timer, or else all its others.
interrupts() {
	awk -v timer="${1:-}" 'NR > 1 && $1 != "MCP:" && ($1 == "LOC:") == (timer != "") { sum += $5 }
		END { print sum }' /proc/interrupts
}

# count COMMAND...: sets and reports what cpu 3 gets meanwhile: $TICKS and $OTHERS, in $TOOK seconds.
count() {
	TICKS=$(interrupts LOC) OTHERS=$(interrupts) TOOK=$SECONDS
	"$@"
	TICKS=$(($(interrupts LOC) - TICKS)) OTHERS=$(($(interrupts) - OTHERS)) TOOK=$((SECONDS - TOOK))
	echo "# $TICKS timer interrupts and $OTHERS others in $TOOK s: $*" >&3
}

# A timer cannot be set further ahead than this, so it fires that often with nothing to do.
longest_timer_seconds() {
	awk '/max_delta_ns/ { ns = $2 } END { print int(ns / 1e9) }' /proc/timer_list
}

is_quiet() {
	count sleep 1 3>/dev/null
	((TICKS + OTHERS == 0))
}

# An idle CPU has no tick in any case. The loop's start leaves pages on the CPU's own lists, for
# which khugepaged would interrupt it at some later time; a compaction drains them now.
occupy_isolated_cpu() {
	start taskset -c 3 sh -c 'while :; do :; done'
	eventually is_quiet
	echo 1 >/proc/sys/vm/compact_memory
	eventually is_quiet
}

# undisturbed COMMAND...: on a failure, a kernel from 6.5 says who sent the interrupts.
undisturbed() {
	local sent=$CALLS/events/csd/csd_queue_cpu
	mkdir $CALLS
	if [[ -d $sent ]]; then
		echo 'cpu == 3' >$sent/filter
		echo 1 >$CALLS/options/stacktrace
		echo 1 >$sent/enable
	fi
	eventually is_quiet
	count "$@"
	((OTHERS == 0)) || fail "$(cat $CALLS/trace /proc/uptime && dmesg | tail)"
	assert [ "$TICKS" -le $((1 + TOOK / $(longest_timer_seconds))) ]
}

two_sessions() {
	caught
	request
}

# undisturbed_by OPTION...
undisturbed_by() {
	occupy_isolated_cpu
	count watch --duration 500ms "$@"
	undisturbed two_sessions
	count stop
}

@test "without poor-perf, a busy isolated CPU gets no interrupt but its timer's overflow" {
	occupy_isolated_cpu
	echo "# the timer reaches $(longest_timer_seconds) s ahead" >&3
	undisturbed sleep 40
}

@test "the default recorder is armed, and its sessions do not interrupt an isolated CPU" {
	undisturbed_by --trace
	logged 'armed recorder'
}

@test "nor do those of history, whose profile states its rate" {
	undisturbed_by --history 1s -g
	assert grep -q ' event=cpu-clock .*frequency_hz=997' profile.txt
}

@test "nor does watching a thread" {
	occupy_isolated_cpu
	count watch_with poor-perf --thread nobody --output profile.txt --duration 500ms
	undisturbed request
	count stop
}

@test "the cold recorder says that it interrupts, and does so only to start and stop perf" {
	occupy_isolated_cpu
	count watch --cold --duration 10
	logged 'cold recorder interrupts isolated cpu 2-3'
	eventually is_quiet
	count request

	# A tick for that time would be 2,500.
	assert [ $((TICKS + OTHERS)) -lt 50 ]
}

@test "an event with a frequency restarts the tick, as its warning says, and one with a period does not" {
	occupy_isolated_cpu
	watch --armed --event page-faults
	logged 'restarts the tick on nohz_full cpu 2-3'
	count sleep 2
	assert [ "$TICKS" -gt 100 ]
	stop

	watch --armed --event page-faults/period=100/ --duration 500ms
	refute grep 'restarts the tick' log
	undisturbed request
}

@test "only heartbeats run on isolated CPUs, and a program that starts on one has its names" {
	watch --cpu 0-2 --history 1s --duration 500ms
	# shellcheck disable=SC2046 # a list of pids
	run -0 ps -Lo comm=,tid= -p "$WATCHDOG" $(pgrep -P "$WATCHDOG")
	for line in "${lines[@]}"; do
		[[ $line == heartbeat* ]] || assert_regex "$(taskset -cp "${line##* }")" ': (0|1|0,1)$'
	done
	taskset -c 3 "$HELPERS/hog" -c 2 -t "$STALL_MS"
	named
}

@test "beside an isolated partition, the other CPUs are watched, and the log says which is not" {
	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $PARTITION
	echo 2 >$PARTITION/cpuset.cpus
	echo isolated >$PARTITION/cpuset.cpus.partition

	for options in '--cpu 1-2' '--cpu all --priority 80 --period 100ms --threshold 1'; do
		# shellcheck disable=SC2086 # several options
		watch $options
		logged 'cannot watch cpu 2: .* outside our cpuset'
		logged 'watching cpu (1|0-1,3)[: ]'
		stop
	done
	watch --cpu all --duration 1
	caught

	run -1 poor-perf --cpu 2
	assert_output --partial 'cannot watch cpu 2'
	run -0 poor-perf check
	assert_line --regexp '^note +cpus .*cpu 2 is outside its cpuset'
}

@test "check reports the isolation, an interrupt that goes there, and what lets normal tasks in" {
	local serial=/proc/irq/3/smp_affinity_list before
	before=$(<$serial)

	# An interrupt moves when it next comes, and this one is of the port that we print to.
	echo 3 >$serial
	echo '# irq 3 is on cpu 3' >&3
	eventually grep -qx 3 /proc/irq/3/effective_affinity_list
	run poor-perf check
	echo "$before" >$serial

	assert_success
	assert_line --regexp '^ok +isolation +isolcpus: cpu 3; nohz_full: cpu 2-3;'
	assert_line --regexp '^note +device interrupts .*(irq 3 \(ttyS1\) on cpu 3|more)'
	assert_line --regexp '^ok +cpus +poor-perf may run on cpu 0-1$'
	assert_line --regexp '^ok +tracepoints '
	if [[ -d $FAIR_SERVER ]]; then
		assert_line --regexp 'cpu 0-2 the fair server lets .* 950 ms; on cpu 3 the fair server is off'
	else
		assert_line --regexp 'cpu 0-3 RT throttling lets normal tasks in after 950 ms'
	fi
}
