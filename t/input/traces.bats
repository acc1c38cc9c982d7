#!/usr/bin/env bats
# Other tools' traces of the scheduler, as text. recorded_traces.bats has real ones.

load ../helpers/common
load ../helpers/visual

TRACES=$FIXTURES/traces
LATE='loop (tid 66, real-time 80) was 25.0 ms late on cpu 2'

# stalls FILTER OPTION...
stalls() {
	poor-perf report why --json "${@:2}" 2>/dev/null | jq -r ".incidents[] | $1"
}

@test "each spelling of one trace gives one verdict, and says what the trace lacks" {
	for name in ftrace trace-cmd perf-script perf-plugin; do
		run -0 poor-perf report why "$TRACES/$name.txt"
		assert_line "session 1, at 70.502000: $LATE"
		assert_line --regexp '^  culprit   grid builder \(pid 77, real-time 90'
		assert_line --regexp "took the trace's 1 delay; it lacks interrupts .*, timers .*, stacks"
	done
}

@test "as people save it, with ids of processes, without flags, or in an instance" {
	sed 's/$/\r/' "$TRACES/ftrace.txt" | gzip >crlf
	iconv -t UTF-16 "$TRACES/ftrace.txt" >utf16
	grep -v '^#' "$TRACES/ftrace.txt" | sed 's/^ *//' >bare
	sed -E 's/ \[002\]/ (     60) [002]/' "$TRACES/ftrace.txt" >tgids
	sed -E 's/\] d[^ ]+/]/; /^#/d' "$TRACES/ftrace.txt" >flagless
	sed '2,$s/^/night: /' "$TRACES/trace-cmd.txt" >instance
	{ echo '$ cat trace' && cat "$TRACES/ftrace.txt"; } >pasted
	for file in crlf utf16 bare tgids flagless instance pasted; do
		assert_equal "$file $(stalls '"\(.length_ns) \(.culprit.thread)"' $file)" "$file 25000000 grid builder"
	done
}

@test "a name that looks like a field stays a name" {
	for name in 'a ==> b:1 [2]' 'x prev_pid=66' 'x-1 [1] 1.1: y' 'x next_prio=1'; do
		for file in ftrace trace-cmd; do
			text=$(<"$TRACES/$file.txt")
			echo "${text//grid builder/$name}" >trace
			assert_equal "$(stalls '"\(.length_ns) \(.culprit.tid) \(.culprit.thread)"' trace)" "25000000 77 $name"
		done
	done
}

@test "lost events are a hole, and blind time" {
	for loss in 'CPU:2 [LOST 12 EVENTS]' 'CPU:2 [12 EVENTS DROPPED]'; do
		sed "/70.527000/i $loss" "$TRACES/ftrace.txt" >trace
		run -4 poor-perf report why --fail --longer-than 1ms trace
		refute_output --partial late
		assert_line --regexp '^25.0 ms +lost +70.502001 '
	done
	sed '/70.527000/i\    grid builder    77 [002]    70.526000: PERF_RECORD_LOST lost 3' "$TRACES/perf-script.txt" >trace
	run -4 poor-perf report causes --fail --longer-than 1ms trace
}

@test "a wake-up from before a CPU's buffer begins makes no delay" {
	sed -E '/70.500000/d; /70.50200/s/\[002\]/[001]/; /70.527000/i ##### CPU 2 buffer started ####' "$TRACES/ftrace.txt" >trace
	run -4 poor-perf report why --fail trace
}

@test "interrupts, timers on another clock, and kernel stacks are used" {
	line() { printf '%16s-%-7s [002] %s %s: %s\n' "$@"; }
	{
		line loop 66 d..1. 70.499000 'hrtimer_start: hrtimer=00000000c0ffee00 function=hrtimer_wakeup expires=70201000000 softexpires=70201000000 mode=ABS'
		line loop 66 d..2. 70.500000 'sched_switch: prev_comm=loop prev_pid=66 prev_prio=19 prev_state=S ==> next_comm=hog next_pid=77 next_prio=9'
		line hog 77 d.h1. 70.502000 'local_timer_entry: vector=236'
		line hog 77 d.h1. 70.502000 'hrtimer_expire_entry: hrtimer=00000000c0ffee00 function=hrtimer_wakeup now=70202000000'
		line hog 77 d.h2. 70.502001 'sched_waking: comm=loop pid=66 prio=19 target_cpu=002'
		line hog 77 d.h1. 70.502002 'local_timer_exit: vector=236'
		line hog 77 d.h1. 70.503000 'irq_handler_entry: irq=24 name=eth0'
		line hog 77 d.h1. 70.503001 '<stack trace>'
		printf ' => %s\n' handle_irq_event asm_common_interrupt wipe_pages do_syscall_64
		line hog 77 d.h1. 70.505000 'irq_handler_exit: irq=24 ret=handled'
		line hog 77 d..2. 70.527000 'sched_switch: prev_comm=hog prev_pid=77 prev_prio=9 prev_state=R+ ==> next_comm=loop next_pid=66 next_prio=19'
	} >trace
	run -0 stalls '"\(.length_ns) \(.culprit.function)", (.breakdown[] | "\(.kind) \(.name // .comm) \(.ns)")' --tid 66 trace
	assert_output '26000000 wipe_pages
task hog 22998000
irq 24 (eth0) 2000000
timer null 1000000
irq local_timer 2000'
}

