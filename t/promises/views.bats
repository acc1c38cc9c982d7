#!/usr/bin/env bats
# Every view still shows what each release showed, for the profiles that the release wrote.
#
# The files in */profiles are recordings of t/helpers/{hog,known,servo,timed}.c, linked statically.
# What named the recording machine's own threads or files was removed:
#   a99fa2c: one suspect of cold.txt, three rows of ask.txt, and run/perf.data.
#   c9f9928: their rows, spans and messages, their names in shares and subjects, cgroups, and
#     run/perf.data. For size, so were run/index.html, all but 12 spans of a CPU's or a thread's
#     lane, all but the first stall of task.txt and expect.txt, and all but two of omitted.txt.

load ../helpers/common
load ../helpers/promises
load ../helpers/visual

export TZ=UTC

setup() {
	common_setup
	need_program jq
	set -o pipefail
}

# use_release RELEASE: goes to a directory with its profiles, and says what to show of them.
use_release() {
	export RELEASE=$1
	mkdir -p "$BATS_TEST_TMPDIR/$1/empty"
	cd "$BATS_TEST_TMPDIR/$1" || return
	ln -s "$PROMISES/$1"/profiles/* "$FIXTURES/profiles/original.txt" .
	case $1 in
	a99fa2c)
		STALLS=(cold.txt cold-stacks.txt history.txt history-stacks.txt)
		INPUTS=("${STALLS[@]}" oneshot.txt ask.txt run original.txt)
		CHOSEN=("${INPUTS[@]}")
		FILTERS=(--stall-only --session=2-3 --cpu=0 --pid=10314 --comm='work*'
			'--since=2026-12-27 05:38:09' '--until=2026-12-27 05:38:04')
		DIFFS=('cold.txt cold-stacks.txt' '--stall history.txt' '--by process --stall history.txt'
			'--by caller cold-stacks.txt history-stacks.txt')
		FLAME_DIFF=(cold-stacks.txt history-stacks.txt)
		;;
	c9f9928)
		STALLS=({stall,task,expect,thread,late,priority,longest,omitted}.txt)
		INPUTS=("${STALLS[@]}" ask.txt run)
		CHOSEN=(stall.txt run)
		FILTERS=(--stall-only --session=2-3 --comm='intr*')
		DIFFS=('task.txt stall.txt' '--sort time task.txt stall.txt')
		FLAME_DIFF=(task.txt stall.txt)
		;;
	esac
}

# No file of this machine may lend its symbols to a profile.
report() {
	poor-perf report "$@" --strict --sysroot empty 2>>notices || fail "$(<notices)"
}

# each COMMAND...: runs it on each input, under a line that names both.
each() {
	local input
	for input in "${INPUTS[@]}"; do
		echo "==> $* $input <=="
		"$@" "$input" || return
	done
}

# each_chosen COMMAND...: the same on fewer inputs, for views to which the others would add nothing.
each_chosen() {
	local INPUTS=("${CHOSEN[@]}")
	each "$@"
}

each_json() {
	each report "$@" --json | sed '/^==> /d'
}

@test "top prints the same lines" {
	for release in $(releases); do
		use_release "$release"
		{ each_chosen report top && each_chosen report top --weight; } | assert_same views/top.txt
	done
}

@test "top's tables have the same cells" {
	for release in $(releases); do
		use_release "$release"
		for by in function process file line; do
			each_chosen report top --by $by || exit
		done | assert_kept views/top-tables.txt table_facts '  +'
	done
}

@test "top --json has the same values" {
	for release in $(releases); do
		use_release "$release"
		for by in address function process file line; do
			each_chosen report top --by $by --limit 3 --json || exit
		done | sed '/^==> /d' | assert_kept views/top.json json_facts
	done
}

@test "folded prints the same lines" {
	for release in $(releases); do
		use_release "$release"
		{
			each_chosen report folded &&
				each_chosen report folded --samples --show-tid --mark-kernel
		} | assert_same views/folded.txt
	done
}

@test "the filters choose the same samples" {
	for release in $(releases); do
		use_release "$release"
		for filter in "${FILTERS[@]}"; do
			echo "==> $filter <=="
			report top "$filter" "${STALLS[@]}" original.txt || exit
		done | assert_same views/filters.txt
	done
}

# share/NEWS: a thread is called by its own name first. This gives a release's words that order.
thread_first() {
	sed -E 's/([^ ]+) \(pid ([0-9]+), thread ([0-9]+) ([^,)]+)/\4 (thread \3 of \1, pid \2/g
		s/- \(pid ([0-9]+), thread ([0-9]+) \)/- (thread \2 of -, pid \1)/
		s/  [^ ]+ \(([^ ]+)\)  /  \1  /'
}

offender_facts() { thread_first | table_facts '  +'; }

# Each line under the name of its input, without the words that may change.
verdict_facts() {
	sed -E 's/^(  (try|note|names|why)) .*/\1/; s/^(  cause +[a-z]+):.*/\1/' | thread_first | tr -s ' ' |
		awk '/^==> / { input = $0 } /^session / { session = $2 } NF { print input, session, $0 }'
}

@test "why gives the same verdicts" {
	for release in $(releases); do
		use_release "$release"
		each report why | assert_kept views/why.txt verdict_facts
		each_json why | assert_kept views/why.json json_facts
	done
}

