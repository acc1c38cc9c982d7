#!/usr/bin/env bats
# Every view still shows what release 1.0.0 showed, for the profiles that it wrote.
#
# The files in profiles/ are its recordings of t/helpers/{hog,known,timed}.c, linked statically.
# What named the recording machine's own threads or files was removed: one suspect of cold.txt,
# three rows of ask.txt, and run/perf.data.

load ../helpers/common
load ../helpers/promises
load ../helpers/visual

STALLS=(cold.txt cold-stacks.txt history.txt history-stacks.txt)
INPUTS=("${STALLS[@]}" oneshot.txt ask.txt run original.txt)
export TZ=UTC

setup() {
	common_setup
	need_program jq
	set -o pipefail
	ln -s "$PROMISES"/profiles/* "$FIXTURES/profiles/original.txt" .
	mkdir empty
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

each_json() {
	each report "$@" --json | sed '/^==> /d'
}

@test "top prints the same lines" {
	{ each report top && each report top --weight; } | assert_same views/top.txt
}

@test "top's tables have the same cells" {
	for by in function process file line; do
		each report top --by $by || exit
	done | assert_kept views/top-tables.txt table_facts '  +'
}

@test "top --json has the same values" {
	for by in address function process file line; do
		each_json top --by $by --limit 3 || exit
	done | assert_kept views/top.json json_facts
}

@test "folded prints the same lines" {
	{ each report folded && each report folded --samples --show-tid --mark-kernel; } |
		assert_same views/folded.txt
}

@test "the filters choose the same samples" {
	for filter in --stall-only --session=2-3 --cpu=0 --pid=10314 --comm='work*' \
		'--since=2026-12-27 05:38:09' '--until=2026-12-27 05:38:04'; do
		echo "==> $filter <=="
		report top "$filter" "${STALLS[@]}" original.txt || exit
	done | assert_same views/filters.txt
}

# Each line under the name of its input, without the words that may change.
verdict_facts() {
	sed -E 's/^(  (try|note)) .*/\1/; s/^(  cause +[a-z]+):.*/\1/' | tr -s ' ' |
		awk '/^==> / { input = $0 } /^session / { session = $2 } NF { print input, session, $0 }'
}

@test "why gives the same verdicts" {
	each report why | assert_kept views/why.txt verdict_facts
	each_json why | assert_kept views/why.json json_facts
}

@test "why ranks the same offenders" {
	{ echo '==> offenders <==' && report why --summary "${STALLS[@]}"; } |
		assert_kept views/offenders.txt table_facts '  +'
	report why --json "${STALLS[@]}" | jq -c '{ offenders }' |
		assert_kept views/offenders.json json_facts
}

@test "sessions lists the same sessions" {
	each report sessions | assert_kept views/sessions.txt table_facts '  +'
	each_json sessions | assert_kept views/sessions.json json_facts
}

@test "diff finds the same changes" {
	for words in 'cold.txt cold-stacks.txt' '--stall history.txt' \
		'--by process --stall history.txt' '--by caller cold-stacks.txt history-stacks.txt'; do
		echo "==> $words <=="
		# shellcheck disable=SC2086 # several words
		report diff $words || exit
	done | assert_kept views/diff.txt table_facts '  +'
}

flame_frames() {
	report flame "$@" | frames_of
}

@test "flame graphs have the same frames, with the same figures" {
	each flame_frames | assert_same views/flame.txt
	report diff --flame cold-stacks.txt history-stacks.txt | frames_of |
		assert_same views/diff-flame.txt
}

# What the page is told of each session. recordings.bats reads its samples, in a browser.
page_data() {
	sed -nE 's|^<script type="application/json" id="facts">(.*)</script>$|\1|p' |
		jq -c '.sessions[] | { input, date, trigger, cpus, host, command, event, samples,
			stalls: [.incidents[] | { cpu, start_ns, trigger_ns, end_ns, culprit }],
			threads: [.panels.threads.threads[]? | del(.created_by)] }'
}

@test "the page carries the same sessions, stalls and threads" {
	each report html | page_data | assert_kept views/html.json json_facts
}

@test "the index of runs has the same figures" {
	mkdir results
	cp -r --no-preserve=mode run/ results
	report html results | sed 's/<[^>]*>/\n/g' >text
	for cell in '2026-12-27 05:38:11' example '/opt/demo/timed compute=60 nap=30 contend=40' \
		'133 ms' '63.6 ms' '106 us' '110 ms'; do
		assert grep -qxF "$cell" text
	done
}

@test "speedscope gets the same stacks, in the same order" {
	each report speedscope | sed '/^==> /d' | jq -r '.shared.frames as $frames | .profiles[] |
		"\(.name) (\(.unit))",
		([.samples, .weights] | transpose[] | "\(.[0] | map($frames[.].name) | join(";")) \(.[1])")' |
		assert_same views/speedscope.txt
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
	each pprof_samples | assert_kept views/pprof.txt
}

@test "a sound profile is shown without a notice, and one of lost samples stays off standard output" {
	sed '/: done$/i # 2026-12-27 05:38:08: lost: samples=3' history.txt >lossy.txt
	for view in top why sessions folded; do
		run -0 --separate-stderr poor-perf report $view history.txt
		assert_equal "${stderr?}" ''
	done
	run -0 --separate-stderr poor-perf report top lossy.txt
	assert_output "$(report top history.txt)"
	assert_regex "$stderr" 'lost 3 samples'
}
