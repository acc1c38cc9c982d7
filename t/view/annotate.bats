#!/usr/bin/env bats
# report annotate and pprof's lines, on a real recording of a program that is built here.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

setup() {
	common_setup
	need_perf
	need_program cc
	mkdir src
	cat >src/app.c <<-'END'
		volatile long sum;
		__attribute__((noinline)) void mix(void)
		{
			for (long i = 0; i < 20000000; i++) sum += sum / 3 + i;
		}
		int main(void)
		{
			mix();
			return 0;
		}
	END
	cc -g -O0 -fno-omit-frame-pointer src/app.c -o app
	poor-perf run -o r -F 2000 -- ./app 2>/dev/null
}

annotate() { run -0 --separate-stderr poor-perf report annotate --state running r --function "$@"; }

@test "a function's time is on its line and its instructions, and a caller's on the call" {
	annotate mix
	assert_line --regexp '^ *(9[0-9]|100)\.[0-9]% .* 4  for \(long i'
	assert_line --regexp '% .* app.c:4 +0x[0-9a-f]+  [a-z]'
	assert_equal "$stderr" ''
	annotate main
	assert_line --regexp '^ *(9[0-9]|100)\.[0-9]% .* 8  mix\(\);$'
	assert_line --regexp '% .* app.c:8 .*<mix>$'

	need_program go
	poor-perf report pprof r -o r.gz
	run -0 go tool pprof -symbolize=none -top -lines r.gz
	assert_line --regexp ' mix .*/src/app.c:4$'
	assert_line --regexp ' main .*/src/app.c:8$'
}

@test "it says when the source is newer, changed or missing, or the program or objdump is" {
	touch -d '1 hour' src/app.c
	annotate mix
	assert_regex "$stderr" 'app.c may have changed .*: it is newer'
	cp -r src elsewhere
	{ seq 20 && cat elsewhere/app.c; } >src/app.c
	touch -d '1 hour' src/app.c
	annotate mix
	assert_regex "$stderr" 'app.c has changed'
	assert_line --regexp '% .* 4 *$'
	rm -r src
	annotate mix
	assert_regex "$stderr" 'app.c is missing; .*--source-dir'
	annotate mix --source-dir elsewhere --objdump ./absent
	assert_line --partial 'for (long i'
	assert_regex "$stderr" 'no instructions are shown: .*absent'
	echo 'int main(void) { return 0; }' | cc -x c - -g -o app
	annotate mix
	assert_regex "$stderr" 'the build of .*app that ran is not at hand'
	refute_line --partial app.c
}
