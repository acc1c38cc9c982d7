#!/usr/bin/env bats
# A perf that is too old: the real one, which here knows no option that came after 4.19.

load ../helpers/common
load ../helpers/counting

@test "every command says that perf is too old, in one line, and runs nothing" {
	need_perf
	fake_perf <<-'EOF'
		words=("${@/#--control=/--kontrol=}")
		exec perf "${words[@]/#--no-bpf-event/--no-pbf-event}"
	EOF
	local command words
	for command in 'stat --perf ./perf -- touch ran' 'ask cpu --perf ./perf -- touch ran' \
		'run -o r --perf ./perf -- touch ran' 'check --perf ./perf' \
		'--perf ./perf --mode oneshot --cpu 0 -o profile' '--perf ./perf --cpu 0 -o profile'; do
		read -ra words <<<"$command"
		run -1 poor-perf "${words[@]}"
		assert_output --regexp 'is too old \(unknown option .(kontrol|no-pbf-event)'
		assert_regex "$(xargs -d '\n' <<<"$output" | tr -s ' ')" 'install perf 5\.10 or later'
		refute_output --partial Usage
	done
	assert [ ! -e ran ]
}
