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

@test "a session has the original's messages, and seven columns; --keep leaves a perf.data" {
	watch --duration 200ms --cold --threshold 100ms --count 1 --keep kept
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
	run -0 perf report --stdio --sort comm,sym -i kept/*.data
	assert_output --regexp 'hog +\[\.\] hog_spin'
	assert_equal "$(stat -c %a kept/*.data)" 600
}

@test "when every CPU is watched, a hog at priority 99 is sampled, and our perfs starve no other" {
	watch --cpu all --duration 200ms --cold --threshold 50ms
	starve 1500 -P 99
	stop
	assert_equal "$(blamed '.culprit | "\(.priority) \(.function)"')" '99 hog_spin'
	assert_equal "$(why "map(select(.cpu != $CPU and .starved_ns > 250e6)) | length")" 0
}

@test "on a single CPU, a hog just below the watchdog's priority is named" {
	watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--duration 500ms --cold --threshold 100ms --count 1
	starve 2000 -P 98
	finish
	assert_equal "$(blamed .culprit.comm)" hog
	run -0 --separate-stderr poor-perf report top --pid "$HOG_PID" profile.txt
	assert_line --index 0 --partial hog_spin
}

@test "on a single CPU, a perf that is slow to start does not end the stall" {
	# At our own priority, it keeps the session loop from looking at the hog.
	fake_perf <<-'END'
		if [[ -e slow && $* == record*\ -F\ * ]]; then
			end=$((${EPOCHREALTIME/[.,]/} + 800000))
			while ((${EPOCHREALTIME/[.,]/} < end)); do :; done
		fi
	END
	watch_with taskset -c "$CPU" poor-perf --cpu "$CPU" --output profile.txt --control control \
		--cold --no-trace --perf ./perf --duration 2s
	touch slow
	starve 3500
	stop
	assert_equal "$(why "map(select(.start_ns < $HOG_END and .end_ns > $HOG_START)) |
		map([.culprit.function, .end_ns > $HOG_END - 100e6]) | tostring")" '[["hog_spin",true]]'
}

@test "watching goes on after a session, without a child in between" {
	watch --duration 200ms --cold --threshold 100ms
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
	watch --duration 60 --cold --threshold 50ms
	starve 600 -N first
	eventually is_sampling
	starve_again 1200 -N second
	stop
	assert_equal "$(why 'map(select(.cause == "realtime") | "\(.session) \(.culprit.comm)") | join(",")')" \
		'1 first,1 second'
}

@test "the lateness histogram is printed on SIGUSR2 and at exit" {
	watch --cold --threshold 100ms --duration 10ms
	starve 300
	kill -USR2 "$WATCHDOG"
	logged 'up to +500 ms +[1-9]'
	stop
	assert_equal "$(grep -c "heartbeat lateness on cpu $CPU: [1-9][0-9]* beats, the worst" log)" 2
}


@test "a oneshot profiles for its duration, to standard output, and is otherwise silent" {
	start "$HELPERS/hog" -c "$CPU" -t 3000 -p other
	run -0 --separate-stderr poor-perf --mode oneshot --cpu "$CPU" --duration 500ms --frequency 200
	assert_line --index 0 --regexp '^# [0-9-]{10} [0-9:]{8}: oneshot profiling$'
	assert_line --index 1 --regexp ": profiling cpu: $CPU$"
	assert_line --regexp "^[0-9]+;$CPU;$PID;hog;$HELPERS/hog;0x[0-9a-f]+;hog_spin$"
	assert_line --index $((${#lines[@]} - 1)) --regexp ': done$'
	# shellcheck disable=SC2154
	assert_equal "$stderr" ""
	rows=$(grep -c '^[0-9]' <<<"$output")
	assert [ "$rows" -ge 60 -a "$rows" -le 200 ]
	assert_nothing_left
}

@test "a oneshot works under a hog at priority 99" {
	start "$HELPERS/hog" -c "$CPU" -t 2500 -P 99
	taskset -c 0 poor-perf --mode oneshot --cpu "$CPU" --duration 200ms --output profile.txt
	run -0 --separate-stderr poor-perf report top --pid "$PID" profile.txt
	assert_line --index 0 --partial hog_spin
}
