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

@test "the manual's examples write to the service's FIFO, which others can reach and a stop leaves" {
	local fifo
	fifo=$(sed -n 's/^control = //p' "$TOP/share/poor-perf.conf")
	run -0 sed -n 's/\\-/-/g; s/.*argv.*"\(.*\)".*/\1/p' "$TOP/man/poor-perf-deadlines.7"
	assert_output "$fifo"$'\n'"$fifo"
	run -0 cat "$TOP/share/poor-perf.service.in"
	assert_line "RuntimeDirectory=$(basename "${fifo%/*}")"
	assert_line RuntimeDirectoryMode=0711
	assert_line RuntimeDirectoryPreserve=yes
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

# reads_as LINE VALUE: of the perf that the line names, which is the first word of a dry run.
reads_as() {
	printf '%s\n' "$1" >conf
	run -0 poor-perf --config conf --mode oneshot --dry-run
	assert_output "$(poor-perf --perf "$2" --mode oneshot --dry-run 2>&1)"
}

@test "a comment after a setting is a comment" {
	reads_as 'perf = ./mine  # the one that works' ./mine
	assert_line --index 0 --regexp '^\./mine record '
	reads_as $'perf=./mine\t#a = b # c\r' ./mine
	reads_as "perf = ./bob's # isn't it" "./bob's"
	reads_as 'perf = "./my own" # not "theirs"' './my own'
	reads_as "perf = './mine'# close by" ./mine

	printf 'armed # threshold = 1s\nthreshold = 2s # twice that\n' >conf
	run -0 poor-perf --config conf --dry-run
	assert_line --index 0 --partial ' -D -1 '
}

@test "a # in a word or between quotes is part of the value" {
	reads_as 'perf = ./worker#1' './worker#1'
	reads_as 'perf = ./worker#1 # the first' './worker#1'
	reads_as 'perf=#1' '#1'
	reads_as 'perf = "./pool #1"' './pool #1'
	reads_as "perf = '# \"1\" #' # quoted" '# "1" #'
}

@test "a value that is only a comment, or whose quote is not closed, is refused" {
	echo 'thread = # the audio thread' >conf
	run -2 poor-perf --config conf --dry-run
	assert_output --partial '--thread is empty'
	echo 'thread = "pool #1' >conf
	run -2 poor-perf --config conf --dry-run
	assert_output 'poor-perf: conf:1: thread: end the value with the quote that begins it'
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
