#!/usr/bin/env bats
# report why on a flood: stalls that stand for others of their kind, and stalls that were only counted.

load ../helpers/common
load ../helpers/visual

UNEXPLAINED='in all, 7 more stalls were counted and not explained'

# stall SECOND MILLISECONDS PROCESS
stall() {
	say "stall: cpu=1 start_ns=${1}000000000 end_ns=$((1000 * $1 + $2))000000" \
		"verdict: cause=realtime pid=9 tid=9 comm=$3 function=work"
}

# flood OMITTED ALIKE
flood() {
	say 'woke up by watchdog' 'session: host=edge1' "omitted: stalls=$1 longest_ns=4000000"
	stall 1 5 mixer
	say "alike: $2"
	stall 2 30 backup
	say 'done'
}

setup() {
	common_setup
	flood 47 'stalls=40 total_ns=120000000' >profile
}

@test "a stall says how many more of its kind there were, and its offender counts them" {
	run -0 poor-perf report why profile
	assert_line --index 1 '  alike     and 40 more of this kind, 120 ms in all'
	assert_equal "$(grep -c alike <<<"$output")" 1
	assert_line --regexp '^ +41 +125 ms +5.00 ms .* mixer '
	assert_line --regexp '^ +1 +30.0 ms +30.0 ms .* backup '
}

@test "in JSON, the offenders and the unexplained stalls add up to every stall once" {
	run -0 poor-perf report why --json profile
	assert_equal "$(jq -c '.incidents | map([.alike, .alike_ns])' <<<"$output")" '[[40,120000000],[0,0]]'
	assert_equal "$(jq -c '[(.offenders[] | .incidents, .starved_ns), .unexplained_stalls]' <<<"$output")" \
		'[41,125000000,1,30000000,7]'
}

@test "the omitted stalls are told without the alike ones, whichever stalls are shown" {
	local options
	run -0 poor-perf report why profile
	assert_line '  note      7 more stalls, none over 4.00 ms, were counted and not explained'
	for options in '' --summary '--limit 1' '--comm mixer'; do
		# shellcheck disable=SC2086
		run -0 poor-perf report why $options profile
		assert_line --partial "$UNEXPLAINED"
	done
	run -0 poor-perf report why --session 2 profile
	refute_output --partial 'not explained'
}

@test "nothing is unexplained if every omitted stall is an alike one" {
	local omitted
	for omitted in 40 3; do
		run -0 poor-perf report why <(flood $omitted 'stalls=40 total_ns=120000000')
		assert_line --partial 'and 40 more of this kind'
		refute_output --partial 'not explained'
	done
}

@test "a session that only counted its stalls does not pass for a calm one" {
	say 'woke up by watchdog' 'omitted: stalls=7 longest_ns=4000000' 'done' >counted
	run -0 poor-perf report why counted
	assert_line '  note      7 more stalls, the longest 4.00 ms, were counted and not explained'
	run -0 poor-perf report why --summary counted
	assert_line --partial "$UNEXPLAINED"
	refute_output --partial 'no stall'
}

@test "bad counts are none, and huge ones stay at the largest number" {
	local alike most=9223372036854775807
	for alike in 'stalls=-4 total_ns=9' 'total_ns=9' "stalls=${most}0"; do
		assert_equal "$(flood 0 "$alike" | poor-perf report why --json |
			jq -c '[(.incidents[0] | .alike, .alike_ns), .offenders[].incidents]')" '[0,0,1,1]'
	done
	run -0 poor-perf report why --json <(flood 0 "stalls=$most total_ns=$most")
	assert_line "      \"incidents\": $most,"
	assert_line "      \"starved_ns\": $most,"
}
