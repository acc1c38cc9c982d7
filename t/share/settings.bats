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

@test "a file of settings reads the same with any line ends, and in UTF-16" {
	printf '# settings\nfrequency = 499\nevent = task-clock\n' >lf
	tr '\n' '\r' <lf >cr
	sed 's/$/\r/' lf >crlf
	printf '# settings\rfrequency = 499\revent = task-clock\n' >mixed
	iconv -t UTF-16 crlf >utf16
	run -0 poor-perf --config lf --mode oneshot --dry-run
	assert_output --partial ' -e task-clock '
	local file expected=$output
	run -0 poor-perf --frequency 499 --event task-clock --mode oneshot --dry-run
	assert_output "$expected"
	for file in cr crlf mixed utf16; do
		run -0 poor-perf --config $file --mode oneshot --dry-run
		assert_output "$expected"
	done
}

@test "a file of settings that has text and sets nothing says so" {
	printf '# cpu = 1 \n\n' >comments
	run -0 poor-perf --config comments --mode oneshot --dry-run
	assert_line --index 0 --partial 'comments sets nothing'
	: >empty
	run -0 poor-perf --config empty --mode oneshot --dry-run
	refute_output --partial 'sets nothing'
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
