#!/usr/bin/env bats
# Recordings that fill perf's cache of build ids. perf links the C library into it, which changes that
# file's ctime, so that a test running meanwhile would take the library for replaced.

load ../helpers/common
load ../helpers/names

BOTH='old_first old_second'

setup() {
	common_setup
	need_perf
}

@test "a recording with build ids is named from perf's cache, or from a sysroot, when the file is gone" {
	build program old
	record -- ./program 150
	mkdir -p "root$PWD"
	mv program "root$PWD"
	build program new
	assert_equal "$(spun perf.data)" "$BOTH"
	rm -r ~/.debug
	assert_equal "$(spun perf.data)" ''
	assert_equal "$(spun perf.data --sysroot root)" "$BOTH"
}

@test "the id that perf lists is not taken for a file replaced meanwhile, but is for one linked" {
	build program old
	build next new
	record -k mono -- sh -c './program 150 && ln program link && ./next 50'
	assert_equal "$(spun perf.data)" "new_first new_second $BOTH"
	record -k mono -- sh -c './program 150 && mv next program && sleep 0.05'
	assert_equal "$(spun perf.data)" ''
}
