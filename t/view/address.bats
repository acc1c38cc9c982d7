#!/usr/bin/env bats
# The address holds the view. The scenarios are in t/browser/address.js.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
	{ inversion_session && stall_session; } | poor-perf report html >page.html
}

@test "a link, a reload, Back and Forward give the same view of a stall" {
	run -0 browse address stall page.html
	for key in session=1 span= zoom=all thread=83 search=grid+%26%3D%23 mode=reversed frame= sort=total; do
		assert_output --partial "$key"
	done
}

@test "and of a run" {
	joined_run | poor-perf report html >run.html
	run -0 browse address run run.html
	for key in order=blocked only=path threads=oo thread=10 span=0-0.2 mode=time; do
		assert_output --partial "$key"
	done
}

@test "a chosen theme stays in the address" {
	run -0 browse address theme page.html
	assert_output dark
}

@test "Back leaves the theme as it is" {
	run -0 browse address themeAfterBack page.html
	assert_output $'light\nlight\nlight'
}

@test "Back and a reload return to the same row of a long list" {
	for i in {1..40}; do
		say 'stall not profiled' "stall: cpu=1 start_ns=${i}000000000 end_ns=${i}$((300 + i))000000"
	done | poor-perf report html >list.html
	browse address placeInList list.html
}

@test "a reload returns to the same lane" {
	{
		joined_run | sed '$d'
		for tid in {20..79}; do life "$tid" 10 cc 900 1000; done
	} | poor-perf report html >run.html
	run -0 browse address placeInRun run.html
	assert_output 'cc 77'
}

@test "an address that was typed by hand, or damaged, still opens" {
	run -0 browse address opens page.html '#session=2'
	assert_output '400 samples'
	run -0 browse address opens page.html '#session=2&zoom=all&cpu=1&span=0-0.0995'
	assert_output '100 samples'
	run -0 browse address opens page.html \
		'#session=2&zoom=9-1.2.3&span=-&stall=x&function=9999&frame=7-_&mode=x&sort=--&order=constructor&event=%'
	assert_output '2,000 samples'
	run -0 browse address opens page.html '#session=9'
	assert_output 'The address names a session that is not in this page.'
}
