#!/usr/bin/env bats
# What ./bootstrap asks of the package manager, on an imitation of a machine that has nothing.

load ../helpers/common

# machine PROGRAM...: a PATH with the basic tools, and these, which only note how they were called.
machine() {
	local program
	mkdir bin
	cp "$TOP/bootstrap" .
	for program in awk cat dirname env find grep mkdir uname; do
		ln -s "$(command -v $program)" bin
	done
	for program in "$@" autoreconf; do
		printf '#!/bin/sh\necho %s "$*" >>%q\n' "$program" "$PWD/calls" >"bin/$program"
	done
	printf '#!/bin/sh\nexit 1\n' | tee bin/dpkg-query >bin/rpm
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh\necho "${USER_ID:-0}"\n' >bin/id
	find bin -type f -exec chmod +x {} +
}

bootstrap() {
	PATH=$PWD/bin ./bootstrap "$@"
}

@test "with apt it says what it installs, installs it, and generates configure" {
	machine apt-get
	run -0 bootstrap
	assert_line --regexp '^bootstrap: installing with apt:.* autoconf .* libpopt-dev '
	run -0 cat calls
	assert_line --index 1 --regexp '^apt-get .*install .* libpopt-dev '
	assert_line --index 2 "autoreconf --install"
	refute_output --partial chromium
}

@test "with dnf it uses Fedora's names" {
	machine dnf
	run -0 bootstrap
	run -0 cat calls
	assert_line --regexp '^dnf install -y .* perf popt-devel '
}

@test "a program that is there already is not installed again, whatever brought it" {
	machine apt-get npm
	run -0 bootstrap --dry-run check
	assert_output --partial " chromium "
	refute_output --partial " npm "
	assert [ ! -e calls ]
}

@test "servers are unpacked, never installed" {
	machine apt-get
	run -0 bootstrap --dry-run check
	assert_line --regexp 'unpacking .* prometheus$'
	refute_line --regexp 'installing .*prometheus'
}

@test "an ordinary user installs through sudo, and is told what to do without one" {
	machine apt-get sudo
	USER_ID=1000 run -0 bootstrap
	run -0 cat calls
	refute_line --regexp '^apt-get'
	assert_line --regexp '^sudo .*apt-get .*install '

	rm bin/sudo
	USER_ID=1000 run -1 bootstrap
	assert_line --partial "there is no sudo; run this as root"
}

@test "an unknown command or group is bad usage" {
	machine apt-get
	run -2 bootstrap chekc
	assert_output --partial "there is no command 'chekc'"
	run -2 bootstrap install everything
	assert_output --partial "choose from: build check"
}
