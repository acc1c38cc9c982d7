#!/usr/bin/env bats
# A capture as an input: as it arrives from elsewhere, and when it is damaged.

load ../helpers/common

setup() {
	common_setup
	cp -r "$TOP/t/replay/host/syscall.capture" c
	chmod -R u+w c
}

# refused PATTERN
refused() {
	run -1 poor-perf convert c
	assert_equal "${#lines[@]}" 1
	assert_output --regexp "^poor-perf: .*$1"
}

@test "every view shows a capture as it shows the session that convert makes of it" {
	poor-perf convert c >session.txt
	views=(why 'why --json' top sessions folded)
	! poor-perf report --help | grep -q flame || views+=(trace flame speedscope callers annotate)
	for view in "${views[@]}"; do
		read -ra words <<<"$view"
		[[ $view != @(callers|annotate) ]] || words+=(--function chacha_permute)
		poor-perf report "${words[@]}" c >ours
		poor-perf report "${words[@]}" session.txt | sed 's/session\.txt/c/' | diff ours -
		assert test -s ours
	done
	((${#views[@]} > 5)) || return 0
	poor-perf report html c | grep -q '"cause":"realtime"'
	poor-perf report pprof c | gzip -d | grep -aq chacha_permute
	poor-perf report diff c session.txt | grep -Eq '^ *.?0\.00 .* chacha_permute'
}

@test "a file of the capture is refused as the output" {
	run -2 poor-perf report why --output c/trace c
	assert_output --partial 'c/trace is also an input'
	poor-perf report why --output c/why.txt c
	assert grep -q realtime c/why.txt
}

@test "several captures and a profile are read together, in order" {
	poor-perf convert "$TOP/t/replay/host/inversion.capture" >session.txt
	run -0 --separate-stderr poor-perf report why --json c/ session.txt "$TOP/t/replay/arm64/quota.capture"
	assert_equal "$(jq -c '.incidents | map([.session, .cause])' <<<"$output")" \
		'[[1,"realtime"],[2,"inversion"],[3,"throttled"]]'
}

@test "the time zone, the locale and the absence of perf change nothing" {
	poor-perf convert c >here.txt
	TZ=XYZ-9 LC_ALL=de_DE.UTF-8 PATH=/nowhere "$BUILD/poor-perf" convert c | cmp here.txt -
}

@test "explaining opens nothing of the machine" {
	need_program strace
	for scene in quota family inversion; do
		ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%file,%process \
			"$BUILD/poor-perf-converter" convert "$TOP/t/replay/host/$scene.capture" >session.txt
		sed -n '/capture"/,$p' calls >explaining
		assert grep -q 'capture/trace"' explaining
		refute grep -E '"/(proc|sys|test|usr/lib/debug)/|fork|clone|execve' <(grep -v 'execve.*converter\|/proc/self/' explaining)
	done
}

@test "CRLF, a byte order mark, blank lines and a missing last line end change nothing" {
	poor-perf convert c >clean.txt
	for file in c/{manifest,machine,trace,stacks,samples}; do
		{ printf '\xef\xbb\xbf' && sed '2s/^/\n/; s/$/\r/' "$file" | head -c -2; } >saved
		mv saved "$file"
	done
	poor-perf convert c | cmp clean.txt -
}

@test "a key from a later release is passed over, and a later version is refused" {
	poor-perf convert c >clean.txt
	sed -i '/^\(switch\|window\|thread\):/s/$/ novelty=1/' c/{manifest,machine,trace}
	poor-perf convert c | cmp clean.txt -
	sed -i '1s/1$/2/' c/manifest
	refused 'is of version 2, and this poor-perf reads up to 1; use a later release'
}

@test "a file that is cut off, missing or in UTF-16 is named" {
	for file in c/{manifest,machine,trace,stacks,samples}; do
		mv "$file" whole
		head -n -1 whole >"$file"
		refused "$file is cut off"
		iconv -t UTF-16 whole >"$file"
		refused "$file .*copy the capture again"
		rm "$file"
		[[ $file == */manifest ]] || refused "$file: No such file.*needs all of its files"
		mv whole "$file"
	done
}

@test "an event that cannot be is refused with its line" {
	cp c/trace whole
	last=$(($(wc -l <whole) - 1))
	damage() { sed "${last}s/$1" whole >c/trace; }
	damage ' ns=[0-9]*/ ns=5/'
	refused "c/trace.*$last.*is earlier than the event before it"
	damage ' ns=[0-9]*/ ns=9223372036854775807/'
	refused 'has no time, or one that cannot be'
	damage ' cpu=[0-9]*/ cpu=99999/'
	refused 'has no CPU, or one that cannot be'
	damage '^[a-z]*/rubbish/'
	refused 'is neither a task nor an event'
}

@test "a manifest without its window, or with a stall that ends before it starts, is refused" {
	cp c/manifest whole
	grep -v ^window: whole >c/manifest
	refused 'manifest is damaged: it lacks its window'
	sed '/: stall:/s/ end_ns=[0-9]*/ end_ns=1/' whole >c/manifest
	refused 'manifest is damaged: one of its stalls has a time'
}

@test "one file of a capture is answered with the way to read it" {
	run -1 poor-perf report why c/manifest
	assert_output --regexp 'capture.*directory'
}
