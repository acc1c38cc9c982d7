#!/usr/bin/env bats
# The alert rules, as promtool sees them.

load ../helpers/common

PATH=$PATH:$TOP/build-tools/usr/bin
RULES=$TOP/share/poor-perf.rules.yml

@test "promtool accepts the alert rules" {
	need_program promtool
	run -0 promtool check rules --lint-fatal "$RULES"
}

@test "each alert fires when it should, and only then" {
	need_program promtool
	run -0 promtool test rules "$FIXTURES/alerts.yml"
	local alert
	while read -r alert; do
		grep -qw "$alert" "$FIXTURES/alerts.yml" || fail "$alert has no case"
	done < <(sed -n 's/.*- alert: //p' "$RULES")
}
