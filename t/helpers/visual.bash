# Profiles with known answers for the graphical views, written here to poor-perf(5), and the browser.

export NODE_MODULES=${POOR_PERF_NODE_MODULES:-$TOP/t/browser/node_modules}
STACK_HEADING='$ time;cpu;pid;comm;pathname;addr;name;tid;thread;event;weight;stack'

need_view() {
	[[ $(poor-perf report "$1" -o /dev/null <<<'a;b 1' 2>&1) == *'this build'* ]] || return 0
	missing "this build has no report $1"
}

# The headless shell opens a page in a fraction of the time, since it has no window to draw.
has_browser() {
	if [[ ${TEST_BROWSER:-} == firefox ]]; then
		FIREFOX=${FIREFOX:-$(command -v firefox-esr || command -v firefox)} || return
	else
		CHROMIUM=${CHROMIUM:-$(command -v chromium-headless-shell || command -v chromium ||
			command -v chromium-browser)} || return
	fi
	export CHROMIUM FIREFOX
	command -v node >/dev/null && [[ -d $NODE_MODULES/playwright-core ]]
}

need_browser() {
	need_live_tier "a browser"
	has_browser || missing "needs ${TEST_BROWSER:-chromium}, node, and npm ci --prefix t/browser"
}

# only_in_chromium REASON
only_in_chromium() {
	[[ ${TEST_BROWSER:-} != firefox ]] || skip "$1"
}

need_trace_engine() {
	need_program node
	[[ -d $NODE_MODULES/@paulirish/trace_engine ]] || missing "needs npm ci --prefix t/browser"
}

# read_trace FILE: what DevTools makes of Trace Event JSON, with '|' between the fields.
read_trace() {
	node "$TOP/t/browser/trace.js" "$1"
}

# Chromium puts a socket in TMPDIR, and a test's own is too long a path for one.
BROWSER_NODE=(env -u TMPDIR node)
BROWSER_SOCKET=$BATS_FILE_TMPDIR/browser

# For setup_file, with stop_browser in teardown_file: the file's cases then share one Chromium.
# Each case still calls need_browser, since bats cannot skip in setup_file.
start_browser() {
	has_browser && command -v socat >/dev/null || return 0
	"${BROWSER_NODE[@]}" "$TOP/t/browser/server.js" "$BROWSER_SOCKET" 3>&- &
	BROWSER_SERVER=$!
	eventually test -S "$BROWSER_SOCKET"
}

stop_browser() {
	[[ ${BROWSER_SERVER:-} ]] || return 0
	kill "$BROWSER_SERVER"
	wait "$BROWSER_SERVER"
}

# browse SCRIPT SCENARIO FILE [ARGUMENT...]: runs a scenario of t/browser/SCRIPT.js.
browse() {
	local reply
	if [[ ! -S $BROWSER_SOCKET ]]; then
		"${BROWSER_NODE[@]}" "$TOP/t/browser/once.js" "$@"
		return
	fi
	reply=$(printf '%s\0' "$PWD" "$@" | socat -t "$BATS_TEST_TIMEOUT" - "UNIX-CONNECT:$BROWSER_SOCKET")
	[[ $reply == *passed ]] || fail "the scenario $1 $2 did not pass: $reply" || return
	printf %s "${reply%passed}"
}

say() {
	printf '# 2026-03-02 08:15:40: %s\n' "$@"
}

# rows FIRST_MS LAST_MS CPU PID COMM FILE FUNCTION...: a sample each millisecond; the root first.
rows() {
	local stack
	stack=$(printf "%s@$6+0x10|" "${@:7}")
	seq "$1" "$2" | REST="$3;$4;$5;$6;0x10;${*: -1};$4;$5;cpu-clock;1000000;${stack%|}" \
		awk '{ printf "%d000000;%s\n", 1000000 + $1, ENVIRON["REST"] }'
}

# One second of two CPUs. On cpu 1, hog starves app from 400 to 800 ms; cpu 0 is idle.
stall_session() {
	say 'woke up by watchdog' 'profiling cpu: 0' 'profiling cpu: 1' \
		'session: host=web1 event=cpu-clock frequency_hz=1000' \
		'stall: cpu=1 start_ns=1000400000000 trigger_ns=1000500000000 end_ns=1000799500000' \
		'runnable: pid=30 tid=30 comm=hog policy=SCHED_FIFO priority=50' \
		'runnable: pid=20 tid=20 comm=app policy=SCHED_OTHER priority=0'
	echo "$STACK_HEADING"
	rows 0 999 0 0 '<swapper>' '<kernelmain>' do_idle default_idle
	rows 0 99 1 20 app /opt/app main render walk walk
	rows 100 399 1 20 app /opt/app main parse lex
	rows 400 799 1 30 hog /opt/hog main spin
	rows 800 999 1 20 app /opt/app main render walk walk
	say 'done'
}

