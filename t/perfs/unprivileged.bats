#!/usr/bin/env bats
# run and ask for an ordinary user, at Linux's default of kernel.perf_event_paranoid 2.

load ../helpers/common
load ../helpers/run

setup() {
	common_setup
	need_perf
	need_program setpriv
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2 here"

	# The test's own directory is closed to others.
	OPEN=$(mktemp -d /tmp/poor-perf-test-XXXXXX)
	cd "$OPEN" || return
	cp "$BUILD"/poor-perf{,-converter} "$HELPERS"/{timed,known} .
	chmod -R a+rwX .
}

teardown() {
	common_teardown
	[[ ! ${OPEN:-} ]] || rm -r "$OPEN"
}

as_nobody() {
	TMPDIR=$OPEN HOME=$OPEN setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

@test "run has user stacks and the times of waits, and says what is missing" {
	local kind
	for kind in fp dwarf; do
		run -0 as_nobody ./poor-perf run -o $kind --call-graph=$kind -- ./timed compute=100 nap=100
		assert_line --regexp 'only user space .* root, .*CAP_PERFMON'
		(($(time_in $kind running 'compute[|].*main|main[|].*compute') > 50000000))
		(($(time_in $kind blocked 'no stack') >= 99000000))
		assert_equal "$(worst_gap $kind)" 0
	done
}

@test "ask answers for user mode, and claims nothing about the kernel" {
	run -0 as_nobody ./poor-perf ask cpu -o profile -- ./known spin 100
	assert_line --regexp 'known +spin_in_user_code < main'
	assert_line --partial 'the time in the kernel is not known'
	assert_line --regexp 'only user space was recorded.*CAP_PERFMON'
	grep -q 'only user space was recorded' profile

	run -0 as_nobody ./poor-perf ask allocations -- ./known pages 2000
	assert_line --regexp '% +2000  known +touch_pages < main'
	assert_line --regexp 'left out of the answer: Kernel objects: no permission'
}

@test "a question about the kernel is refused with the fix, and the list says which are left" {
	local question words
	for question in off-cpu 'cpu --kernel' 'calls sched:sched_switch'; do
		read -ra words <<<"$question"
		run -1 as_nobody ./poor-perf ask "${words[@]}" -- touch ran
		assert_output --regexp 'no permission to see the kernel.*CAP_PERFMON'
	done
	assert [ ! -e ran ]
	run -0 as_nobody ./poor-perf ask
	assert_line --regexp '^cpu +partly '
	assert_line --regexp '^off-cpu +no '
}
