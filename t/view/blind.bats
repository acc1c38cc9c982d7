#!/usr/bin/env bats
# Blind time in the reports, on profiles written here to the format's specification.

load ../helpers/common
load ../helpers/visual

BLIND='poor-perf was blind for 25.2 s, so stalls may be missing'

setup() {
	common_setup
	export TZ=UTC
	{
		say 'watchdog mode started on cpu 0'
		blind 0 200 start
		blind 60000 70000 perf
		blind 70000 80000 perf
		blind 80000 85000 perf
	} >profile
}

# totals OPTION...: the blind time and each span's length, in milliseconds.
totals() {
	poor-perf report why --json "$@" | jq -r '[.blind_ns, .blind[].length_ns] | map(. / 1e6) | join(" ")'
}

@test "a profile without a session says for how long, why and when it was blind" {
	run -0 poor-perf report why profile
	assert_output - <<-END
		no stall was recorded, but $BLIND

		 blind  reason  meaning
		200 ms  start   poor-perf or its perf had not yet started
		25.0 s  perf    perf had died or hung

		 blind  reason  from                 host
		200 ms  start   2026-03-02 08:00:00  web1
		25.0 s  perf    2026-03-02 08:01:00  web1
	END
	run -0 poor-perf report sessions profile
	assert_line "$BLIND"
	assert_line '25.0 s  perf    2026-03-02 08:01:00  web1'
}

@test "'no stall was recorded' never stands alone, whatever the options" {
	local options
	{ say 'oneshot profiling' 'done' && cat profile; } >calm
	for options in '' --summary '--sort length' '--sort time' '--limit 1'; do
		# shellcheck disable=SC2086
		run -0 poor-perf report why $options calm
		assert_line --partial 'no stall was recorded, but '
		refute_line --regexp 'no stall was recorded$'
		assert_line --partial "$BLIND"
	done
}

@test "without a span, the text has no word of blindness and the JSON has zero" {
	local view
	head -n 1 profile >sighted
	run -0 poor-perf report why sighted
	assert_output 'no stall was recorded'
	for view in why sessions; do
		assert_equal "$(poor-perf report $view --json sighted | jq -c '[.blind_ns, .blind_count, .blind]')" '[0,0,[]]'
	done
}

@test "the JSON of why and of sessions has the total, the reasons and the joined spans" {
	local view
	for view in why sessions; do
		run -0 poor-perf report $view --json profile
		assert_equal "$(jq -c '[.blind_ns, .blind_count, (.blind_reasons[] | .reason, .ns)]' <<<"$output")" \
			'[25200000000,2,"start",200000000,"perf",25000000000]'
		assert_equal "$(jq -c '.blind[1]' <<<"$output")" \
			'{"host":"web1","time":"2026-03-02 08:01:00","epoch_ms":1772438460000,"start_ns":160000000000,"end_ns":185000000000,"length_ns":25000000000,"reason":"perf"}'
	done
}

@test "pieces are joined only if they adjoin, with the same host and reason" {
	{
		blind 0 10 perf a
		blind 10 30 perf b
		blind 10 40 perf a
		blind 40 45 lost a
		blind 46 48 lost a
	} >pieces
	assert_equal "$(totals pieces)" '67 40 20 5 2'
}

@test "a span changes nothing else in any view, even inside a session" {
	local view input
	{ stall_session && stall_session; } >sessions
	awk -v span="$(blind 0 200 lost)" 'NR % 500 == 1 || /^[#$]/ { print span } 1' sessions >mixed
	for view in top folded 'why --json' 'sessions --json'; do
		for input in sessions mixed; do
			# shellcheck disable=SC2086
			poor-perf report $view <$input >out
			sed '/"blind_ns"/,$d' out >$input.out
		done
		diff sessions.out mixed.out
	done
	run -0 poor-perf report why --summary mixed
	assert_line --index 1 --regexp '^ +2 .* hog '
	assert_line --index 2 --regexp '^poor-perf was blind for '
}

@test "--since and --until cut the spans, and no other filter hides them" {
	assert_equal "$(totals --since '2026-03-02 08:01:05' profile)" '20000 20000'
	assert_equal "$(totals --until '2026-03-02 08:01:05' profile)" '6200 200 6000'
	assert_equal "$(totals --since @1772438400.15 --until '2026-03-02 08:01:00.5' profile)" '550 50 500'
	assert_equal "$(totals --cpu 7 --pid 1 --comm x --session 9 --state blocked --stall-only profile)" '25200 200 25000'
	run -0 poor-perf report why --since '2026-03-02 08:01:25' profile
	assert_output 'no stall was recorded'
}

@test "dates are in the time of the machine that was blind" {
	sed 's/^# 2026-03-02 08:/# 2026-03-02 17:/' profile >tokyo
	run -0 env TZ=EST5 poor-perf report why --since '2026-03-02 17:01:05' tokyo
	assert_line '20.0 s  perf    2026-03-02 17:01:05  web1'
	assert_equal "$(totals --since @1772438465 tokyo)" '20000 20000'
}

@test "a span without usable times is a line that cannot be read" {
	say 'blind: start_ns=9 end_ns=5 reason=perf' 'blind: end_ns=5' 'blind: start_ns=5' 'blind:' \
		'blind: start_ns=-9 end_ns=5' 'blind: start_ns=1 end_ns=99999999999999999999' \
		'blind: start_ns=1 end_ns=9 wall_ns=9223372036854775807' >>profile
	run -0 poor-perf report why profile
	assert_line --partial '7 lines could not be read; the first: line 6 is a blind span without usable times'
	assert_line --partial "$BLIND"
	run -1 poor-perf report why --strict profile
}

@test "a later release's reason, a hostile host and a missing wall_ns still count" {
	say "blind: start_ns=0 end_ns=3000000000 reason=eclipse host=$HOSTILE newer=key" >odd
	poor-perf report why odd >out
	refute_raw_bytes out
	run -0 cat out
	assert_line --partial '3.00 s  unknown  2026-03-02 08:15:40  </script>'
}

@test "a total that overflows stays at the largest number" {
	say 'blind: start_ns=0 end_ns=7000000000000000000 wall_ns=0 host='{a,b,c} >huge
	run -0 poor-perf report why --json huge
	assert_line '  "blind_ns": 9223372036854775807,'
}

@test "of very many spans the longest are listed, and all are counted" {
	awk 'BEGIN {
		for (i = 1; i <= 20000; i++)
			printf "# 2026-03-02 08:00:00: blind: start_ns=%d000 end_ns=%d%03d reason=lost wall_ns=17724384000%05d000\n",
				i, i, i % 2000 ? 1 : 500, i
	}' >many
	run -0 poor-perf report why many
	assert_equal "$(grep -c '^500 ns  lost' <<<"$output")" 10
	assert_line 'these are the longest 10 of 20000 spans'
	assert_equal "$(poor-perf report why --json many |
		jq -c '[.blind_ns, .blind_count, (.blind | length, (map(.length_ns) | add), . == sort_by(.start_ns))]')" \
		'[24990,20000,1000,5990,true]'
}

@test "a view that finds nothing to show mentions the blind time" {
	local view
	for view in top folded trace; do
		need_view $view
		run -1 poor-perf report $view profile
		assert_output --partial '; poor-perf was blind for 25.2 s, see report why'
	done
}
