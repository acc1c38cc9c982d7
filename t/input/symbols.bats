#!/usr/bin/env bats
# Naming the file offsets in the original poor-perf's profiles.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

setup() {
	common_setup
	need_program cc
	need_program objcopy
	cat >program.c <<-'END'
		static int hidden(int x) { return x * 3; }
		int shown(int x) { return hidden(x) + 1; }
		int main(int argc, char **argv) { return shown(argc); }
	END
}

# offset_of FILE SYMBOL: where the function begins in the file, according to readelf.
offset_of() {
	local address type offset start size
	address=0x$(readelf -sW "$1" | awk -v name="$2" '$8 == name { print $2; exit }')
	while read -r type offset start _ size _; do
		[[ $type == LOAD ]] && ((address >= start && address < start + size)) &&
			echo $((address - start + offset))
	done < <(readelf -lW "$1")
}

# name_at PATH OFFSET [OPTION...]: what top calls it.
name_at() {
	printf '1;0;5;a;%s;%#x;-\n' "$1" "$2" | poor-perf report top "${@:3}" | cut -d' ' -f5-
}

@test "offsets are named in programs that are position-independent and that are not" {
	for flags in '-fPIE -pie' '-fno-PIE -no-pie'; do
		# shellcheck disable=SC2086
		cc $flags program.c -o program
		assert_equal "$(name_at "$PWD/program" "$(offset_of program shown)")" shown
		assert_equal "$(name_at "$PWD/program" $(($(offset_of program shown) - 1)))" hidden
	done
}

@test "in a stripped library exported functions are named, and other offsets stay unknown" {
	echo 'static int after(void) { return 2; } int last(void) { return after(); }' >>program.c
	cc -shared -fPIC program.c -o full.so
	objcopy --strip-all full.so lib.so
	assert_equal "$(name_at "$PWD/lib.so" "$(offset_of full.so shown)")" shown
	assert_equal "$(name_at "$PWD/lib.so" "$(offset_of full.so after)")" -
	assert_equal "$(name_at "$PWD/lib.so" $((1 << 30)))" -
}

@test "a debug file is found by its link, and refused if it is of another build" {
	for id in sha1 none; do
		cc -g -Wl,--build-id=$id program.c -o full
		mkdir -p .debug
		objcopy --only-keep-debug full .debug/program.debug
		objcopy --strip-all --add-gnu-debuglink=.debug/program.debug full program
		assert_equal "$(name_at "$PWD/program" "$(offset_of full hidden)")" hidden
		cc -g -Wl,--build-id=$id -Dhidden=another program.c -o .debug/program.debug
		assert_equal "$(name_at "$PWD/program" "$(offset_of full hidden)")" -
	done
}

@test "under --sysroot, absolute links stay inside and debug files are found by build id" {
	cc -g -Wl,--build-id=0xabcdef0123456789 program.c -o full
	mkdir -p root/opt root/usr/lib/debug/.build-id/ab
	objcopy --only-keep-debug full root/usr/lib/debug/.build-id/ab/cdef0123456789.debug
	objcopy --strip-all full root/opt/program-1.0
	ln -s /opt/program-1.0 root/opt/program
	assert_equal "$(name_at /opt/program "$(offset_of full hidden)" --sysroot root)" hidden
	run -1 poor-perf report top --sysroot absent </dev/null
	assert_output --partial '--sysroot: cannot use absent'
}

@test "files of other architectures are named: ARM in Thumb, and big-endian" {
	need_program clang
	need_program arm-linux-gnueabihf-ld
	for target in 'thumbv7 -EL' 'armebv7 -EB'; do
		clang --target="${target% *}-linux-gnueabihf" -fPIC -c program.c
		arm-linux-gnueabihf-ld "${target#* }" -shared program.o -o lib.so
		assert_equal "$(name_at /lib.so $(($(offset_of lib.so shown) & ~1)) --sysroot .)" shown
	done
}

@test "C++ and Rust names are demangled" {
	cc -Dshown=_ZN5audio5Mixer3runEi -Dhidden=_ZN4core3fmt5write17h0123456789abcdefE program.c -o program
	assert_equal "$(name_at "$PWD/program" "$(offset_of program _ZN5audio5Mixer3runEi)")" audio::Mixer::run
	assert_equal "$(name_at "$PWD/program" $(($(offset_of program _ZN5audio5Mixer3runEi) - 1)))" core::fmt::write
}

@test "top --by line gives source lines, from gcc and from clang" {
	need_program clang
	for compiler in cc clang; do
		$compiler -g program.c -o program
		printf '1;0;5;a;%s;%#x;-\n' "$PWD/program" "$(offset_of program shown)" >profile
		run --separate-stderr poor-perf report top --by line profile
		assert_regex "$stderr" 'names may be of another build for 1 file .*no build id to check'
		assert_line --index 1 --regexp '100.0% +[^ ]*program.c:2 +shown'
	done
}

@test "a file that is gone, not ELF or a pipe leaves the name unknown, with one notice" {
	mkfifo pipe
	printf '1;0;5;a;%s;0x10;-\n' "$PWD"/{gone,program.c,pipe} >profile
	run -0 --separate-stderr poor-perf report top profile
	assert_equal "$(grep -c ' 0x10 -$' <<<"$output")" 3
	assert_regex "$stderr" '^poor-perf: no symbols for 3 files .*gone: No such file.*--sysroot$'
}