# span FROM_US TO_US KIND [MORE]: in microseconds from the start of the miss of inversion_session.
span() {
	say "span: start_ns=$((1000010000 + $1))000 ns=$(($2 - $1))000 kind=$3 ${*:4}"
}

# woken US WAKER_TID
woken() {
	echo "woken_ns=$((1000010000 + $1))000 waker_tid=$2 waker_cpu=1"
}

# 30 ms of two CPUs. From 10 to 20 ms servo waits for logger, which mapper keeps off cpu 1.
inversion_session() {
	local mapper='pid=83 tid=83 comm=mapper thread=mapper policy=SCHED_FIFO priority=50'
	say 'woke up by watchdog' 'profiling cpu: 0' 'profiling cpu: 1' \
		'session: host=edge1 event=cpu-clock frequency_hz=1000 trace=1' \
		'stall: cpu=1 start_ns=1000010000000 end_ns=1000020000000 source=late tid=81' \
		'subject: pid=81 tid=81 comm=servo thread=servo policy=SCHED_FIFO priority=80' \
		'breakdown: exact=1' "share: kind=task ns=7998000 relation=inversion $mapper" \
		'share: kind=task ns=2000000 relation=awaited pid=82 tid=82 comm=logger thread=logger' \
		'share: kind=irq ns=2000 name=34\x20(eth0)' \
		"verdict: cause=inversion $mapper function=rebuild_grid" 'timeline: lane=path'
	during_the_miss cpu=1
	say 'timeline: lane=cpu cpu=0'
	span -2000 12000 task tid=0
	say 'timeline: lane=cpu cpu=1'
	span -2000 0 task tid=81 name=servo
	during_the_miss
	span 10000 12000 task tid=81 name=servo
	say 'timeline: lane=thread pid=81 tid=81 name=servo'
	span -2000 -1000 blocked name=sleep
	span -1000 0 task cpu=1 "$(woken -1000 0)"
	span 0 9500 blocked
	span 9500 10000 waiting cpu=1 "$(woken 9500 82)"
	span 10000 12000 task cpu=1
	say 'timeline: lane=thread pid=82 tid=82 name=logger'
	span -2000 8000 waiting cpu=1
	span 8000 10000 task cpu=1
	say 'timeline: lane=thread pid=83 tid=83 name=mapper'
	span -2000 0 unaccounted 'name=not\x20traced'
	span 0 8000 task cpu=1
	echo "$STACK_HEADING"
	rows 0 29 0 0 '<swapper>' '<kernelmain>' default_idle
	rows 0 9 1 81 servo /opt/robot main steer
	rows 10 17 1 83 mapper /opt/robot main rebuild_grid
	rows 18 19 1 82 logger /opt/robot main flush_queue
	rows 20 29 1 81 servo /opt/robot main steer
	say 'done'
}

during_the_miss() {
	span 0 4000 task tid=83 name=mapper "$@"
	span 4000 4002 irq tid=83 'name=34\x20(eth0)' "$@"
	span 4002 8000 task tid=83 name=mapper "$@"
	span 8000 10000 task tid=82 name=logger "$@"
}

# run_row TID FROM_MS TO_MS STATE FUNCTION
run_row() {
	echo "$((1000 + $2))000000;0;$1;app;/app;0x1;$5;$1;app;wall-clock;$(($3 - $2))000000;$5@/app+0x1;$4"
}

# life TID PARENT NAME FROM_MS TO_MS [MORE]
life() {
	say "thread: pid=$1 tid=$1 ${2:+parent_tid=$2} name=$3 start_ns=$((1000 + $4))000000 \
end_ns=$((1000 + $5))000000 exited=1 ${6:-}"
}

# One second, in which root waits for a worker. One of its running rows spans that wait.
joined_run() {
	say 'run profiling'
	echo "$STACK_HEADING;state"
	run_row 11 100 700 running crunch
	life 11 10 worker 100 700 blocked_ns=0
	run_row 12 100 900 blocked idle
	life 12 10 pool 100 900 blocked_ns=800000000
	run_row 10 0 100 running prepare
	run_row 10 200 700 blocked join
	run_row 10 600 800 running spans
	run_row 10 800 1000 running finish
	life 10 '' root 0 1000 blocked_ns=500000000
	say 'timeline: lane=path' \
		'span: start_ns=1000000000 ns=100000000 kind=task tid=10 name=root' \
		'span: start_ns=1100000000 ns=600000000 kind=task tid=11 name=worker woken_ns=1100000000 waker_tid=10' \
		'span: start_ns=1700000000 ns=300000000 kind=task tid=10 name=root woken_ns=1700000000 waker_tid=11' \
		'done'
}