@test "rtla's trace gives the timerlat thread's own figure, and who had the CPU" {
	run -0 stalls '"\(.subject.thread) \(.length_ns)", (.breakdown[] | "\(.kind) \(.name // .comm) \(.ns)")' --longer-than 100us "$TRACES/timerlat.txt"
	assert_output 'timerlat/3 800000
task flasher 745000
irq eth0 50000
irq local_timer 4000
timer null 1000'
	run -0 poor-perf report why "$TRACES/timerlat.txt"
	refute_output --partial 'a normal task'
}

@test "the longest delays are taken, or those over --longer-than, and it says which" {
	awk 'BEGIN { for (i = 1; i <= 200; i++) {
		printf "a-1 [000] d..2. %d.000000: sched_switch: a:1 [120] R ==> b:2 [120]\n", i
		printf "b-2 [000] d..2. %d.%06d: sched_switch: b:2 [120] S ==> a:1 [120]\n", i, i * 1000 } }' >trace
	run -0 poor-perf report causes trace
	assert_line --partial "took the longest 50 of the trace's 200 delays"
	assert_line --regexp '^ +50 +8.78 s +200 ms +1.00 s +50  a, task: b$'
	run -0 poor-perf report causes --longer-than 20ms trace
	assert_line --partial "took the trace's 180 delays over 20.0 ms"
	assert_line --regexp '^ +180 '
	run -0 poor-perf report causes --realtime --fail trace
}

@test "a delay that the trace's end cuts off is said to be at least so long" {
	grep -v 70.527 "$TRACES/ftrace.txt" >trace
	echo '    grid builder-77      [002] d.h2.    70.510000: sched_waking: comm=x pid=5 prio=120 target_cpu=002' >>trace
	run -0 poor-perf report why trace
	assert_line --partial 'was at least 8.00 ms late'
}

@test "the timeline and the page are made of it" {
	need_view trace
	run -0 --separate-stderr poor-perf report trace "$TRACES/ftrace.txt"
	assert jq -e '.traceEvents | any(.name == "grid builder" and .dur >= 25000)' <<<"$output"
	run -0 --separate-stderr poor-perf report html "$TRACES/perf-script.txt"
	assert_output --partial "$LATE"
}

@test "top and folded take perf's text as samples, and refuse ftrace's" {
	run -0 --separate-stderr poor-perf report top --by process "$TRACES/perf-script.txt"
	assert_line --regexp '^ +1 .*grid builder'
	run -1 poor-perf report folded "$TRACES/ftrace.txt"
	assert_output --partial 'is ftrace text, which has no samples; report why'
}

@test "a file of another kind is refused by name" {
	refused() {
		printf '%b' "$1" >file
		for view in why top; do
			run -1 poor-perf report $view file
			assert_output --partial "$2"
		done
	}
	refused '# Histogram\n000001 000012\n000002 000400\n' "cyclictest's histogram"
	refused '000001 000012\t000003\n000002 000400\t000001\n' 'a histogram'
	refused 'T: 0 ( 4) P:80 I:1000 C:   9 Min:      2 Act:    3 Avg:    3 Max:      41\n' "cyclictest's summary"
	refused '# RTLA timerlat histogram\nIndex IRQ-000\n1 12\n' "rtla's histogram"
	refused '# tracer: function_graph\n 0) 1.2 us | f();\n' "ftrace's graph"
	refused '\027\010Dtracing7\0' 'trace-cmd report -t -i FILE'
	printf '# tracer: function\n a-1 [000] ..... 5.000001: f <-g\n' >file
	run -1 poor-perf report why file
	assert_output --partial 'a trace without sched_switch'
	sed -E 's/70\.5/705/' "$TRACES/ftrace.txt" >file
	run -1 poor-perf report why file
	assert_output --partial 'is no event with a time in seconds'
}
