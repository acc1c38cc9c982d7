#!/usr/bin/env bats
# Late lines, and other writes, on the control FIFO. control_lines_test.c has their syntax.

load ../helpers/watch
load ../helpers/misses

# example NAME: as the manual prints it.
example() {
	sed -n "/^\.\\\\\" begin $1\$/,/^\.\\\\\" end\$/p" "$TOP/man/poor-perf-deadlines.7" |
		sed '1d; $d; s/\\-/-/g; s/\\e/\\/g' >"$1"
}

has_opened_fifo() {
	find "/proc/$1/fd" -lname '*/control' | grep -q .
}

# reports_hog NAME COMMAND...: the example, run without root, reports the hog that delays it.
reports_hog() {
	chmod a+rx "$BATS_RUN_TMPDIR" "${BATS_TEST_TMPDIR%/*}" .
	watch --history 1s --threshold 900ms --control-group 65534
	assert_equal "$(stat -c '%a %g' control)" '1660 65534'
	start taskset -c "$CPU" setpriv --reuid 65534 --regid 65534 --clear-groups "${@:2}" control
	eventually has_opened_fifo "$PID"
	starve 100 -s $(($(now_ns) + 300000000))
	eventually behind_hog "$1" || fail "$(cat log)"
	kill "$PID"
	stop
	assert_equal "$(behind_hog "$1" | jq -r '"\(.source) \(.subject.tid) \(.cause) \(.culprit.function)"')" \
		"late $PID realtime hog_spin"
}

@test "the manual's example in C works for a member of the group" {
	example late.c
	cc -Wall -Wextra -Werror -O2 -o late late.c
	reports_hog late ./late
}

@test "the manual's example in Python works" {
	[[ -x /usr/bin/python3 ]] || missing "python3 is not installed"
	example late.py
	reports_hog python3 /usr/bin/python3 late.py
}

# outlasts_restart NAME COMMAND...: the example starts first, opens the FIFO once, and is always heard.
outlasts_restart() {
	start taskset -c "$CPU" "${@:2}" control
	local application=$PID
	watch --history 1s --threshold 900ms
	opens_at_a_miss() { starve 20 && has_opened_fifo "$application"; }
	eventually opens_at_a_miss
	stop

	# A cycle that is due while it is down, and is reported then.
	writes() { sed -n 's/^syscw: //p' "/proc/$application/io"; }
	reports_more_than() { starve 20 && (($(writes) > $1)); }
	eventually reports_more_than "$(writes)"

	watch --history 1s --threshold 900ms
	logged "ignoring 'late tid=$application .*older than the history"
	starve 100 -s $(($(now_ns) + 300000000))
	eventually behind_hog "$1" || fail "$(cat log)"
	kill "$application"
	stop
	assert_equal "$(behind_hog "$1" | jq -r '"\(.source) \(.subject.tid)"')" "late $application"
}

@test "the example in C is heard before, during and after a restart" {
	example late.c
	cc -O2 -o late late.c
	outlasts_restart late ./late
}

@test "the example in Python is heard before, during and after a restart" {
	[[ -x /usr/bin/python3 ]] || missing "python3 is not installed"
	example late.py
	outlasts_restart python3 /usr/bin/python3 late.py
}

@test "the verdict is on exactly the window, across CPUs, from a line that comes in pieces" {
	watch --cpu all --history 2s -g
	miss inversion -u 40000 -o 0
	for piece in la "te tid=$TID fr" "om=$FROM to=${TO%?}" "${TO: -1}"$'\r\n'; do
		printf %s "$piece" >control
		sleep 0.05
	done
	stop
	assert_root inversion rebuild_grid
	assert_equal "$(why 'map([.start_ns, .end_ns]) | tostring')" "[[$FROM,$TO]]"
}

@test "a line that cannot be used says why, and makes no verdict" {
	watch --history 1s --count 1 --metrics m.prom
	now=$(now_ns)
	{
		echo "late tid=$$ from=$now to=$((now - 1000))"
		echo "late tid=$$ from=$now to=$((now + 60000000000))"
		echo "late tid=$$ from=$((now - 9000000000)) to=$((now - 8000000000))"
		echo "late tid=$$ from=soon to=later"
		echo "late tid=4194304 from=$((now - 1000)) to=$now"
	} >control
	for reason in reversed 'in the future' 'older than the history' "is not 'late" 'no such thread'; do
		logged "ignoring 'late .*$reason"
	done
	eventually grep -qx 'poor_perf_refused_lines_total 5' m.prom
	refute grep -q stall: profile.txt

	# None of them has used up the one session.
	miss overrun -u 20000 -f control
	finish
	assert_root own solve_kinematics
}

@test "of a flood from many writers all are counted, and the longest is kept" {
	watch --history 2s --metrics m.prom
	miss burst -u 50000
	writers=()
	# A loop of the shell's could take longer than the history lasts.
	for writer in 1 2 3 4; do
		seq -f "late tid=$TID from=%.0f to=$((FROM + 100000))" \
			$((FROM + writer * 1000)) $((FROM + writer * 1000 + 999)) >"lines.$writer"
	done
	sed -i "700a late tid=$TID from=$FROM to=$TO" lines.3
	for writer in 1 2 3 4; do
		start awk '{ print; fflush() }' "lines.$writer" >control
		writers+=("$PID")
	done
	wait "${writers[@]}"
	stop
	assert_root realtime burst_work
	assert_equal "$(metric 'misses_total{source="late"}') $(metric refused_lines_total)" '4001 0'
}

@test "a bare write explains the longest delay in the history, and says so" {
	watch --history 2s --threshold 900ms --duration 0
	miss burst -u 400000
	echo >control
	eventually sessions_done 1
	stop
	assert_equal "$(why 'map("\(.source) \(.culprit.tid) \(.culprit.function)") | join(",")')" \
		"longest $ROOT burst_work"
	assert grep -q 'chosen as the longest delay in the history' log
}
