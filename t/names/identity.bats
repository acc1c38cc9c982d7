#!/usr/bin/env bats
# Files that change, go or were never here: a name is of the build that ran, or there is none.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/watch
load ../helpers/names

setup() {
	common_setup
	need_perf
}

BOTH='old_first old_second'

# attach_and_spin [exits]: the spinner works while a run is attached, and may end before that does.
attach_and_spin() {
	rm -rf r
	start poor-perf run --output r --pid "$SPINNER" --duration 1m 2>log {GATE_FD}>&-
	eventually attached
	release
	if [[ ${1:-} ]]; then
		dismiss
	else
		eventually has_spun 150
		kill -INT "$PID"
	fi
	wait "$PID"
}

@test "a library that is replaced or removed under a running process is reached through it" {
	for id in sha1 none; do
		for change in "upgrade lib.so -DLIBRARY -shared -fPIC -Wl,--build-id=$id" 'rm lib.so'; do
			build lib.so old -DLIBRARY -shared -fPIC -Wl,--build-id=$id
			build program old -DUSES_LIBRARY "$PWD/lib.so"
			start_gated ./program 150
			$change
			attach_and_spin
			dismiss
			assert_equal "$(spun r)" "$BOTH"
		done
	done
}

@test "a library that is replaced, of a process that is gone, has no names, and the reason is given" {
	build lib.so old -DLIBRARY -shared -fPIC
	build program old -DUSES_LIBRARY "$PWD/lib.so"
	start_gated ./program 150
	upgrade lib.so -DLIBRARY -shared -fPIC
	attach_and_spin exits
	assert_equal "$(spun r)" ''
	assert grep -q 'no symbols for 1 file (.*/lib.so (deleted): it was replaced' log
}

@test "a container's files are its own, while it lives and after it has ended" {
	mkdir opt
	for id in sha1 none; do
		build opt/lib.so new -DLIBRARY -shared -fPIC -Wl,--build-id=$id
		mkdir -p "root$PWD/opt"
		build "root$PWD/opt/lib.so" old -DLIBRARY -shared -fPIC -Wl,--build-id=$id
		build root/program old -DUSES_LIBRARY "$PWD/opt/lib.so"
		for file in $(ldd root/program | grep -o '/[^ ]*' | grep -v "^$PWD"); do
			cp --parents "$file" root
		done
		for exits in '' exits; do
			# shellcheck disable=SC2016 # for the inner shell
			start_gated unshare --mount sh -c 'ln -f "$GATE" "root$GATE" && mount --bind root root &&
				cd root && pivot_root . ."$0" && exec /program 150' "$(mkdir -p root/old && echo /old)"
			attach_and_spin $exits
			[[ $exits ]] || dismiss
			assert_equal "$(spun r)" "$BOTH"
		done
	done
}

@test "a program that a command replaces is unknown, has its build id, and is named from that build" {
	perf_records_with --buildid-mmap || skip "needs perf 5.12"
	build program old
	cp program kept
	build next new
	run -0 poor-perf run --output r -- sh -c './program 150 && mv next program'
	assert_output --partial "program, build $(build_id kept): it was replaced"
	assert_equal "$(spun r)" ''
	assert_equal "$(spun r --sysroot /)" ''

	mkdir debug
	objcopy --only-keep-debug kept debug/program.debug
	assert_equal "$(spun r --debug-dir debug)" "$BOTH"
}

@test "after a rebuild, a run keeps its names and takes no lines or names from the new build" {
	for id in sha1 none; do
		rm -rf r
		build program old -Wl,--build-id=$id
		poor-perf run --output r -- ./program 150 2>/dev/null
		assert_regex "$(poor-perf report top --by line r)" 'spinner.c:[0-9]+ +old_first'
		rm program
		build program new -Wl,--build-id=$id

		run -0 --separate-stderr poor-perf report top --by line r
		assert_output --regexp ' - +old_first'
		assert_regex "$stderr" 'program, build [^ ]*: it is another build than the one that ran'
		assert_equal "$(spun r/perf.data --event on_cpu)" ''
	done
}

