#!/usr/bin/env bats
# Real programs under generated paths and names, through the real perf: each comes back as it was,
# and none becomes a frame, a sample or a mapping. SEED chooses other names.

load ../helpers/common
load ../helpers/names

STAGE=$BATS_FILE_TMPDIR
PROGRAMS=24
PIECES=(
	$'\n' $'\n\n' $'\t' ' ' '  ' $'\r' '(' ')' ' (' ') ' ';' '|' '@' ':' ': ' '#' '%0' '\x41' '[' ']' a 7
	+0x10 .ko .map ' (deleted)' '(inlined)' '(cookie)' '[unknown]' '[kernel.kallsyms]' vmlinux
	$'\n\tffffffff81000000 forged ([kernel.kallsyms])\n' ' ffffffff81000000 forged ([forged])'
	$'\nforged 9 [000] 1.000000001: 1 cpu-clock: \n' $'\nforged 9 [000] 1.000000001: PERF_RECORD_LOST lost 9\n'
	$'\nf 9 1.000001: ' $'\nf 9 1.000001: PERF_RECORD_COMM: forged:9\n' ' 1.000001: ' '9 [001]'
)

# generate MOST_BYTES: sets $NAME.
generate() {
	NAME=
	for ((piece = RANDOM % 4; piece >= 0; piece--)); do NAME+=${PIECES[RANDOM % ${#PIECES[@]}]}; done
	NAME=${NAME:0:$1}
}

# Writes the script "all", and what it is to show in "expected".
stage() {
	RANDOM=${SEED:-14}
	build plain old
	for ((i = 0; i < PROGRAMS; i++)); do
		generate 200 && directory=$PWD/$i/$NAME
		generate 200 && path=$directory/$NAME
		generate 15 && thread=$NAME
		generate 200 && function=$NAME
		mkdir -p "$directory"
		objcopy --redefine-sym "old_first=$function" plain renamed
		objcopy --redefine-sym "old_second=$function" renamed "$path"
		printf '%q 25 %q\n' "$path" "$thread" >>all
		jq -nc '$ARGS.positional | map(gsub("\n"; "\\x0a") | gsub("\t"; "\\x09") | gsub("\r"; "\\x0d"))' \
			--args -- "$thread" "$function" "$path" >>expected
	done
	sort -o expected expected
}

# assert_exact INPUT [OPTION...]: each program's hottest function is as staged, and nothing is forged.
assert_exact() {
	poor-perf report top --by function --json --strict "$@" >top.json
	assert_equal "$(jq -c --arg here "$STAGE/" '[.rows[] | select(.pathname // "" | startswith($here))] |
		group_by(.pathname)[] | max_by(.samples) | [.comm, .name, .pathname]' top.json | sort)" "$(<expected)"
	refute grep -qE '"(comm|name|pathname)": "\[?(forged|f)\]?"' top.json
}

# perf 7 prints no frame for a dwarf sample in a file that it lacks, as it does most of these.
dwarf_keeps_unknown_code() {
	cp plain gone
	perf record -q --no-bpf-event -B -N --call-graph=dwarf,512 -o gone.data -e cpu-clock -- ./gone 25
	rm gone
	[[ $(perf script -i gone.data) == *"($PWD/gone"* ]]
}

setup_file() {
	cd "$STAGE" || return
	if hash cc objcopy jq 2>/dev/null; then stage; fi
}

setup() {
	common_setup
	need_perf
	need_program cc
	need_program objcopy
	need_program jq
	cp "$STAGE"/{all,expected,plain} .
}

@test "through perf record, with and without stacks, and with the names in tracepoints' payloads" {
	for stacks in -g --call-graph=dwarf,512 --timestamp; do
		[[ $stacks != *dwarf* ]] || dwarf_keeps_unknown_code || continue
		perf record -q --no-bpf-event -B -N "$stacks" -o perf.data -e cpu-clock/period=500000/ \
			-e sched:sched_process_exec -e task:task_rename -e sched:sched_switch \
			-e sched:sched_process_exit -- bash all
		assert_exact perf.data --event cpu-clock
		poor-perf convert -g --strict perf.data >rows 2>/dev/null
		assert_exact rows --event cpu-clock
		assert_equal "$(grep -vc '^[#$]' rows)" "$(perf report --stats | awk '/SAMPLE events/ { print $3; exit }')"
		refute grep -q -e '^#.*: lost:' -e '[;|]forged@' rows
	done
}

@test "through run" {
	poor-perf run --output r --frequency 2000 --event sched:sched_process_exec -- bash all 2>log
	refute grep -q 'could not be read' log
	assert_exact r
	assert_equal "$(grep -c ': thread: ' r/profile.txt)" $((PROGRAMS + 1))
}

@test "through ask, which keeps each payload as it was" {
	poor-perf ask calls sched:sched_process_exec --output profile -- bash all >/dev/null 2>log
	refute grep -q 'could not be read' log
	grep -v '^[#$]' profile | sed -E 's/.*;filename=//; s/ pid=[0-9]+ old_pid=[0-9]+$//; s/\\x3b/;/g; s/\\x5c/\\/g' |
		grep -F "$STAGE" | sort >paths
	assert_equal "$(<paths)" "$(jq -r '.[2]' expected | sort)"
}
