#!/usr/bin/env bats
# What poor-perf ask refuses before it records.

load ../helpers/common

@test "what cannot be asked is a usage error" {
	local words
	for words in 'nonsense' 'calls' 'cpu sleep' '-- true' 'cpu --filter x==1' 'off-cpu --user' \
		'retransmits --pid 1' 'cpu --depth 0'; do
		# shellcheck disable=SC2086
		run -2 poor-perf ask $words
	done
}

@test "an earlier profile outlives a recording that fails" {
	echo precious >profile
	run -1 poor-perf ask cpu --output profile --perf false
	assert_equal "$(<profile)" precious
	run -1 poor-perf ask cpu --output absent/profile -- touch ran
	assert [ ! -e ran ]
}
