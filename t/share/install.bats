#!/usr/bin/env bats
# make install and make uninstall, under DESTDIR.

load ../helpers/common

stage() {
	MAKEFLAGS='' make -s -C "$BUILD" "$1" DESTDIR="$PWD/root"
}

staged() {
	find "$PWD/root" -type f -path "*/$1" | grep ''
}

@test "the installed program runs, and the unit starts it with the installed settings" {
	stage install
	local program settings
	program=$(staged bin/poor-perf)
	settings=$(staged poor-perf.conf)

	run -0 "$program" --version
	assert_output --regexp '^poor-perf [0-9]'
	run -0 cat "$(staged poor-perf.service)"
	assert_line "ExecStart=${program#"$PWD/root"} --config ${settings#"$PWD/root"}"
}

@test "every manual page is installed" {
	stage install
	local page
	for page in "$TOP"/man/poor-perf*.[1-8]; do
		staged "man${page##*.}/${page##*/}" || fail "${page##*/} is not installed"
	done
}

@test "uninstalling leaves no file" {
	stage install
	stage uninstall
	run -0 find root -not -type d
	assert_output ""
}

@test "changed settings survive installing and uninstalling" {
	stage install
	local settings rotation
	settings=$(staged poor-perf.conf)
	rotation=$(staged logrotate.d/poor-perf)
	echo "cpu = 3" >"$settings"
	echo "# mine" >"$rotation"

	stage install
	run -0 stage uninstall
	assert_line "keeping $settings, which was changed"
	assert_equal "$(cat "$settings" "$rotation")" $'cpu = 3\n# mine'
}
