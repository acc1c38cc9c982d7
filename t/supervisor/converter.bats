#!/usr/bin/env bats
# The supervisor finds the converter wherever the two are installed, and outlives an upgrade.

load ../helpers/requests

# watch_as PROGRAM OPTION...
watch_as() {
	watch_with "$1" --cpu "$CPU" --output profile.txt --control control --threshold "$NEVER_LATE" \
		--duration 50ms "${@:2}"
}

assert_session_written() {
	request
	stop
	refute grep -q failed log profile.txt
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
}

@test "a prefix that has been moved works, also through a link" {
	env -u MAKEFLAGS make -s -C "$BUILD" install-binPROGRAMS install-pkglibexecPROGRAMS DESTDIR="$PWD/moved"
	ln -s "$(find moved -type f -name poor-perf)" link
	watch_as ./link
	assert_session_written
	run -0 ./link report sessions profile.txt
	assert_output --partial control
}

@test "sessions are written by the same release after both programs are replaced" {
	cp "$BUILD"/poor-perf{,-converter} .
	watch_as ./poor-perf
	for program in poor-perf{,-converter}; do
		echo 'another release' >upgrade
		mv upgrade "$program"
	done
	assert_session_written
}

@test "a converter that cannot be run any more costs the names, and neither the session nor the recording" {
	cp "$BUILD"/poor-perf{,-converter} .
	watch_as ./poor-perf
	chmod a-x poor-perf-converter
	request
	assert grep -q ': failed: the converter did not start' profile.txt
	run -0 poor-perf convert "$TMPDIR"/poor-perf-kept.0/*.data
	assert_line --regexp "^[0-9]+;$CPU;"
	chmod a+x poor-perf-converter
	request
	stop
	assert grep -Eq "^[0-9]+;$CPU;" profile.txt
}

@test "a converter that is missing, or that another user has put there, is said at the start" {
	installed=$(sed -n 's/^prefix = //p' "$BUILD/Makefile")/libexec/poor-perf
	# shellcheck disable=SC2016
	uninstalled=(unshare --mount sh -c '[ ! -d "$0" ] || mount -t tmpfs none "$0"; exec "$@"' "$installed")
	cp "$BUILD/poor-perf" .
	run -1 "${uninstalled[@]}" ./poor-perf --control control
	assert_output --partial 'cannot find poor-perf-converter'
	install -o 65534 "$BUILD/poor-perf-converter" .
	run -1 "${uninstalled[@]}" ./poor-perf report top
	assert_output --partial 'cannot find poor-perf-converter'
}
