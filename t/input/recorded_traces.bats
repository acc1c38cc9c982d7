#!/usr/bin/env bats
# Traces that the real perf and trace-cmd record of a real-time hog and of a normal one behind it.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/watch

teardown() {
	[[ ! -d ${INSTANCE:-} ]] || rmdir "$INSTANCE"
	common_teardown
}

# The real-time hog begins once the normal one has run on the CPU for two ticks.
# shellcheck disable=SC2016 # for the inner shell
STAGE='"$0" -c "$1" -t 300 -p other >victim & until [ "$(cut -d" " -f14,39 "/proc/$!/stat")" = "2 $1" ] || [ -s victim ]; do :; done
	 "$0" -c "$1" -t 30 >truth; wait'

# explained FILE: its longest delay behind the real-time hog has that hog's own length.
explained() {
	local pid from to
	read -r pid from to _ <truth
	poor-perf report why --json --longer-than 20ms "$1" 2>/dev/null |
		jq -r --argjson pid "$pid" --argjson ns $((to - from)) '.incidents |
			map(select(.culprit.tid == $pid and .subject.thread == "hog")) | max_by(.length_ns) |
			.breakdown[0].ns > $ns * 0.9 and .length_ns > $ns * 0.98'
}

@test "perf sched record, its text in both spellings, and a compressed one agree" {
	local packing=()
	! perf_records_with -z || packing=(-z)
	perf sched record -N "${packing[@]}" -o sched.data -- taskset -c 0 sh -c "$STAGE" "$HELPERS/hog" "$CPU" 2>/dev/null
	perf script --ns -i sched.data >script.txt 2>/dev/null
	sed -E 's/prev_comm=(.*) prev_pid=(.*) prev_prio=(.*) prev_state=(.*) ==> next_comm=(.*) next_pid=(.*) next_prio=(.*)/\1:\2 [\3] \4 ==> \5:\6 [\7]/' script.txt >short.txt
	for file in sched.data script.txt short.txt; do
		assert_equal "$file $(explained $file)" "$file true"
		poor-perf report why --json --longer-than 20ms $file 2>/dev/null | jq -c '[.incidents[].length_ns]' >>lengths
	done
	assert_equal "$(sort -u lengths | wc -l)" 1
	run -0 --separate-stderr poor-perf report folded sched.data
	assert_line --regexp '^hog;.* [0-9]+$'
}

@test "with stacks, the function is named" {
	perf sched record -N -g -o sched.data -- taskset -c 0 sh -c "$STAGE" "$HELPERS/hog" "$CPU" 2>/dev/null
	read -r pid _ <truth
	run -0 --separate-stderr poor-perf report why --longer-than 20ms --tid "$pid" sched.data
	refute_regex "$stderr" 'no function is named'
	assert_line --regexp '^  stack .*main > .*hog_spin'
}

@test "the text of tracefs and that of trace-cmd report agree, and a trace.dat is refused" {
	need_program trace-cmd
	INSTANCE=/sys/kernel/tracing/instances/poor-perf-test-$$
	mkdir "$INSTANCE"
	echo 8192 >"$INSTANCE/buffer_size_kb"
	echo 'sched:* irq:* timer:hrtimer_start timer:hrtimer_expire_entry' >"$INSTANCE/set_event"

	# No device need interrupt meanwhile, and x86 has other events for its timer.
	[[ ! -d $INSTANCE/events/irq_vectors ]] || echo 'irq_vectors:*' >>"$INSTANCE/set_event"
	taskset -c 0 sh -c "$STAGE" "$HELPERS/hog" "$CPU"
	echo 0 >"$INSTANCE/tracing_on"
	cat "$INSTANCE/trace" >tracefs.txt
	trace-cmd extract -B "${INSTANCE##*/}" -o trace.dat
	run -1 poor-perf report why trace.dat
	assert_output --partial 'trace-cmd report'
	trace-cmd report -t -i trace.dat >report.txt
	for file in tracefs.txt report.txt; do
		assert_equal "$file $(explained $file)" "$file true"
		run -0 poor-perf report causes --strict $file
		refute_line --regexp 'lacks .*(interrupts|timers)'
	done
}
