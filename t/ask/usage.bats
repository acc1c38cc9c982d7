#!/usr/bin/env bats
# poor-perf ask without the real perf: usage errors, and a recording that cannot start.

load ../helpers/common

@test "a bad question, or an option that does not suit it, is a usage error" {
	local words
	for words in 'nonsense' 'calls' 'cpu sleep' '-- true' 'cpu --filter x==1' 'off-cpu --user' \
		'retransmits --pid 1' 'cpu --depth 0'; do
		# shellcheck disable=SC2086
		run -2 poor-perf ask $words
	done
}

@test "a recording that fails leaves an existing profile as it was" {
	echo precious >profile
	run -1 poor-perf ask cpu --output profile --perf false
	assert_equal "$(<profile)" precious
	run -1 poor-perf ask cpu --output absent/profile -- touch ran
	assert [ ! -e ran ]
}