# Seven columns, with a quarter of the samples unresolved, some lost, and no end.
damaged_session() {
	say 'oneshot profiling' 'profiling cpu: 1'
	echo '$ time;cpu;pid;comm;pathname;addr;name'
	{
		rows 0 49 1 20 app /opt/app lex
		rows 50 74 1 20 app '<kernelmain>' clear_page
		rows 75 99 1 20 app /opt/libdsp.so -
	} | cut -d';' -f1-7
	say 'lost: samples=7'
}

# A thread that runs for 200 ms and then sleeps for 600 ms, and three page faults.
waiting_session() {
	local row='%s;1;20;app;/opt/app;0x10;%s;20;app;%s;%s;main@/opt/app+0x1|%s@/opt/app+0x10;%s\n'
	echo "$STACK_HEADING;state"
	# shellcheck disable=SC2059
	printf "$row" \
		1000000000 compute wall-clock 200000000 compute running \
		1100000000 compute page-faults 3 compute running \
		1200000000 nap wall-clock 600000000 nap blocked
}

# Markup, the ends of a CDATA section and a comment, a terminal escape, and a byte that is no UTF-8.
# shellcheck disable=SC2016
export HOSTILE='</script><img/src=x/onerror=alert`1`>]]><!--&"\x1b[31m\xff'

hostile_session() {
	local name=${HOSTILE/\\xff/$'\xff'}
	say 'woke up by watchdog' 'profiling cpu: 1' "session: host=$name command=$name" \
		'stall: cpu=1 start_ns=1000000000000 trigger_ns=1000005000000 end_ns=1000009000000' \
		"share: kind=task ns=9000000 pid=20 tid=20 comm=$name" \
		"verdict: cause=task pid=20 tid=20 comm=$name function=$name" \
		'timeline: lane=cpu cpu=1' "span: start_ns=1000000000000 ns=9000000 kind=irq name=$name" \
		"timeline: lane=thread tid=20 name=$name" 'span: start_ns=1000000000000 ns=9000000 kind=task'
	echo "$STACK_HEADING"
	printf "10000%02d000000;1;20;%s;/%s;0x10;%s;20;%s;%s;1;%s@/%s+0x10\n" \
		0 "$name"{,,,,,,} 9 "$name"{,,,,,,}
	say 'done'
}

# refute_raw_bytes FILE: it is UTF-8, without an escape character.
refute_raw_bytes() {
	iconv -f UTF-8 -t UTF-8 "$1" >/dev/null
	refute grep -q $'\e' "$1"
}

# random_stacks SEED: folded stacks whose names are each other's prefixes, which upsets sorting.
random_stacks() {
	awk -v seed="$1" 'BEGIN {
		srand(seed)
		count = split("f f1 f10 f.part f_ g<T> main", names)
		for (line = 0; line < 200; line++) {
			stack = "p" int(rand() * 2)
			for (depth = int(rand() * 5); depth >= 0; depth--)
				stack = stack ";" names[1 + int(rand() * count)]
			print stack, 1 + int(rand() * 40)
		}
	}'
}

# frames_of: each frame of the SVG on standard input, as "ROOT;...;NAME FIGURES".
frames_of() {
	awk '
	/^<g><title>/ { name = substr($0, 11); figures = ""; reading = 1; next }
	!reading { next }
	!/<\/title>/ { figures = figures $0 " / "; next }
	{
		split($0, quoted, "\"")
		if (!frames++)
			root = quoted[4]
		depth = (root > quoted[4] ? root - quoted[4] : quoted[4] - root) / 17
		gsub(/&lt;/, "<", name)
		gsub(/&gt;/, ">", name)
		path[depth] = (depth > 1 ? path[depth - 1] ";" : "") name
		print path[depth], figures substr($0, 1, index($0, "</title>") - 1)
		reading = 0
	}'
}

# fill_of NAME: the colour of the first frame of that name in the SVG on standard input.
fill_of() {
	sed -n "/<title>$1\$/,/<rect/s/.* fill=\"#\\(..\\)\\(..\\)\\(..\\)\".*/0x\\1 0x\\2 0x\\3/p" | {
		read -r red green blue
		if ((red > green && red > blue)); then
			echo warm
		elif ((green > blue)); then
			echo green
		elif ((blue > red + 32)); then
			echo blue
		else
			echo grey
		fi
	}
}

# blind FROM_MS TO_MS REASON [HOST]: in the hour from 08:00 UTC, at which the clock read 100 s.
blind() {
	printf '# 2026-03-02 08:%02d:%02d: blind: start_ns=%d000000 end_ns=%d000000 %s\n' \
		$(($1 / 60000)) $(($1 / 1000 % 60)) $((100000 + $1)) $((100000 + $2)) \
		"reason=$3 wall_ns=$((1772438400000 + $1))000000 host=${4:-web1}"
}
