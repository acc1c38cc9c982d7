#!/usr/bin/env bats
# run, ask and stat say what the kernel did not let them see.

load ../helpers/common

setup() {
	common_setup
	need_perf
}

# A sleep that runs as nobody.
make_foreign_sleep() {
	[[ $(findmnt -no OPTIONS --target .) != *nosuid* ]] || skip "this directory is nosuid"
	cp "$(command -v sleep)" foreign
	chown 65534 foreign
	chmod u+s foreign
}

@test "run and ask name a program that the kernel took out of the recording" {
	make_foreign_sleep
	run -0 poor-perf run --output one -- ./foreign 0.1
	assert_line --partial 'nothing is known of foreign after the exec'
	assert grep -q 'warning: nothing is known of foreign' one/profile.txt
	run -0 poor-perf run --output three -- sh -c './foreign 0; sleep 0; ./foreign 0; ./foreign 0; :'
	assert_line --partial 'nothing is known of foreign and 2 more processes'
	run -0 poor-perf ask cpu -- env ./foreign 0.1
	assert_line --partial 'nothing is known of foreign after the exec'

	chown 0 foreign
	run -0 poor-perf run --output same -- sh -c './foreign 0; env sleep 0; :'
	refute_output --partial 'nothing is known'
}

@test "stat says that it cannot count a command that changes its user" {
	make_foreign_sleep
	run -0 poor-perf stat -- ./foreign 0
	assert_line --partial 'the counts end at the exec of ./foreign'
	run -0 poor-perf stat --all-cpus -- ./foreign 0
	refute_output --partial 'the counts end'
	chown 0 foreign
	chmod u+s foreign
	run -0 poor-perf stat -- ./foreign 0
	refute_output --partial 'the counts end'
}

@test "ask off-cpu says that it lacks the waits that began before it" {
	start sleep 20
	run -0 poor-perf ask off-cpu --pid "$PID" --duration 100ms
	assert_line --partial 'waits that began before the recording are not counted'
	run -0 poor-perf ask off-cpu -- sleep 0.05
	refute_output --partial 'began before'
}

@test "on a kernel that does not mark preemptions, blocked time is said to be in doubt" {
	run -0 setarch --uname-2.6 poor-perf run --output old -- sleep 0.05
	assert_line --partial 'blocked time may have been preempted time'
	run -0 poor-perf run --output new -- sleep 0.05
	refute_output --partial 'may have been preempted'
}
