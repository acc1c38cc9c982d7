#!/usr/bin/env bats
# Which JVMs are asked for the names of their code, and which are never touched.

load ../helpers/watch
load ../helpers/misses
load ../helpers/names

# Also puts a jcmd on PATH that notes each call in the file "asked".
prepare() {
	prepare_java
	mkdir bin
	printf '#!/bin/bash\necho "$*" >>%q/asked\nexec %q "$@"\n' "$PWD" "$(command -v jcmd)" >bin/jcmd
	chmod +x bin/jcmd
	PATH=$PWD/bin:$PATH
}

# jvm OPTION...: spins on $CPU in the thread $SPINNING, and has a directory of its own.
jvm() {
	mkdir -p home
	start_ready env -C home taskset -c "$CPU" java -cp .. "$@" Spin "${SPIN_MS:-60000}"
	SPINNING=$(ps -Lo lwp=,comm= -p "$RUNTIME" | awk '$2 == "java" { tid = $1 } END { print tid }')
}

# spin_for MILLISECONDS: waits until the JVM has had so much more CPU time.
spin_for() {
	SPINNER=$SPINNING eventually has_spun $(($(cut -d' ' -f1 "/proc/$SPINNING/schedstat") / 1000000 + $1))
}

end_jvm() {
	kill "$RUNTIME"
	wait "$RUNTIME" || true
}

assert_untouched() {
	assert [ ! -e asked ]
	assert_equal "$(cat out)$(ls -A home)" ready
}

profile_jvm() {
	rm -rf r
	poor-perf run --output r --pid "$RUNTIME" --duration 200ms
}

has_java_rows() {
	grep -q ";$RUNTIME;.*/perf-$RUNTIME.map;" profile.txt
}

@test "a JVM that is only a victim of a stall is not touched, with a trace or without" {
	prepare
	jvm
	for recorder in --cold --trace; do
		rm -f profile.txt
		watch --threshold 200ms --duration 1500ms --count 1 $recorder
		starve 700
		finish
		assert_equal "$(blamed .culprit.function)" hog_spin
		assert has_java_rows
		assert_untouched
	done
	end_jvm
}

@test "a JVM whose own thread misses behind a hog is not touched" {
	prepare
	jvm
	watch --history 1s -g --threshold 10s --count 1
	starve 100
	echo "late tid=$SPINNING from=$HOG_START to=$HOG_END" >control
	finish
	assert_equal "$(blamed .subject.pid)" "$RUNTIME"
	assert has_java_rows
	assert_untouched
	end_jvm
}

@test "a JVM that is the culprit is asked, with a trace or without" {
	prepare
	for recorder in '--cold --no-trace' '--history 1s'; do
		rm -f profile.txt
		# shellcheck disable=SC2086
		watch --threshold 300ms --duration 300ms $recorder
		# Should the test die, this ends its real-time loop.
		SPIN_MS=9000 jvm
		chrt -f -p 50 "$SPINNING"
		PATIENCE=5 logged "cpu $CPU is late"
		spin_for 500
		chrt -o -p 0 "$SPINNING"
		eventually grep -q "verdict:.* pid=$RUNTIME " profile.txt
		stop
		assert_regex "$(why "map(select(.culprit.pid == $RUNTIME))[0].culprit.function")" 'Spin\.(spinInJava|main)'
		assert_equal "$(cat out)$(ls -A home)$(maps)" ready
		end_jvm
	done
}

@test "a JVM that overran its own deadline is asked" {
	prepare
	jvm
	watch --history 2s -g --threshold 10s --count 1
	from=$(now_ns)
	spin_for 200
	echo "late tid=$SPINNING from=$from to=$(now_ns)" >control
	finish
	assert_regex "$(why '.[0] | "\(.cause) \(.culprit.function)"')" '^own .*Spin\.(spinInJava|main)'
	end_jvm
}

@test "a JVM that is not known to answer is never asked, even for a profile of it" {
	prepare
	for option in -XX:+DisableAttachMechanism -Xrs -XX:-UsePerfData; do
		jvm $option
		run -0 profile_jvm
		assert_output --partial 'Java wrote no perf map'
		assert_untouched
		end_jvm
	done

	echo +DisableAttachMechanism >flags
	jvm -XX:Flags=../flags
	profile_jvm
	assert_untouched
	end_jvm
}

@test "a JVM without counters is asked if it has its attach socket" {
	prepare
	jvm -XX:-UsePerfData -XX:+StartAttachListener
	profile_jvm
	assert_regex "$(hottest r)" 'Spin\.(spinInJava|main)'
	end_jvm
}

@test "the file that a failed jcmd leaves in a JVM's directory is removed" {
	prepare
	jvm
	printf '#!/bin/bash\ntouch %q/asked /proc/%d/cwd/.attach_pid%d\n' "$PWD" "$RUNTIME" "$RUNTIME" >bin/jcmd
	profile_jvm
	assert [ -e asked ]
	assert_equal "$(ls -A home)" ''
	end_jvm
}
