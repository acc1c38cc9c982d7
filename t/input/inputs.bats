#!/usr/bin/env bats
# Damaged and re-encoded input: each file gives what the clean one gives, or a message with the cause.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

OLD=$FIXTURES/profiles/original.txt
TEXT=$FIXTURES/script/names.txt
ALL_KINDS=("$OLD" "$FIXTURES/profiles/stall.txt" "$TEXT" "$FIXTURES/script/names.folded")

# same_through COMMAND...: every kind of input gives the same stacks after it, with no complaint.
same_through() {
	local file
	for file in "${ALL_KINDS[@]}"; do
		"$@" <"$file" >changed
		run -0 poor-perf report folded --strict changed
		assert_output "$(poor-perf report folded "$file")"
	done
}

@test "CRLF, CR, blank lines, trailing blanks and tabs turned to blanks change nothing" {
	same_through sed 's/$/\r/'
	same_through tr '\n' '\r'
	same_through sed G
	same_through sed 's/$/  /'
	same_through expand
}

@test "a byte order mark and UTF-16 of either order change nothing" {
	same_through sed '1s/^/\xef\xbb\xbf/'
	same_through iconv -t UTF-16
	same_through iconv -t UTF-16BE
}

@test "gzip changes nothing, in several members or around UTF-16" {
	same_through gzip
	same_through bash -c 'tee copy | sed -n 1,3p | gzip; tail -n +4 copy | gzip'
	same_through bash -c 'iconv -t UTF-16 | gzip'
}

@test "the zeros that a crash or copytruncate leaves change nothing" {
	same_through bash -c 'head -c 5000000 /dev/zero; cat'
}

@test "a prompt and perf's warnings above the data are counted, and the first is shown" {
	for file in "${ALL_KINDS[@]}"; do
		printf '%s\n' '$ perf script; echo 1' 'Warning:' 'Processed 9 events and lost 2 chunks!' |
			cat - "$file" >changed
		run -0 --separate-stderr poor-perf report folded changed
		assert_output "$(poor-perf report folded "$file")"
		assert_regex "$stderr" 'changed: 3 lines could not be read; the first: line 1 .*\$ perf script'
	done
}

@test "--strict fails on the first bad line, and prints no result" {
	sed '7s/0xffff/0xzzzz/' "$OLD" >changed
	run -1 --separate-stderr poor-perf report top --strict changed
	assert_output ''
	assert_regex "$stderr" '^poor-perf: changed: line 7 has an address that is not'
}

@test "concatenated files add up, though their columns differ" {
	grep -v '^\$' "$OLD" | cat "$FIXTURES/profiles/stall.txt" - >both
	run poor-perf report top --strict --by process both
	assert_line --index 1 --regexp '^ +7 .* 812 +mixer'
	run poor-perf report folded --strict < <(cat "$TEXT" "$TEXT")
	assert_line 'node;JS:*tick /srv/a b.js:3:9 1014'
}

@test "rows with stacks are read without their heading, as grep leaves them" {
	grep -h mixer "$FIXTURES/profiles/stall.txt" | cut -d';' -f1-8,10- | cat - <(grep -m1 mixer "$OLD") >rows
	run poor-perf report folded --strict rows
	assert_output $'audio;main;mix 50\nmixer;hrtimer_wakeup 1\nmixer;main;sys_write 400'
}

@test "a last line that is cut off is reported, and so is its session" {
	head -c -70 "$OLD" >short
	run -0 poor-perf report top short
	assert_output --partial 'line 16 is cut off'
	assert_output --partial 'session 2 was cut short'
	head -c -12 "$TEXT" >short
	run -0 poor-perf report folded short
	assert_output --regexp 'line [0-9]+ is cut off'
}

@test "the frames of a sample whose first line is damaged do not join the previous stack" {
	sed 's/^server 9.*/???/' "$TEXT" >damaged
	run -0 --separate-stderr poor-perf report folded damaged
	assert_output "$(grep -v ^server "$FIXTURES/script/names.folded")"
	assert_regex "$stderr" 'lines could not be read; the first: line 18 '
	run -0 poor-perf report folded < <(head -c -9 "$TEXT"; sed 1d "$TEXT")
	assert_output --partial 'is cut off, and runs into another'
	assert_line --regexp '^my_app;.* 100$'
}

@test "gzip data that is cut off gives what came before; damaged gzip or another compression is an error" {
	seq -f '%g;0;5;a;-;0x1;f' 50000 | gzip | head -c 50000 >short.gz
	run -0 poor-perf report top short.gz
	assert_output --partial 'the gzip data is cut off'
	assert_line --regexp '^[0-9]{5} a - 0x1 f$'
	run -1 poor-perf report top --strict short.gz
	run -1 poor-perf report top < <(printf '\x1f\x8b\x08 not really gzip')
	assert_output --partial 'gzip data is damaged'
	run -1 poor-perf report top < <(printf '\x28\xb5\x2f\xfd....')
	assert_output --partial 'packed with zstd'
}

@test "input without a sample is an error that says what was there" {
	run -1 poor-perf report top </dev/null
	assert_output 'poor-perf: no samples in standard input'
	run -1 poor-perf convert <<<'Dear reader, this is a letter.'
	assert_output --regexp 'no samples in standard input: .*line 1 .*Dear reader'
	run -1 poor-perf report top < <(grep '^#' "$OLD")
	assert_output --partial 'no samples'
	run -1 poor-perf report top "$HELPERS/hog"
	assert_output --partial 'it is binary'
	run -1 poor-perf report top <<<$'Chapter 1\nThen type:\n\tcd somewhere\n\tadd 1 2'
	assert_output --partial 'it is not a profile'
	run -1 poor-perf report top absent
	assert_output --partial 'cannot read absent: No such file'
}

@test "an old row with too many fields is recovered only if there is one way to split it" {
	printf '%s\n' '1;0;5;a;b;[x];0x1;Lc;::d' '2;0;5;a;/b;/c;0x1;f' >profile
	run --separate-stderr poor-perf report top profile
	assert_output '1 a;b [x] 0x1 Lc;::d'
	assert_regex "$stderr" 'line 2 has too many fields'
}

@test "a line over 4 MiB and frames past 8192 are reported, and the rest is read" {
	{ head -c 5000000 /dev/zero | tr '\0' x; echo; cat "$OLD"; } >long
	run -0 poor-perf report top long
	assert_output --partial 'line 1 is longer than the limit of 4 MiB'
	assert_line --partial '3 mixer'
	{ echo 'a 1 1.000000: cycles:'; seq -f $'\t%16g f (/a)' 9000; } >deep
	run -0 --separate-stderr poor-perf report folded deep
	assert_equal "$(tr -cd ';' <<<"$output" | wc -c)" 8192
	assert_regex "$stderr" '808 lines could not be read.*limit of 8192 frames'
}

@test "a thousand files, and a result directory, are read in one call" {
	mkdir result
	cp "$OLD" result/profile.txt
	mapfile -t names < <(seq 1000)
	tee "${names[@]}" <"$OLD" >/dev/null
	run bash -c 'ulimit -n 32; poor-perf report top "$@"' - result "${names[@]}"
	assert_line --index 0 --partial '3003 mixer'
}
