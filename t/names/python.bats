#!/usr/bin/env bats
# The functions of Python 3.12 or later, which $PYTHON names. make check-python runs these.

load ../helpers/common

setup() {
	common_setup
	need_perf
	"${PYTHON:=python3}" -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
		missing "$PYTHON is older than 3.12; set PYTHON"
	cat >spin.py <<-END
		#!$(command -v "$PYTHON")
		import sys, time
		def spin_in_python(end):
		    while time.monotonic() < end:
		        for i in range(10000):
		            i % 7
		print("ready", flush=True)
		spin_in_python(time.monotonic() + float(sys.argv[1]))
	END
	chmod +x spin.py
}

@test "run and ask name Python's functions, also in a script, and leave no map" {
	poor-perf run --output r -- "$PYTHON" spin.py 0.4
	assert_regex "$(poor-perf report folded r)" 'py::spin_in_python:[^;]*spin.py;_PyEval_EvalFrame'
	run -0 poor-perf ask cpu -- ./spin.py 0.4
	assert_output --partial py::spin_in_python
	assert_equal "$(find /tmp -maxdepth 1 -name 'perf-*.map' -newer spin.py)" ''
}

@test "for an attached Python the switch is told, and with it the functions are named" {
	start "$PYTHON" spin.py 60 >out
	eventually grep -q ready out
	run -0 poor-perf run --output r --pid "$PID" --duration 200ms
	assert_output --partial 'Python wrote no perf map; from 3.12 on, start it with -X perf'

	start "$PYTHON" -X perf spin.py 60 >again
	eventually grep -q ready again
	poor-perf run --output named --call-graph dwarf --pid "$PID" --duration 200ms
	rm "/tmp/perf-$PID.map"
	assert_regex "$(poor-perf report folded named)" py::spin_in_python
}
