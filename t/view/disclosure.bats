#!/usr/bin/env bats
# A page or a trace that was made with filters holds only what it shows.

load ../helpers/common
load ../helpers/visual

setup() {
	common_setup
	need_view html
	need_program perl
}

# contents VIEW OPTION...: all of the file, with the packed part of a page unpacked.
contents() {
	poor-perf report "$@" >made 2>/dev/null
	[[ $1 == html ]] || { cat made && return; }
	grep -a -e 'id="facts"' -e '<title>' made
	sed -n 's/.*id="columns">\([^<]*\)<.*/\1/p' made | base64 -d >packed
	perl -MCompress::Zlib -0777 -ne 'print uncompress($_) // $_' packed
}

# holds 'NAME...' OPTION...: which of all the names below are in the page, and in the trace.
holds() {
	local view
	for view in html trace; do
		assert_equal "$view: $(contents "$view" "${@:2}" | grep -aoE 'zz[a-z]+' | sort -u | xargs)" "$view: $1"
	done
}

# Two stalls. zzlate waits for zzlock, which zzhog keeps off its CPU; a second later zzrival holds up zzsecond.
two_stalls() {
	say 'woke up by watchdog' 'profiling cpu: 0' 'profiling cpu: 1' 'session: host=edge1 trace=1' \
		'stall: cpu=1 start_ns=1000010000000 end_ns=1000020000000 source=late tid=81' \
		'subject: pid=81 tid=81 comm=zzlate' 'runnable: pid=84 tid=84 comm=zzvictim cgroup=/zzvictim' \
		'breakdown: exact=1' 'share: kind=task ns=7000000 pid=83 tid=83 comm=zzhog' \
		'share: kind=task ns=3000000 pid=85 tid=85 comm=zzbystander function=zzbystander file=/zzbystander' \
		'link: kind=blocked pid=81 tid=81 comm=zzlate' 'link: kind=task pid=82 tid=82 comm=zzlock' \
		'verdict: cause=inversion pid=83 tid=83 comm=zzhog' 'timeline: lane=path'
	span 0 7000 task tid=83 name=zzhog
	span 7000 10000 task tid=85 name=zzbystander
	say 'stall: cpu=0 start_ns=1001010000000 end_ns=1001015000000 source=late tid=91' \
		'subject: pid=91 tid=91 comm=zzsecond' 'verdict: cause=realtime pid=92 tid=92 comm=zzrival' \
		'timeline: lane=path'
	span 1000000 1005000 task tid=92 name=zzrival
	say 'timeline: lane=cpu cpu=0'
	span 0 9000 task tid=86 name=zzneighbour
	span 1000000 1005000 task tid=92 name=zzrival
	say 'timeline: lane=cpu cpu=1'
	span 0 7000 task tid=83 name=zzhog
	span 7000 10000 task tid=85 name=zzbystander
	say 'timeline: lane=thread pid=84 tid=84 name=zzvictim'
	span 0 10000 waiting
	say 'timeline: lane=thread pid=91 tid=91 name=zzsecond'
	span 1000000 1005000 waiting
	say 'done'
}

@test "without filters, both have every task" {
	two_stalls >profile
	holds 'zzbystander zzhog zzlate zzlock zzneighbour zzrival zzsecond zzvictim' profile
}

@test "a filter on tasks leaves the names of those that pass and of those in their verdicts" {
	two_stalls >profile
	for filter in --comm=zzlate --pid=81 --tid=81; do
		holds 'zzhog zzlate zzlock' "$filter" profile
	done
	holds 'zzrival zzsecond' --comm zzrival profile
}

@test "a stall that does not pass is left out, with its part of the timeline" {
	two_stalls >profile
	holds 'zzrival zzsecond' --stall 2 profile
	holds 'zzbystander zzhog zzlate zzlock zzneighbour zzvictim' --longer-than 8ms profile
	holds 'zzbystander zzhog zzlate zzlock zzvictim' --cpu 1 profile
}

@test "a starved CPU keeps the lane of its heartbeat" {
	say 'woke up by watchdog' 'stall: cpu=1 start_ns=1000010000000 end_ns=1000020000000' \
		'verdict: cause=realtime pid=83 tid=83 comm=zzhog' 'timeline: lane=thread tid=5 name=heartbeat/1' >profile
	span 0 10000 waiting cpu=1 >>profile
	contents trace --pid 83 profile | grep -q 'heartbeat/1 (tid 5)'
	contents html --pid 83 profile | grep -aq heartbeat/1
}

@test "a filtered run has no other thread, exec, creator, command or warning" {
	{
		say 'run profiling' 'session: command=zzcommand' 'exec: pid=12 tid=12 time_ns=1100000000 name=zzpool'
		joined_run | sed '1d; $d; s/worker/zzworker/; s/pool/zzpool arguments=zzsecret/; s/root/zzroot/' |
			sed '/thread: pid=11/s/$/ created_by=zzroot;fork/; s/;11;app;wall/;11;zzworker;wall/; s/;12;app;wall/;12;zzshell;wall/'
		say 'warning: no symbols for zzpool' 'done'
	} >profile
	holds 'zzworker' --pid 11 profile
	holds 'zzworker' --comm zzworker profile

	# This thread passes only until its exec.
	holds 'zzshell' --comm zzshell profile
}

@test "a filtered page has the cycles of no other thread" {
	{ two_stalls && say 'cycles: pid=70 tid=70 comm=zzwatched cycles=5'; } >profile
	holds 'zzrival zzsecond' --stall 2 profile
	holds 'zzrival zzsecond' --pid 91 profile
	contents html --since 2026-01-01 profile | grep -aq zzwatched
}

@test "filters on a directory of runs get a warning" {
	mkdir -p results/one
	joined_run >results/one/profile.txt
	run -0 poor-perf report html --comm root -o runs.html results
	assert_output --partial 'the index lists every run in results: filters'
	run -0 poor-perf report html -o runs.html results
	assert_output ''
}
