#!/usr/bin/env bats
# poor-perf ask realtime, with the real perf. hazard_test.c has what this machine may lack.

load ../helpers/watch

PROBES=/sys/kernel/tracing/uprobe_events

# realtime OPTION...: prints "THREAD KIND FUNCTION" for each hazard, and leaves the JSON in answer.
realtime() {
	local status=0
	poor-perf ask realtime --json "$@" 2>log >answer || status=$?
	jq -r '.threads[] | .thread as $thread | .hazards[] | select(.ignored | not) |
		"\($thread) \(.kind) \(.function)"' answer
	return "$status"
}

hazard() { jq -r --arg function "$1" "first(.threads[].hazards[] | select(.function == \$function and .kind == \"$2\")) | $3" answer; }

@test "each kind of hazard is found with its function, and saved for the views" {
	[[ $(stat -fc %T .) != tmpfs ]] || missing "a major fault needs a TMPDIR on a disk"
	run -3 realtime --fail -o profile.txt -- "$HELPERS/hazards" -c "$CPU"
	assert_equal "$(grep -Fxvf <(echo "$output") "$FIXTURES/hazards.txt")" ''
	assert_equal "$(hazard take_lock lock '.other | "\(.thread) \(.ranks_lower)"')" 'helper true'
	assert_equal "$(hazard nap wait '"\(.cycles) \(.longest_ns >= 200000)"')" '3 true'
	assert_equal "$(hazard drift relative_sleep '.drift_ns > 0')" true
	assert_equal "$(jq -r '.threads[] | select(.thread == "planner") | .hazards[] | select(.kind == "preempted") | .other.thread' answer | grep -c rival)" 1
	run -0 --separate-stderr poor-perf report folded profile.txt
	assert_line --regexp '^control;.*;take_lock;'
	run -0 poor-perf report cycles profile.txt
	assert_line --regexp '^control +[0-9]+ +20.0 ms'
}

@test "the same program, written well, has none" {
	run -0 poor-perf ask realtime --fail -- "$HELPERS/hazards" -c "$CPU" -w
	assert_equal "$(grep -c '^  no hazard was found$' <<<"$output")" 8
	assert_line --regexp '^control .*: 49 cycles of 20.0 ms; .*; margin '
	assert_line --regexp '^  may be kept waiting by .*control '
	assert_line --regexp '^  looking cost it about [0-9.]+ us in each cycle$'
	assert_line --partial 'kernel; --probes finds those'
}

@test "--ignore accepts a function or a kind, and --thread chooses" {
	run -3 realtime --fail --thread drifter --ignore 'dri*' -- "$HELPERS/hazards" -c "$CPU" -n 25
	assert_line 'drifter unlocked null'
	refute_line --regexp 'control|relative_sleep'
	run -0 realtime --fail --thread drifter --ignore drift --ignore unlocked --ignore preempted -- "$HELPERS/hazards" -c "$CPU" -n 25
	assert_equal "$(hazard drift relative_sleep .ignored)" true
}

@test "--probes finds what never reaches the kernel, and leaves no probe" {
	run -0 realtime --probes --thread control -- "$HELPERS/hazards" -c "$CPU"
	assert_line 'control allocation allocate'
	assert_line 'control mutex lock_alone'
	run -1 grep poor_perf "$PROBES"
}

@test "cyclictest is quiet while it runs, and drifts with --relative" {
	need_program cyclictest
	start cyclictest --quiet --mlockall --priority 70 --affinity "$CPU" --duration 4 >/dev/null 2>&1
	pid=$!
	eventually sh -c "ps -Lo cls= -p $pid | grep -q FF"
	run -0 realtime --fail --pid "$pid" --duration 0.5
	assert_equal "$(jq -r '.threads[] | "\(.priority) \(.period_ns / 1000 | round)"' answer)" '70 1000'
	kill "$pid"
	run -3 poor-perf ask realtime --fail -- cyclictest --quiet --mlockall --relative --priority 70 --affinity "$CPU" --loops 300
	assert_line --regexp ' relative_sleep: .* it drifts by '
}

@test "a program without cycles is not called well, and its own failure comes first" {
	run -4 poor-perf ask realtime --fail -- sleep 0.05
	assert_line --regexp '^  thread [0-9]+: it has no usual wait'
	run -7 poor-perf ask realtime --fail -- sh -c 'exit 7'
	run -2 poor-perf ask realtime
	assert_output --partial 'looks at one program'
	run -1 poor-perf ask realtime --thread no-such-thread
	assert_output --partial 'no such thread runs'
}
