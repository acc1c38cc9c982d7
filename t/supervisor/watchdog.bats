#!/usr/bin/env bats
# The main job with real perf and real starvation.

load ../helpers/watch

@test "with default settings, the first line of report top is the hog's function" {
	watch --duration 1 --count 1
	starve 2200
	finish
	run -0 --separate-stderr poor-perf report top <profile.txt
	assert_line --index 0 --regexp "^[0-9]+ hog $HELPERS/hog 0x[0-9a-f]+ hog_spin$"
	assert_nothing_left
}

@test "a session has the original's messages, and seven columns" {
	watch --duration 200ms --threshold 100ms --count 1
	starve 900
	finish
	run -0 sed -n 's/^# [0-9-]* [0-9:]*: //p' profile.txt
	assert_line --index 0 "watchdog mode started on cpu $CPU"
	assert_line --index 1 'woke up by watchdog'
	assert_line --index 2 "profiling cpu: $CPU"
	assert_line 'done'
	assert grep -Fqx '$ time;cpu;pid;comm;pathname;addr;name' profile.txt
	assert_equal "$(awk -F';' '!/^[#$]/ { print NF, $2 }' profile.txt | sort -u)" "7 $CPU"
	assert_equal "$(stat -c %a profile.txt)" 600
}

@test "a hog at priority 99 is sampled within the stall, also when every CPU is watched" {
	watch --cpu all --duration 200ms --threshold 200ms
	starve 1500 -P 99
	stop
	assert_equal "$(blamed '.culprit | "\(.priority) \(.function)"')" '99 hog_spin'
}

@test "when every CPU is watched, our perfs do not starve the healthy one" {
	watch --cpu all --duration 200ms --threshold 50ms
	starve 1500 -P 99
	stop
	assert_equal "$(blamed .culprit.function)" hog_spin
	assert_equal "$(why "map(select(.cpu != $CPU and .starved_ns > 250e6)) | length")" 0
}

@test "on a single CPU, a hog just below the watchdog's priority is named" {
	watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--duration 500ms --threshold 100ms --count 1
	starve 2000 -P 98
	finish
	assert_equal "$(blamed .culprit.comm)" hog
	run -0 --separate-stderr poor-perf report top --pid "$HOG_PID" profile.txt
	assert_line --index 0 --partial hog_spin

	# After 950 ms the kernel lets normal tasks in, which may end a stall that perf has yet to sample.
	first_ns=$(grep -m1 '^[0-9]' profile.txt | cut -d';' -f1)
	((first_ns > HOG_START + 950000000)) || assert_equal "$(blamed .culprit.function)" hog_spin
}

@test "watching goes on after a session, without a child in between" {
	watch --duration 200ms --threshold 100ms
	refute pgrep -P "$WATCHDOG"
	starve 800 -N first
	eventually sessions_done 1
	starve_again 800 -N second
	eventually grep -q 'verdict:.* comm=second' profile.txt
	stop
	assert_equal "$(why 'map(select(.cause == "realtime").culprit.comm) | join(" ")')" 'first second'
}

@test "the supervisor is real-time and off the CPU, and the heartbeat is normal and on it" {
	watch
	run -0 ps -L -o comm=,cls=,rtprio= -p "$WATCHDOG"
	assert_line --regexp '^poor-perf +FF +99$'
	assert_line --regexp "^heartbeat/$CPU +TS +-$"
	run -0 taskset -cp "$WATCHDOG"
	refute_output --regexp ": (.*,)?$CPU(,|$)"
	run -0 taskset -cp "$(ps -L -o tid=,comm= -p "$WATCHDOG" | awk '/heartbeat/ { print $1 }')"
	assert_output --regexp ": $CPU$"
	stop
}

@test "a write to the control FIFO and SIGUSR1 each start a session" {
	watch --duration 100ms --count 2
	echo >control
	eventually sessions_done 1
	kill -USR1 "$WATCHDOG"
	finish
	assert_equal "$(grep -c ': woke up by control fifo$' profile.txt)" 2
	assert [ ! -e control ]
}

@test "one long starvation is one incident, with its true length" {
	watch --duration 200ms
	starve 3200
	logged 'has ended'
	stop
	assert_equal "$(why "map(select(.culprit.pid == $HOG_PID)) | length")" 1
	assert_equal "$(blamed .ongoing)" false
	assert_equal "$(blamed "(.end_ns - $HOG_END) | fabs < 320e6")" true
	assert_equal "$(blamed ".start_ns > $HOG_START - 150e6")" true
}

@test "a second stall during a session joins it, and has its own verdict" {
	watch --duration 60 --threshold 50ms
	starve 600 -N first
	eventually is_sampling
	starve_again 1200 -N second
	stop
	assert_equal "$(why 'map(select(.cause == "realtime") | "\(.session) \(.culprit.comm)") | join(",")')" \
		'1 first,1 second'
}

@test "SIGTERM during a profile writes what was recorded" {
	watch --duration 60
	kill -USR1 "$WATCHDOG"
	eventually is_sampling
	starve 200 -p other
	stop
	assert sessions_done 1
	assert grep -q ';hog;.*;hog_spin$' profile.txt
	assert_nothing_left
}

@test "--keep leaves a perf.data that perf itself can read" {
	watch --duration 300ms --threshold 100ms --count 1 --keep kept
	starve 900
	finish
	run -0 perf report --stdio --sort comm,sym -i kept/*.data
	assert_output --regexp 'hog +\[\.\] hog_spin'
	assert_equal "$(stat -c %a kept/*.data)" 600
}

@test "the lateness histogram is printed on SIGUSR2 and at exit" {
	watch --threshold 100ms --duration 10ms
	starve 300
	kill -USR2 "$WATCHDOG"
	logged 'up to +500 ms +[1-9]'
	stop
	assert_equal "$(grep -c "heartbeat lateness on cpu $CPU: [1-9][0-9]* beats, the worst" log)" 2
}

@test "--stat adds the CPU's counters to the session" {
	watch --duration 300ms --stat cpu
	request
	stop
	assert grep -Eq ": counters: .*cpu=$CPU" profile.txt
}
