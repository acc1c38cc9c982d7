#!/usr/bin/env bats
# report html, used in Chromium. The scenarios are in t/browser/page.js; each also fails on any
# console error or request.

load ../helpers/common
load ../helpers/visual

setup_file() { start_browser; }
teardown_file() { stop_browser; }

setup() {
	common_setup
	need_view html
	need_browser
	{ stall_session && damaged_session; } >profile
	poor-perf report html profile >page.html 2>/dev/null
}

# The page's table of functions, and that of report top, both as "COUNT NAME".
page_top() {
	browse page functions "$@" | cut -d' ' -f1,3- | sed 's/ \[.*\]$/ -/' | sort
}

report_top() {
	poor-perf report top --by function --json "$@" |
		jq -r '.rows | group_by([.name, .pathname])[] | "\(map(.samples) | add) \(.[0].name // "-")"' | sort
}

@test "the page opens on the stalls and the list of sessions" {
	run -0 browse page text page.html
	assert_line --index 0 '2 sessions, 1 stall'
	assert_line --regexp $'^400 ms\t.*\tcpu 1\trealtime\thog .*\tspin$'
	assert_line --regexp $'^Session 1\t.*\tweb1\twatchdog\t0-1\t2,000\t1'
	assert_line --regexp $'^Session 2\t.*\t100\tnone; busiest: app .*cut short *7 samples lost'
}

@test "a session opens with the functions of report top --stall-only" {
	need_program jq
	poor-perf report html --session 1 profile >one.html
	run -0 page_top one.html
	assert_output "$(report_top --session 1 --stall-only profile)"
	assert_output '400 spin'
}

@test "a real recording's page has the numbers of report top" {
	need_perf
	need_program jq
	perf record -q --no-bpf-event -N -g -e cpu-clock -F 2000 -o perf.data -- "$HELPERS/scene" 300
	poor-perf report html perf.data >real.html
	run -0 page_top real.html
	assert_output "$(report_top perf.data)"
	assert_line --regexp '^[0-9]+ mix_voice$'
}

@test "the timeline is coloured by process, with the stall and the trigger in their places" {
	browse page marks page.html
}

@test "a drag, also from the stall's bar, redraws the flame graph and the functions" {
	browse page drag page.html
}

@test "a click zooms the page's flame graph, and chooses the function" {
	browse page zoom page.html
}

@test "the page's flame graph can be merged, reversed or in time order" {
	run -0 browse page orders page.html
	assert_output - <<-EOF
		Merged: parse 300, render 300, spin 400
		Reversed: spin 400, lex 300, walk 300
		Time order: render 100, parse 300, render 200
	EOF
}

@test "a search narrows the table, and tells the share that matches" {
	browse page search page.html
}

@test "the table of functions sorts by any column, both ways" {
	run -0 browse page sort page.html
	assert_line --index 0 --partial 'default_idle do_idle main'
	assert_line --index 1 'default_idle do_idle lex main main parse render spin walk'
	assert_line --index 2 'walk spin render parse main main lex do_idle default_idle'
}

@test "callers and callees count a recursive call once" {
	run -0 browse page calls page.html walk
	assert_output - <<-EOF
		Callers 100.00% 300 render
		Callers 100.00% 300 walk
		Callees 100.00% 300 walk
	EOF
}

@test "every caller can be listed, with its whole name" {
	seq -f "app;caller_%g_$(printf 'of_a_long_name_%.0s' {1..12});hot 1" 300 | poor-perf report html >wide.html
	run -0 browse page callers wide.html
	assert_output 300
}

@test "filters of different kinds combine, and Shift adds one of the same kind" {
	run -0 browse page filters page.html
	assert_output - <<-EOF
		two kinds: 600 samples (cpu 1,only app)
		two of a kind: 1,000 samples (cpu 1,only app,only hog)
		another cpu: 0 samples (cpu 0,only app,only hog)
		fewer: 400 samples (only hog)
	EOF
}

@test "a page that was made with filters says which" {
	poor-perf report html --session 1-2,7 --cpu 1 --comm 'a*' --state running,blocked \
		--since '2026-03-01 10:00' profile >some.html
	for link in '' 'Session 2'; do
		run -0 browse page text some.html ${link:+"$link"}
		assert_line --index 0 --partial "made with --session 1-2,7 --cpu 1 --comm a* --state running,blocked --since '2026-03-01 10:00:00'."
	done
	run -0 browse page text page.html
	refute_output --partial 'made with'
}

