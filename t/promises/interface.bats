#!/usr/bin/env bats
# The commands, options, exit statuses, columns, JSON keys and metrics of each release are all
# still there. What only a real recording shows is in recordings.bats.

load ../helpers/common
load ../helpers/help
load ../helpers/promises

export FAKE_PERF_SCRIPT=$FIXTURES/script/names.txt

setup() {
	common_setup
	need_program jq
	set -o pipefail
	ln -s "$PROMISES"/a99fa2c/profiles/* "$FIXTURES"/{script,stat} .
	ln -s "$PROMISES"/c9f9928/profiles c9f9928
	mkdir bin
	ln -s "$TOP/t/helpers/fake-perf" bin/perf
	PATH=$PWD/bin:$PATH
}

# Each name, and each option in every spelling: --cpu= takes a value, and --mode=oneshot a choice.
offered_by() {
	poor-perf "$@" --help | awk '
		/^  [a-z][a-z0-9-]* +[^ ]/ { print $1 }
		/^  -[a-zA-Z][, ]/ { print substr($1, 1, 2) ($1 ~ /,/ ? " for " name($2) : "") }
		match($0, /^(  -[a-zA-Z], |      )--[^ ]+( [A-Z]+)?/) {
			option = substr($0, 7, RLENGTH - 6)
			print name(option) (option ~ /\[=/ ? "[=]" : option ~ /[= ]/ ? "=" : "")
			if (option !~ /\|/) next
			count = split(option, choices, /[]=|]/)
			for (i = 2; i <= count; i++) if (choices[i]) print name(option) "=" choices[i]
		}
		function name(option) { sub(/[[= ].*/, "", option); return option }'
}

@test "every command, view, question, set and option is still offered" {
	all_commands | while read -ra command; do
		offered_by "${command[@]}" | sed "s/^/poor-perf ${command[*]} /" | tr -s ' '
	done | assert_kept lists/options.txt
}

@test "every exit status is the same" {
	touch not-executable
	printf '#!/bin/sh\nexit 7\n' >exit-7
	chmod +x exit-7
	cut -d' ' -f2- "$PROMISES"/*/lists/statuses.txt | while read -ra words; do
		code=0
		poor-perf "${words[@]}" </dev/null &>/dev/null || code=$?
		echo "$code ${words[*]}"
	done | assert_kept lists/statuses.txt
}

# heading SEPARATOR ARGUMENT...: the names in the first line that poor-perf prints, without a "$ ".
heading() {
	poor-perf "${@:2}" 2>/dev/null | awk -F"$1" -v command="${*:2}" '
		/^#/ || done++ { next }
		{ sub(/^\$? +/, ""); for (i = 1; i <= NF; i++) print command ":", $i }'
}

@test "every column is still there" {
	{
		heading ';' convert script/names.txt
		heading ';' convert -g script/names.txt
		for by in function process file line; do heading '  +' report top --by $by cold.txt; done
		heading '  +' report top --by function --weight run
		heading '  +' report sessions cold.txt
		heading '  +' report why --summary cold.txt history.txt
		heading '  +' report diff cold.txt history.txt
		heading '  +' report top --by function c9f9928/run
		heading '  +' report sessions c9f9928/thread.txt
		heading '  +' report why --summary c9f9928/{stall,thread}.txt
		heading '  +' report callers --function hog_spin history-stacks.txt
		each_set heading ' +' stat
		each_set heading , stat --csv
	} | assert_kept lists/columns.txt
}

# each_set COMMAND...: runs it with the name of each counter set, and saved counts for that set.
each_set() {
	local pair
	for pair in cpu:cpu sched:cpu cache:cache memory:memory-intel topdown:topdown-slots; do
		"$@" "${pair%:*}" --input "stat/${pair#*:}.csv" || return
	done
}

@test "stat derives the same figures" {
	csv() { echo "==> $* <==" && poor-perf stat --csv "$@"; }
	each_set csv | assert_kept views/stat.csv table_facts ,
	each_set poor-perf stat --json | assert_kept views/stat.json json_facts
}

@test "the main job writes the same columns and messages" {
	for options in '' -g; do
		poor-perf --mode oneshot --duration 10ms $options | profile_names |
			sed "s/^/oneshot${options:+ $options}: /" || exit
	done | assert_kept lists/oneshot.txt
}

@test "every JSON key is still written" {
	printf '1.000000000,5,,page-faults,system.slice,1000,100.00,,\n' >cgroup.csv
	{
		for by in address function process file line; do
			poor-perf report top --json --by $by cold.txt | json_keys "top --by $by"
		done
		poor-perf report why --json history-stacks.txt | json_keys why
		poor-perf report sessions --json history-stacks.txt | json_keys sessions
		poor-perf report speedscope history-stacks.txt | json_keys speedscope
		poor-perf report top --json --by function c9f9928/run | json_keys 'top of a run'
		for view in why sessions; do
			poor-perf report $view --json c9f9928/{stall,thread}.txt | json_keys "traced $view"
		done
		poor-perf report trace c9f9928/{stall.txt,run} | json_keys trace
		{ each_set poor-perf stat --json && poor-perf stat --json --input cgroup.csv; } |
			json_keys stat
	} | assert_kept lists/json-keys.txt
}

# Runs the watchdog for one session, on request. It leaves ./document and ./metrics.
one_session() {
	make_hook
	start poor-perf --threshold 1m --duration 10ms --count 1 --control control \
		--output profile --exec ./hook --metrics metrics 2>log
	eventually grep -q 'watching cpu' log
	echo >control
	wait "$PID"
}

@test "the document of --exec has every key that a session without a stall can have" {
	one_session
	json_keys exec <document | assert_kept lists/exec-keys.txt grep -vF '.incidents[]'
}

@test "every metric is still written, with the same type and labels" {
	one_session
	assert_kept lists/metrics.txt metric_facts <metrics
}
