#!/usr/bin/env bats
# The layout of the source: t/layers/check on our own tree, and on small ones that break each rule.

load ../helpers/common

CHECK=$TOP/t/layers/check

setup() {
	common_setup
	need_program objdump
	need_program cc
}

# source_file PATH [HEADER...]: makes src/PATH, which includes those, and lists it in its module.am.
source_file() {
	mkdir -p "src/${1%/*}"
	for header in "${@:2}"; do echo "#include \"$header\""; done >>"src/$1"
	echo "SOURCES += src/$1" >>"src/${1%%/*}/module.am"
}

# object PATH CODE: makes src/PATH of that code, and compiles it.
object() {
	source_file "$1"
	printf '#include <%s.h>\n' stdio time >"src/$1"
	echo "$2" >>"src/$1"
	cc -O2 -c "src/$1" -o "src/${1%.c}.o"
}

sound_tree() {
	source_file sys/text.h
	source_file profile/sample.h sys/text.h
	source_file trace/sum.h profile/sample.h
	object trace/sum.c 'int show(char *out, int n) { return snprintf(out, 9, "%d", n); }'
	source_file supervisor/settings.h
	source_file supervisor/record/cold.h supervisor/settings.h
	source_file supervisor/detect/monitor.c supervisor/record/cold.h supervisor/settings.h trace/sum.h
	source_file supervisor/supervisor.c supervisor/record/cold.h
	echo '#include "supervisor/settings.h"' >src/main.c
}

@test "our own source keeps every rule" {
	"$CHECK" "$TOP" "$BUILD"
}

@test "every bats file that make check can run is in one tier" {
	diff <(cd "$TOP" && printf '%s\n' t/*/*.bats | grep -vE '^t/(vm/|package/|replay/record)' | sort) \
		<(cat "$TOP"/t/{,*/}module.am | grep -oE '\bt/[a-z]+/[-_a-z]+\.bats' | grep -vE '^t/(package/|replay/record)' | sort)
}

@test "a sound tree passes, and does not without its objects" {
	sound_tree
	run -0 "$CHECK" . .
	assert_output ''
	run -1 "$CHECK" . tmp
	assert_output --partial 'src/trace is not built'
}

@test "an include that points up, or that hides its layer, is found" {
	sound_tree
	source_file sys/files.c profile/sample.h text.h sys/../supervisor/settings.h
	source_file trace/rank.h ui/table.h
	source_file other/thing.c sys/text.h
	run -1 "$CHECK" . .
	assert_output - <<-END
		src/other/thing.c is in no layer
		src/sys/files.c includes profile/sample.h, from a layer above
		src/sys/files.c includes text.h, which is not a path from src to a layer
		src/sys/files.c includes sys/../supervisor/settings.h, which is not a path from src to a layer
		src/trace/rank.h includes ui/table.h, which trace may not
	END
}

@test "a cycle of modules is found, though no header is in a cycle" {
	sound_tree
	source_file sys/a.c sys/a.h sys/b.h
	source_file sys/b.c sys/b.h sys/c.h
	source_file sys/c.c sys/c.h sys/a.h
	run -1 "$CHECK" . .
	assert_output --regexp '^a cycle of modules:( src/sys/[abc]){3}$'
}

@test "a cycle of sub-folders is found, though no module is in a cycle" {
	sound_tree
	source_file supervisor/record/armed.c supervisor/detect/fifo.h
	run -1 "$CHECK" . .
	assert_output --regexp '^a cycle of folders:( src/supervisor/(detect|record)){2}$'
}

@test "a module.am that lists too much or too little is found" {
	sound_tree
	touch src/supervisor/record/{unlisted.h,module.am}
	printf '%s\n' 'SOURCES += src/sys/text.h src/supervisor/gone.c' 'src/supervisor/generated.c:' >>src/supervisor/module.am
	rm src/profile/module.am
	run -1 "$CHECK" . .
	assert_output - <<-END
		src/profile/ has no module.am
		src/supervisor/module.am lists src/supervisor/gone.c, which is not there
		src/supervisor/module.am lists src/sys/text.h, of another folder
		src/supervisor/module.am does not list src/supervisor/record/unlisted.h
		src/supervisor/record/module.am belongs in src/supervisor/module.am
	END
}

@test "a pure layer that uses a file or a clock, or prints, is found, also through the layers below" {
	sound_tree
	object sys/clock.c '__attribute__((noinline)) static long ask(void) { return time(0); }
		long twice(long n) { return 2 * n; }
		long now(void) { return ask() + 1; }'
	object trace/bad.c 'long now(void), twice(long);
		long pure(long n) { return twice(n); }
		long age(long n) { return now() - n; }
		void tell(int n) { printf("%d", n); }
		void *load(char *path) { return fopen(path, "r"); }'
	run -1 "$CHECK" . .
	assert_output - <<-END
		src/trace/bad.o is not pure: age > now > ask > time
		src/trace/bad.o is not pure: load > fopen
		src/trace/bad.o is not pure: tell > printf
	END
}