@test "perf's own recordings are named, and not after the file is overwritten, in every layout" {
	local layouts=('-o perf.data' '-o -')
	! perf_records_with -z || layouts+=('-z -o perf.data')
	! perf_records_with --threads || layouts+=('--threads -o perf.data' '--threads -z -o perf.data')
	for layout in "${layouts[@]}"; do
		rm -rf perf.data
		build program old
		# shellcheck disable=SC2086
		perf record -q --no-bpf-event -B -N -e cpu-clock $layout -- ./program 150 >piped
		[[ -e perf.data ]] || mv piped perf.data
		assert_equal "$layout: $(spun perf.data)" "$layout: $BOTH"
		build next new
		cat next >program
		assert_equal "$layout: $(spun perf.data)" "$layout: "
	done
}

@test "a recording with more files than may be open is named all the same" {
	build program old
	for ((i = 0; i < 100; i++)); do cp program "copy$i"; done
	# shellcheck disable=SC2016 # for the inner shell
	record -B -N -F 10000 -- bash -c 'for copy in ./copy*; do $copy 6; done'
	assert_equal "$(ulimit -n 80 && poor-perf report top --by function --json perf.data |
		jq '[.rows[] | select(.name == "old_first")] | length')" 100
}

kernel_names() {
	poor-perf report top --by function --json "$1" 2>/dev/null |
		jq '[.rows[] | select(.pathname == "<kernelmain>") | .name | values] | length'
}

@test "another machine's recording gets none of this one's names, unless its ids say so" {
	export -f record perf_records_with
	elsewhere() { unshare --uts bash -c 'hostname elsewhere && record "$@"' - "$@"; }
	elsewhere -B -N -- dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none
	run -0 --separate-stderr poor-perf report top --by function --json perf.data
	assert_equal "$(jq '[.rows[].name | values] | length' <<<"$output")" 0
	assert_regex "$stderr" 'no symbols for .*ran on another machine'

	elsewhere -N -- dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none
	assert [ "$(kernel_names perf.data)" -gt 0 ]
	python3 - "$(perf buildid-list --kernel)" <<-'END'
		import sys
		id = bytes.fromhex(sys.argv[1])
		open("other.data", "wb").write(open("perf.data", "rb").read().replace(id, id[::-1]))
	END
	assert_equal "$(kernel_names other.data)" 0

	id=$(perf buildid-list -i other.data | awk '/kernel.kallsyms/ { print $1 }')
	mkdir -p ~/.debug/.build-id/"${id:0:2}/${id:2}"
	sed -E 's/ ([tT]) ([a-z])/ \1 other_\2/' /proc/kallsyms >~/.debug/.build-id/"${id:0:2}/${id:2}"/kallsyms
	run -0 poor-perf report top --by function other.data
	assert_line --regexp ' other_[a-z].*<kernelmain>'
	refute_line --regexp ' dd +[a-np-z].*<kernelmain>'
}

@test "a recording that is kept is as perf wrote it" {
	fake_perf <<-'END'
		[[ $* != *script* ]] || md5sum r/perf.data >sum
		[[ $1 != record || $* == *--dry-run* ]] || echo "$@" >recorded
	END
	build program old
	poor-perf run --perf ./perf --output r --call-graph dwarf -- env ./program 100 2>/dev/null
	! perf_records_with --buildid-mmap || assert grep -q -- --buildid-mmap recorded
	perf script -i r/perf.data --show-mmap-events -F comm -G | grep -F '[stack]' >stacks
	refute grep -q ': \[0(' stacks
	assert_equal "$(spun r/perf.data --event on_cpu)" "$BOTH"
	md5sum --check --quiet sum
	assert_nothing_left
}
