#!/usr/bin/env bats
# poor-perf top, in a pipe and in tmux; and poor-perf list.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

setup() {
	common_setup
	need_perf
}

teardown() {
	[[ ! -S socket ]] || tmux -S socket kill-server || true
	common_teardown
}

screen() { tmux -S socket capture-pane -p; }
shows() { screen | grep -qE -- "$1"; }
lacks() { ! shows "$1"; }
press() { tmux -S socket send-keys "$@"; }
await() { eventually "$@" || fail "$(screen)"; }

@test "without a terminal it prints snapshots, of functions or of callers, and leaves nothing" {
	start "$HELPERS/timed" compute=30000
	run -0 poor-perf top -p "$PID" --interval 200ms --count 2 --limit 1
	assert_equal "$(grep -cE '^ *[0-9.]+% +[0-9.]+% +[0-9.]+ m?s +timed +compute +timed$' <<<"$output")" 2
	run -0 poor-perf top -p "$PID" --interval 200ms --count 1 --function main
	assert_line --regexp 'CALLS$'
	assert_line --regexp ' m?s    compute$'
	assert_equal "$(ls "$TMPDIR")" ''
}

@test "it ends with the processes that it watches" {
	start sleep 60
	target=$PID
	start poor-perf top -p "$target" --interval 200ms >out
	eventually grep -q '0 samples' out
	kill "$target"
	wait "$PID"
}

@test "on a terminal the keys sort, filter, pause and show callers" {
	need_program tmux
	start "$HELPERS/timed" compute=60000
	tmux -S socket -f /dev/null new-session -d -x 100 -y 20 \
		"poor-perf top -p $PID --interval 200ms; echo status \$?; read -r _" 3>&-
	await shows 'timed +compute'
	press p
	await shows PAUSED
	before=$(screen | head -1)
	press s
	await shows 'sorted by total'
	press / m a i n Enter
	await lacks 'timed +compute'
	await shows 'filter: main$'
	press Down Enter
	await shows 'CALLED BY'
	await shows '  compute$'
	assert_equal "$(screen | head -1)" "$before"
	press Left Left p
	await shows 'timed +compute'
	await lacks PAUSED
	tmux -S socket resize-window -x 50 -y 10
	await shows 'q qu'
	press q
	await shows '^status 0'
	assert_equal "$(ls "$TMPDIR")" ''
}

@test "list shows what can be counted, by a part of a name, a pattern or a kind" {
	run -0 --separate-stderr poor-perf list clock
	assert_line --regexp '^task-clock +(software|pmu)$'
	run -0 poor-perf list 'sched:sched_wak*'
	assert_line --regexp '^sched:sched_waking +tracepoint$'
	refute_line --partial sched_switch
	run poor-perf list 'instructions'
	if perf stat -e instructions true 2>&1 | grep -qE '[0-9] +[^ ]*instructions'; then
		assert_line --regexp '^instructions '
	else
		refute_line --regexp '^instructions '
	fi
	run -1 poor-perf list no-such-event
}