@test "a page that was cut off says so, wherever the cut is" {
	size=$(stat -c %s page.html)
	data=$(grep -abo 'id="columns"' page.html | head -n 1 | cut -d: -f1)
	for bytes in 3000 $((data - 20)) $((data + 50)) $((size - 100)); do
		head -c "$bytes" page.html >cut.html
		run -0 browse page body cut.html
		assert_output --partial 'This page was cut off'
	done
	run -0 browse page body page.html
	refute_output --partial 'cut off'
}

@test "the page says what was lost and what is unresolved" {
	run -0 browse page text page.html 'Session 2'
	assert_output --partial 'cut short: its last samples may be missing'
	assert_output --partial 'perf lost 7 more'
	assert_output --partial 'No function name for 25 samples, 25.00% of the selection, in /opt/libdsp.so'
	assert_output --partial 'Record with -g'
}

@test "the page can be used with the keyboard alone" {
	browse page keyboard page.html
}

@test "the page follows light and dark, and fits a laptop" {
	only_in_chromium "Playwright cannot change the theme of Firefox"
	browse page themes page.html
}

@test "a row that gets the focus is under neither its heading nor the toolbar" {
	seq -f 'app;main;f%g 1' 40 | poor-perf report html >rows.html
	browse page focusedRow rows.html
}

@test "a narrow window has room for the toolbar and the names, and does not scroll sideways" {
	inversion_session | poor-perf report html >stall.html
	joined_run | poor-perf report html >run.html
	for page in page stall run; do browse page narrow $page.html 380; done
}

@test "a selected range counts only its part of a wait, and each event has a graph of its own" {
	waiting_session | poor-perf report html >waits.html
	run -0 browse page waits waits.html
	assert_line --index 0 --partial '800 ms, 100.00% · 200 ms running, 600 ms blocked'
	assert_line --index 1 --regexp '(399|40[01]) ms blocked'
	assert_line --index 2 --partial 'No sample was taken in this selection'
	assert_line --index 3 --partial '1 sample,'
}

@test "folded stacks make a page without a timeline" {
	echo 'app;main;lex 1200' | poor-perf report html >folded.html
	run -0 browse page text folded.html
	assert_line '1,200 samples'
	refute_line CPUs
}

@test "a session that failed has a page, and a filter that leaves no session is an error" {
	say 'woke up by watchdog' 'profiling cpu: 1' 'failed: perf was refused' 'done' >failed
	poor-perf report html failed >failed.html
	run -0 browse page text failed.html
	assert_output --partial 'perf was refused'
	assert_output --partial 'no samples to show'
	run -1 poor-perf report html --session 9 profile
	refute_output --partial '<html'
	run -1 poor-perf report html /dev/null
}

@test "an unprofiled stall has a verdict but no session, and a profile without stalls has neither" {
	{ cat profile && say 'stall not profiled' 'stall: cpu=3 start_ns=5 end_ns=2000000005'; } |
		poor-perf report html >more.html
	run -0 browse page text more.html
	assert_line --index 0 '2 sessions, 2 stalls'
	assert_line --regexp $'^2.00 s\t.*\tnot profiled\t-\tcpu 3\t'
	run -0 browse page text more.html 'not profiled'
	assert_line --index 0 'Not profiled'
	assert_line --regexp '^cpu 3 starved for 2.00 s'
	say 'watchdog mode started on cpu 1' | poor-perf report html >quiet.html
	run -0 browse page text quiet.html
	assert_output 'no sessions, no stalls'
}

@test "hostile names stay text in the page" {
	hostile_session | poor-perf report html >hostile.html
	refute_raw_bytes hostile.html
	run -0 browse page text hostile.html
	assert_line --index 0 "$HOSTILE"
	assert_line --regexp '^cpu 1 starved'
	assert [ "$(grep -cF "$HOSTILE" <<<"$output")" -ge 6 ]
}

@test "a page large enough to round its times still counts every sample" {
	{ echo "$STACK_HEADING" && rows 0 260000 1 20 app /opt/app main lex; } |
		poor-perf report html >large.html
	run -0 browse page functions large.html
	assert_output '260001 100.00% lex'
}
