#!/usr/bin/env bats
# The functions of Node.js and Java. Python has a file of its own.

load ../helpers/common
load ../helpers/names

SCRIPT='function spinInNode(end) { let sum = 0; while (Date.now() < end) for (let i = 0; i < 1e6; i++) sum += i % 7; return sum }
console.log("ready"); spinInNode(Date.now() + Number(process.argv[1]))'

setup() {
	common_setup
	need_perf
}

@test "run and ask name Node's functions, also a grandchild's, and leave no map or log" {
	need_program node
	touch begun
	mkdir below
	# shellcheck disable=SC2016 # for the inner shell
	poor-perf run --output r -- sh -c 'cd below; node -e "$0" 500; true' "$SCRIPT"
	assert_regex "$(hottest r)" spinInNode
	run -0 poor-perf ask cpu -- node -e "$SCRIPT" 500
	assert_output --partial spinInNode
	assert_equal "$(maps)$(find . -name 'isolate-*')" ''
}

@test "with --no-perf-maps nothing is named, and the switch is told" {
	need_program node
	run -0 poor-perf run --no-perf-maps --output r -- node -e "$SCRIPT" 300
	assert_output --partial 'Node.js wrote no perf map; start it with --perf-basic-prof'
	assert_equal "$(hottest r)" null
}

@test "the user's own switches stay, and so does a map that they asked for" {
	need_program node
	touch begun
	NODE_OPTIONS='--perf-basic-prof --title=mine' run -0 poor-perf run --output r -- node -p process.title
	assert_line mine
	assert_equal "$(maps | wc -l)" 1
	rm "$(maps)"
}

@test "an attached Node's own map is used and left, unless it is stale or another user's" {
	need_program node
	start_ready node --perf-basic-prof -e "$SCRIPT" 60000
	map=/tmp/perf-$RUNTIME.map
	eventually grep -q '\*spinInNode' "$map"
	attach() { rm -rf r && poor-perf run --output r --pid "$RUNTIME" --duration 200ms; }
	attach
	assert_regex "$(hottest r)" spinInNode

	cp "$map" copy
	rm "$map"
	for spoil in 'touch -d yesterday' 'chown nobody'; do
		cp copy "$map"
		$spoil "$map"
		attach
		rm "$map"
		assert_equal "$(hottest r)" null
	done
}

@test "run names Java's methods, and leaves no map" {
	prepare_java
	poor-perf run --output r -- java Spin 700
	assert_regex "$(hottest r)" 'Spin\.(spinInJava|main)'
	assert_equal "$(maps)" ''
}
