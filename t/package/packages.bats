#!/usr/bin/env bats
# Each way that users get poor-perf ends in a drill that passes, away from any checkout.

export BATS_TEST_TIMEOUT=1800
load ../helpers/common

# Only what a test installs may answer to the name.
PATH=${PATH#"$BUILD":}
export MAKEFLAGS='' DEB_BUILD_OPTIONS=nocheck

teardown() {
	common_teardown
	[[ -z ${INSTALLED:-} ]] || dpkg --purge poor-perf
}

drill_with() {
	need_perf
	take_starvation_lock
	env -C / "$1" drill
}

build_and_install() {
	./configure --quiet --prefix="$BATS_TEST_TMPDIR/prefix"
	make -s -j"$(nproc)" install
}

@test "the .deb passes lintian, installs without enabling anything, drills, and purges" {
	need_root
	need_program lintian
	! dpkg --status poor-perf || fail "poor-perf is installed here; this test would remove it"
	make -s -C "$BUILD" deb >/dev/null
	lintian --allow-root --fail-on error "$BUILD"/packages/deb/*.changes >&3

	INSTALLED=yes
	dpkg --install "$BUILD"/packages/deb/poor-perf_*.deb
	run -1 systemctl is-enabled poor-perf
	assert_output disabled
	systemd-analyze verify poor-perf.service
	drill_with /usr/bin/poor-perf

	dpkg --purge poor-perf
	assert [ ! -e /usr/bin/poor-perf ]
	assert [ ! -e /etc/poor-perf.conf ]
}

@test "the RPM builds, keeps the operator's settings, and its program drills" {
	need_program rpmbuild
	local flags=
	# Debian's rpm knows nothing of what dpkg has installed.
	rpm --quiet -q rpm || flags=--nodeps
	make -s -C "$BUILD" rpm RPMFLAGS="--quiet $flags"
	local package=("$BUILD"/packages/rpm/RPMS/*/poor-perf-[0-9]*.rpm)

	run -0 rpm -qp --queryformat '[%{FILENAMES} %{FILEFLAGS:fflags}\n]' "${package[0]}"
	assert_line "/etc/poor-perf.conf cn"
	rpm2archive - <"${package[0]}" | tar -xz
	drill_with "$PWD/usr/bin/poor-perf"
}

@test "the tarball builds and drills without autotools" {
	mkdir absent source
	local tool
	for tool in aclocal{,-1.{14..18}} automake{,-1.{14..18}} auto{conf,header,m4te,reconf}; do
		printf '#!/bin/sh\ntouch %q\nexit 127\n' "$PWD/needed-$tool" >"absent/$tool"
	done
	chmod +x absent/*
	tar -C source --strip-components=1 -xf "$BUILD"/poor-perf-*.tar.gz
	(cd source && PATH=$BATS_TEST_TMPDIR/absent:$PATH build_and_install)
	rm -r source

	run -0 find . -name 'needed-*'
	assert_output ""
	drill_with "$PWD/prefix/bin/poor-perf"
}

@test "a fresh clone builds and drills" {
	[[ -e $TOP/.git ]] || skip "this is not a clone"
	git clone --quiet "$TOP" source
	(cd source && ./bootstrap && build_and_install)
	rm -rf source
	drill_with "$PWD/prefix/bin/poor-perf"
}
