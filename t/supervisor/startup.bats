#!/usr/bin/env bats
# What is wrong from the start is said at the start, in one message.

load ../helpers/watch

setup() {
	common_setup
}

teardown() {
	common_teardown
	[[ ! ${GROUP:-} ]] || eventually rmdir "$GROUP"
}

@test "an event that perf does not know is refused" {
	need_perf
	refused 1 'no-such-event.*perf list' --event no-such-event
}

@test "without permission, the message names the setting and the fix" {
	need_perf
	(($(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "this kernel lets anyone sample"
	run -1 setpriv --bounding-set=-all --inh-caps=-all poor-perf --control control
	assert_equal "${#lines[@]}" 1
	assert_output --regexp 'cannot profile cpu 0: .*permission.*perf_event_paranoid is [1-9].*CAP_'
	run -1 setpriv --bounding-set=-all --inh-caps=-all poor-perf check
	assert_line --regexp '^FAILED +permission '
	assert_line --regexp '^warning +real-time priority '
	assert_line --regexp ' fix: run as root'
}

@test "an output, or anything else, that cannot be written is refused" {
	need_perf
	refused 1 'cannot write no/profile.txt: No such file' --output no/profile.txt
	refused 1 'cannot write no/profile.txt: No such file' --output no/profile.txt --mode oneshot
	refused 1 'No space left' --output /dev/full
	refused 1 'Is a directory' --output tmp
	refused 1 'no/kept' --keep no/kept
	refused 1 'no/metrics' --metrics no/metrics.prom
	refused 1 '--exec' --exec 'echo hello'
	refused 1 'cannot make the control FIFO' --control no/control
	run -1 env TMPDIR=/no/tmp poor-perf --control control
	assert_output --partial 'set TMPDIR'
}

@test "a link or a foreign file planted at the output or the FIFO is refused, and left alone" {
	need_perf
	mkdir -m 1777 shared
	echo precious >victim
	ln -s ../victim shared/link
	ln victim shared/hard
	touch shared/foreign
	mkfifo shared/fifo
	chown 65534 shared/foreign shared/fifo
	refused 1 'symbolic link' --output shared/link
	refused 1 'hard link' --output shared/hard
	refused 1 'belongs to user 65534' --output shared/foreign
	refused 1 'symbolic link' --control shared/link
	refused 1 'not a FIFO' --control shared/hard
	refused 1 'belongs to user 65534' --control shared/fifo
	assert_equal "$(<victim)" precious
	assert [ -p shared/fifo ]
}

@test "check passes where the watchdog works" {
	need_perf
	run -0 poor-perf check
	assert_line --regexp '^ok +perf +perf version'
	assert_line --regexp '^ok +recording +recorded'
	assert_line --regexp '^ok +real-time priority .*99'
	assert_line --regexp '^[a-z]+ +throttling +on cpu '
	assert_line --regexp '^ok +tracepoints +the kernel has [1-9]'
	assert_line --regexp '^[a-z]+ +cost .* woken every 200 ms, and interrupted 997 times'
	assert_nothing_left
}

@test "check warns inside a PID namespace" {
	need_perf
	run unshare --pid --fork --mount-proc poor-perf check
	assert_line --regexp '^warning +pid namespace '
	assert_line --regexp '^warning +tracepoints .*PID namespace'
}

# assert_said_by_both CHECK PATTERN FIX COMMAND...: by check and by the watchdog, under COMMAND.
assert_said_by_both() {
	run "${@:4}" poor-perf check
	assert_output --regexp $'\n'"warning +$1 +[^"$'\n'"]*${2}[^"$'\n'"]*"$'\n'" +fix: $3"
	watch_with "${@:4}" poor-perf --cold --output profile.txt --control control
	stop
	assert grep -Eq "$2.*; $3" log
}

@test "check and the watchdog say what verdicts lack without the kernel's addresses" {
	need_perf
	local lack='no addresses.*verdicts lack timer handlers'
	run poor-perf check
	assert_line --regexp '^ok +kernel symbols '
	(($(</proc/sys/kernel/perf_event_paranoid) > 1)) || skip "this kernel shows anyone its addresses"
	assert_said_by_both 'kernel symbols' "$lack" 'run as root or grant CAP_SYSLOG' \
		setpriv --bounding-set=-syslog --inh-caps=-syslog

	echo 2 >restrict
	assert_said_by_both 'kernel symbols' "$lack" 'sysctl kernel.kptr_restrict=1' \
		unshare --mount sh -c 'mount --bind restrict /proc/sys/kernel/kptr_restrict && exec "$@"' - \
		setpriv --bounding-set=-syslog --inh-caps=-syslog
}

@test "check and the watchdog say that a cgroup namespace hides other tasks' quotas" {
	need_perf
	run poor-perf check
	assert_line --regexp '^ok +cgroup namespace '
	GROUP=$(findmnt -nft cgroup2 -o TARGET)/poor-perf-test-$$
	mkdir "$GROUP" || { GROUP= && missing "cannot make a cgroup"; }
	# shellcheck disable=SC2016 # for the inner shell
	assert_said_by_both 'cgroup namespace' 'lack the CPU quotas and weights' '.*--cgroupns=host' \
		sh -c 'echo $$ >"$0/cgroup.procs" && exec unshare --cgroup "$@"' "$GROUP"
}

@test "no perf that watches or attaches records build ids, whatever its default" {
	need_perf
	perf_records_with --synth=no || skip "needs perf 5.16"
	# shellcheck disable=SC2016 # for the fake perf
	fake_perf <<<'[[ $1 != record || $* == *--dry-run* ]] || echo "$@" >>recorded'
	for recorder in --cold --history=1s; do
		watch --perf ./perf --duration 50ms "$recorder"
		stop
	done
	start sleep 20
	poor-perf run --perf ./perf --output results --pid $! --duration 100ms
	poor-perf ask cpu --perf ./perf --pid $! --duration 100ms
	poor-perf top --perf ./perf --pid $! --interval 100ms --count 1
	assert [ "$(wc -l <recorded)" -ge 7 ]
	refute grep -v -- ' --no-buildid-mmap ' recorded
	run -0 perf evlist -v -i results/perf.data
	refute_output --partial build_id
}

# on_machine FILE=CONTENTS... -- COMMAND...: with only those among the kernel's lists of CPUs.
# It replaces the shell, so it is for run and start.
on_machine() {
	mkdir -p cpu
	cp /sys/devices/system/cpu/{online,present} cpu
	while [[ $1 != -- ]]; do
		echo "${1#*=}" >"cpu/${1%%=*}"
		shift
	done
	exec unshare --mount sh -c 'mount --bind cpu /sys/devices/system/cpu && exec "$@"' - "${@:2}"
}

@test "beside a nohz_full CPU the sampler waits, and has a period unless its event forbids that" {
	need_perf
	run -0 on_machine nohz_full=1 -- poor-perf --dry-run --frequency 500
	assert_line --index 0 --regexp ' -e cpu-clock -c 2000000( .*)? -D -1 '
	refute_line --regexp ' record .* -F '
	run -0 on_machine nohz_full=1 -- poor-perf --dry-run --event cycles/period=9/k
	refute_line --regexp ' record .* -F '
	for event in cycles cpu-clock:u,cycles cycles,cs/period=9/ cs/period=9/,cycles; do
		run -0 on_machine nohz_full=1 -- poor-perf --dry-run --event $event
		assert_line --index 0 --partial ' -F 997 '
	done
	run -0 on_machine 'nohz_full=(null)' isolated= -- poor-perf --dry-run --cold
	assert_line --index 0 --partial ' -F 997 '
}

@test "beside an isolated CPU events are disabled by name, or all at once if perf has other names" {
	need_perf
	[[ $(perf version) != *' 5.1'[01].* ]] || skip "needs perf 5.12"
	fake_perf <<<'[[ $* != *cpu-clock* ]] || exec 2> >(tee said >&2)'
	watch_beside() {
		watch_with on_machine nohz_full=1000 -- poor-perf --perf ./perf --output profile.txt \
			--control control --duration 100ms "$@"
		request
	}
	watch_beside
	eventually grep -q 'Event cpu-clock disabled' said
	stop
	assert grep -q 'recorder=armed' profile.txt
	assert grep -q '^[0-9]*;0;' profile.txt

	watch_beside --event cpu-clock,task-clock
	disabled_again() { sed '1,/Events enabled/d' said | grep -q 'Events disabled'; }
	eventually disabled_again
	stop
}

@test "check says what lets normal tasks in, by the kernel's version where debugfs does not say" {
	need_perf
	mkdir debug
	# shellcheck disable=SC2016 # for the inner shell
	throttling() {
		echo "$1" >osrelease
		echo "$2" >sched_rt_runtime_us
		echo 1000000 >sched_rt_period_us
		unshare --mount sh -c 'mount --bind debug /sys/kernel/debug
			for name in osrelease sched_rt_*; do mount --bind $name /proc/sys/kernel/$name; done
			poor-perf check --perf /no/perf | grep " throttling "'
	}
	assert_regex "$(throttling 6.9.1 800000)" 'RT throttling lets normal tasks in after 800 ms'
	assert_regex "$(throttling 6.1.0-9 -1)" '^note .*RT throttling is off'
	assert_regex "$(throttling 6.12.0 800000)" 'fair server lets .* after 950 ms .its default'
	assert_regex "$(throttling 7.0.0 -1)" '^ok .*fair server lets .* after 950 ms'

	mkdir -p debug/sched/fair_server/cpu0
	echo 0 >debug/sched/fair_server/cpu0/runtime
	echo 1000000000 >debug/sched/fair_server/cpu0/period
	assert_regex "$(throttling 6.12.0 950000)" '^note .*on cpu 0 the fair server is off'
}

@test "a history that would not fit in memory is refused" {
	run -2 poor-perf --history 10m --call-graph=dwarf --control control
	assert_output --regexp 'needs [0-9]+ MiB for each CPU, and the limit is 256'
}

@test "--cold starts nothing before the trigger, and goes with no other recorder" {
	need_perf
	watch --cold
	logged 'cold recorder'
	refute pgrep -P "$WATCHDOG"
	stop
	run -2 poor-perf --cold --history 1s
	assert_output --partial '--cold and --history are different recorders'
}

@test "a threshold that is too short for the recorder, or too long to fire, is said at the start" {
	need_perf
	watch --cold --threshold 50ms
	assert grep -q 'over before the cold recorder has started.*--history' log
	stop
	watch --cold --threshold 2s
	assert grep -q 'no real-time task can make a heartbeat 2.00 s late' log
	stop
	watch --cold
	assert_equal "$(wc -l <log)" 1
	stop
}