@test "why ranks the same offenders" {
	for release in $(releases); do
		use_release "$release"
		{ echo '==> offenders <==' && report why --summary "${STALLS[@]}"; } |
			assert_kept views/offenders.txt offender_facts
		report why --json "${STALLS[@]}" | jq -c '{ offenders }' |
			assert_kept views/offenders.json json_facts
	done
}

@test "sessions lists the same sessions" {
	for release in $(releases); do
		use_release "$release"
		each report sessions | assert_kept views/sessions.txt table_facts '  +'
		each_chosen report sessions --json | sed '/^==> /d' |
			assert_kept views/sessions.json json_facts
	done
}

@test "sessions counts the same omitted stalls" {
	use_release c9f9928
	report sessions --json omitted.txt | assert_kept views/omitted.json json_facts
}

@test "diff finds the same changes" {
	for release in $(releases); do
		use_release "$release"
		for words in "${DIFFS[@]}"; do
			echo "==> $words <=="
			# shellcheck disable=SC2086 # several words
			report diff $words || exit
		done | assert_kept views/diff.txt table_facts '  +'
	done
}

flame_frames() {
	report flame "$@" | frames_of
}

@test "flame graphs have the same frames, with the same figures" {
	for release in $(releases); do
		use_release "$release"
		each_chosen flame_frames | assert_same views/flame.txt
		report diff --flame "${FLAME_DIFF[@]}" | frames_of | assert_same views/diff-flame.txt
	done
}

# What the page is told of each session. recordings.bats reads its samples, in a browser.
page_data() {
	sed -nE 's|^<script type="application/json" id="facts">(.*)</script>$|\1|p' |
		jq -c '.sessions[] | { input, date, trigger, cpus, host, command, event, samples,
			stalls: [.incidents[] | { cpu, start_ns, trigger_ns, end_ns, culprit }],
			threads: [.panels.threads.threads[]? | del(.created_by)] }'
}

@test "the page carries the same sessions, stalls and threads" {
	for release in $(releases); do
		use_release "$release"
		each_chosen report html | page_data | assert_kept views/html.json json_facts
	done
}

@test "the index of runs has the same figures" {
	use_release a99fa2c
	mkdir results
	cp -r --no-preserve=mode run/ results
	report html results | sed 's/<[^>]*>/\n/g' >text
	for cell in '2026-12-27 05:38:11' example '/opt/demo/timed compute=60 nap=30 contend=40' \
		'133 ms' '63.6 ms' '106 us' '110 ms'; do
		assert grep -qxF "$cell" text
	done
}

@test "speedscope gets the same stacks, in the same order" {
	for release in $(releases); do
		use_release "$release"
		each_chosen report speedscope | sed '/^==> /d' | jq -r '
			.shared.frames as $frames | .profiles[] |
			"\(.name) (\(.unit))",
			([.samples, .weights] | transpose[] |
				"\(.[0] | map($frames[.].name) | join(";")) \(.[1])")' |
			assert_same views/speedscope.txt
	done
}

# Each sample's value and stack, leaf first: alone, and with each of its labels.
pprof_samples() {
	report pprof "$1" >profile.pb.gz || return
	HOME=$PWD go tool pprof -symbolize=none -traces profile.pb.gz | awk -v input="$1" '
		/^-+\+/ {
			if (stack) print input stack
			for (name in labels) print input stack, name, labels[name]
			delete labels
			stack = ""
			started = 1
			next
		}
		!started { next }
		$1 ~ /^[a-z_]+:$/ { labels[$1] = $2; next }
		{ $1 = $1; stack = stack " " $0 }' | sort
}

@test "go tool pprof reads the same samples" {
	need_program go
	for release in $(releases); do
		use_release "$release"
		each_chosen pprof_samples | assert_kept views/pprof.txt
	done
}

@test "callers and annotate have the same cells" {
	use_release c9f9928
	for words in 'callers --function main run' 'callers --weight --depth 2 --function compute run' \
		'annotate --function compute run' 'annotate --function hog_spin task.txt'; do
		echo "==> $words <=="
		# shellcheck disable=SC2086 # several words
		report $words || exit
	done | assert_kept views/functions.txt table_facts '  +'
}

# Each value of each event. An event is known by its phase, lane and time, so more may be added.
trace_facts() {
	jq -r '.traceEvents[] | "\(.ph) \(.pid) \(.tid) \(.ts)" as $event |
		del(.ph, .pid, .tid, .ts) | tostream | select(length == 2) | "\($event) \(tojson)"' | thread_first
}

@test "trace has the same events" {
	use_release c9f9928
	for input in thread.txt run; do
		report trace $input || exit
	done | assert_kept views/trace.json trace_facts
}

@test "a sound profile is shown without a notice, and one of lost samples stays off standard output" {
	use_release a99fa2c
	sed '/: done$/i # 2026-12-27 05:38:08: lost: samples=3' history.txt >lossy.txt
	for view in top why sessions folded; do
		run -0 --separate-stderr poor-perf report $view history.txt
		assert_equal "${stderr?}" ''
	done
	run -0 --separate-stderr poor-perf report top lossy.txt
	assert_output "$(report top history.txt)"
	assert_regex "$stderr" 'lost 3 samples'
}
