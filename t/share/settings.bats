#!/usr/bin/env bats
# The service's settings and log rotation, as shipped.

load ../helpers/common

@test "the shipped settings are valid, and so is each one that is commented out" {
	sed -E "s|= /(var\|run)/.*/|= $PWD/|; s|/usr/local/bin/on-stall|/bin/true|" \
		"$TOP/share/poor-perf.conf" >shipped.conf
	run -0 poor-perf --config shipped.conf --dry-run
	sed -E 's/^#([a-z])/\1/' shipped.conf >all.conf
	run -0 poor-perf --config all.conf --dry-run
	assert_output --partial "record"
}

@test "logrotate sets a profile aside whole, and leaves the one that max-size made" {
	need_program logrotate
	mkdir -m 700 log
	sed "s|/var/log/poor-perf|$PWD/log|" "$TOP/share/poor-perf.logrotate" >rotation
	chmod 644 rotation
	echo newer >log/profile.txt
	echo older >log/profile.txt.1

	run -0 logrotate --force --state state rotation
	assert_output ""
	assert [ ! -e log/profile.txt ]
	assert_equal "$(cat log/profile.txt-* log/profile.txt.1)" $'newer\nolder'
}
