#!/usr/bin/env bash
# poor-perf run: how true its times are, what it costs the command, and how long the results take.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=t/helpers/run.bash
. "$TOP/t/helpers/run.bash"

# profile DIR ARGUMENT...
profile() {
	# Set aside, not removed: ext4 is slow to make files where thousands have just been deleted.
	[[ ! -e $1 ]] || mv "$1" "$(mktemp -d -p .)"
	poor-perf run -o "$@" >/dev/null 2>"$1.log" || { cat "$1.log" >&2 && false; }
}

accuracy() {
	local state function step
	heading "run: known times, against the program's own clock"
	profile timed -- "$HELPERS/timed" compute nap contend block_on_pipe spawn
	while read -r state function step; do
		figure "$step, % off" \
			"$(percent_off "$(time_in timed "$state" "$function")" "$(own timed "$step")")" "<= 5"
	done <<-'EOF'
		running|preempted compute compute
		blocked nap nap
		blocked wait_for_mutex wait_for_mutex
		blocked pipe_read|anon_pipe_read block_on_pipe
	EOF
	figure "worst thread's rows against its lifetime, % off" "$(worst_gap timed)" "<= 2"
	figure "main thread's lifetime, % off" "$(percent_off \
		"$(threads timed '!("parent_tid" in thread) { printf "%.0f", thread["end_ns"] - thread["start_ns"] }')" \
		"$(own timed main)")" "<= 2"
}

# slowdown RUNS STEP=AMOUNT: sets RATIO, and the median ALONE_NS and PROFILED_NS, on one CPU.
slowdown() {
	local run alone command=(taskset -c "$(($(nproc) - 1))" "$HELPERS/timed" "$2")
	for ((run = 0; run < $1; run++)); do
		alone=$("${command[@]}" | awk '$1 == "main" { print $2 }')
		profile slow -- "${command[@]}"
		echo "$alone $(own slow main) $(calc "$(own slow main) / $alone")"
	done >pairs
	ALONE_NS=$(cut -d' ' -f1 pairs | median)
	PROFILED_NS=$(cut -d' ' -f2 pairs | median)
	RATIO=$(cut -d' ' -f3 pairs | median)
}

cost() {
	local rounds=10000
	heading "run: cost to the command, against the command alone"
	slowdown 9 work=400
	figure "CPU-bound, ratio" "$RATIO" "<= 1.03" "$(calc "$ALONE_NS / 1e9") s alone"
	slowdown 3 ping_pong=$rounds
	figure "nothing but switches, ratio" "$RATIO" "" \
		"$(calc "($PROFILED_NS - $ALONE_NS) / 2000 / $rounds") us more a switch"
}

# From the command's last act to our exit, against the very perf script that we run.
postprocess() {
	local run script ours peer
	for run in {1..9}; do
		# shellcheck disable=SC2016 # for the inner shell
		profile postprocess -- bash -c '"$@"; echo "ended $EPOCHREALTIME"' - "${@:2}"
		ours=$(calc "$EPOCHREALTIME - $(own postprocess ended)")
		script=$(poor-perf run --dry-run -o postprocess -- true | tail -1)
		peer=$(seconds eval "$script 2>/dev/null")
		echo "$ours $peer $(calc "$ours / $peer")"
	done >pairs
	read -r _ ours peer < <(awk '{ print $3, $1, $2 }' pairs | sort -g | sed -n 5p)
	figure "$1, ratio" "$(calc "$ours / $peer")" "<= 1.3" "$ours s against $peer s"
}

post_processing() {
	heading "run: post-processing, against perf script alone"
	postprocess "100,000 switches" "$HELPERS/timed" ping_pong=50000
	postprocess "2,000 short-lived processes" "$HELPERS/timed" spawn=2000
	figure "of those, missing from the tree" $((2000 - $(fact postprocess true pid | wc -l))) "== 0"

	# Automake builds in no second place once the source tree itself is configured.
	[[ ! -e $TOP/config.status ]] || return 0
	mkdir build
	(cd build && "$TOP/configure" -q --enable-minimal CC=gcc CFLAGS=-O0 >/dev/null)
	postprocess "make -j2 of poor-perf" env MAKEFLAGS= sh -c 'make -sC build clean; make -sC build -j2'
}

(($#)) || set -- accuracy cost post_processing
for part; do "$part"; done
