#!/usr/bin/env bats
# --help, the manual pages and the completions say the same, for every command and view.

load ../helpers/common
load ../helpers/help

options_in_help() {
	poor-perf "$@" --help | sed -nE 's/^ {2,6}(-., )?(--[a-z0-9-]+).*/\2/p' | sort -u
}

# pages_of [COMMAND [VIEW]]: their text, without fonts or escaped dashes.
pages_of() {
	local pages=("$TOP/man/poor-perf.1")
	[[ ! -f $TOP/man/poor-perf-${1:-}.1 ]] || pages=("$TOP/man/poor-perf-$1.1")
	[[ ${1:-} != report ]] || pages+=("$TOP"/man/poor-perf-{visual,callers,html}.1)
	sed -E 's/\\-/-/g; s/\\f[BIRP]|\\[%&]//g' "${pages[@]}"
}

# bash_completes LINE...: for each line, what bash offers for its last word, sorted on one line.
bash_completes() {
	# shellcheck disable=SC2016 # for the inner shell
	bash -c '. /usr/share/bash-completion/bash_completion && . "$0" || exit
		for line; do
			COMP_LINE="poor-perf $line" COMPREPLY=()
			read -ra COMP_WORDS <<<"$COMP_LINE"
			[[ $line != *" " ]] || COMP_WORDS+=("")
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}
			(_poor_perf poor-perf 2>/dev/null; printf "%s\n" "${COMPREPLY[@]}") | sort -u | paste -sd" "
		done' "$TOP/share/completion/poor-perf" "$@"
}

need_bash_completion() {
	[[ -f /usr/share/bash-completion/bash_completion ]] || missing "bash-completion is absent"
}

zsh_completes() {
	timeout 60 zsh -f "$TOP/t/helpers/complete.zsh" "$TOP/share/completion" "$@"
}

@test "every option, command, view, question and set in --help is in its manual page" {
	local command word page absent=()
	run -0 all_commands
	assert_line "report top"
	while read -ra command; do
		page=$(pages_of "${command[@]}")
		for word in $(options_in_help "${command[@]}") $(names_in_help "${command[@]}"); do
			[[ $word == --help || $word == --version ]] && ((${#command[@]})) && continue
			[[ $page =~ [^-a-z]${word}[^-a-z] ]] || absent+=("${command[*]} $word")
		done
	done < <(all_commands)
	assert_equal "$(printf '%s\n' "${absent[@]}")" ""
}

@test "every option that a manual page describes is in some --help" {
	local command
	while read -ra command; do
		options_in_help "${command[@]}"
	done < <(all_commands) | sort -u >offered
	grep -hA1 '^\.T[PQ]' "$TOP"/man/*.1 | sed 's/\\-/-/g' |
		grep -oE -- '--[a-z][a-z0-9-]*' | sort -u >described
	assert [ -s described ]
	run -0 comm -13 offered described
	assert_output ""
}

@test "every manual page that another refers to exists" {
	local page
	run -0 sed -nE 's/\\-/-/g; s/^\.BR (poor-perf[-.a-z]*) "?\(([0-9])\).*/\1.\2/p' \
		"$TOP"/man/*.[1-8]
	assert_line poor-perf.5
	for page in "${lines[@]}"; do
		assert [ -f "$TOP/man/$page" ]
	done
}

@test "bash completes the options of every command and view" {
	need_bash_completion
	local commands offers command i
	mapfile -t commands < <(all_commands)
	mapfile -t offers < <(bash_completes "${commands[@]/%/ --}")
	for i in "${!commands[@]}"; do
		read -ra command <<<"${commands[i]}"
		assert_equal "${offers[i]// /$'\n'}" "$(options_in_help "${command[@]}")"
	done
}

@test "bash completes commands, views, questions, sets, choices and files" {
	need_bash_completion
	touch profile.txt
	mkdir programs
	run -0 bash_completes d "report fl" "ask ret" "stat top" "--mode " "convert --call-graph d" \
		"report top "{prof,"-o prof","--limit pro","--sysroot pro"}
	assert_output "$(printf '%s\n' drill flame retransmits topdown "oneshot watchdog" dwarf \
		profile.txt profile.txt "" programs)"
}

@test "zsh completes the options of every command and view" {
	need_program zsh
	local commands offers command i
	mapfile -t commands < <(all_commands | sed 's/$/ --/')
	mapfile -t offers < <(zsh_completes "${commands[@]/#/poor-perf }")
	for i in "${!commands[@]}"; do
		read -ra command <<<"${commands[i]% --}"
		assert_equal "$(grep -oE -- '--[a-z0-9-]+' <<<"${offers[i]}" | sort -u)" \
			"$(options_in_help "${command[@]}")"
	done
}

@test "zsh completes commands, views, questions, sets, choices and files" {
	need_program zsh
	touch profile.txt
	run -0 zsh_completes "poor-perf "{d,"report fl","ask ret","stat top","--mode o"} \
		"poor-perf "{"convert --call-graph=d","report top prof"}
	assert_output "$(printf 'poor-perf %s\n' drill "report flame" "ask retransmits" \
		"stat topdown" "--mode oneshot" "convert --call-graph=dwarf" "report top profile.txt")"
}
