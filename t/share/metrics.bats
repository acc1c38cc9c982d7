#!/usr/bin/env bats
# The metrics of a real stall, as Prometheus's own programs see them.

load ../helpers/watch
load ../helpers/misses

PATH=$PATH:$TOP/build-tools/usr/bin
RULES=$TOP/share/poor-perf.rules.yml

# Starts it on a port of the kernel's choosing, and sets $URL.
start_exporter() {
	start prometheus-node-exporter --web.listen-address 127.0.0.1:0 \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory "$1" 2>exporter.log
	eventually grep -q 'Listening on' exporter.log
	URL=http://$(grep -om1 '127\.0\.0\.1:[1-9][0-9]*' exporter.log)/metrics
}

scraped() {
	curl --silent --fail --noproxy '*' "$URL" >scrape && grep -qxF "$1" scrape
}

@test "node_exporter serves a real stall and a loop, with every metric that the rules and the manual name" {
	need_program promtool
	need_program prometheus-node-exporter
	need_program curl
	local metric
	mkdir textfile
	start_exporter textfile
	watch --duration 0.3 --metrics textfile/poor-perf.prom
	eventually scraped "poor_perf_starved{cpu=\"$CPU\"} 0"

	starve 1800
	eventually scraped "poor_perf_stalls_total{cause=\"realtime\",cpu=\"$CPU\"} 1"
	stop
	mv scrape of-stall
	watch_threads --thread loop --metrics textfile/poor-perf.prom
	"$HELPERS/loops" -c "$CPU" -w absolute -p 20000 -n 20 >truth
	eventually scraped "poor_perf_cycle_period_seconds{thread=\"loop\",tid=\"$(awk '/^cycles/ { print $2 }' truth)\"} 0.02"
	run -0 cat of-stall scrape
	refute_line "node_textfile_scrape_error 1"
	while read -r metric; do
		assert_line --regexp "^${metric}[ {_]"
	done < <(grep -ohE 'poor_perf_[a-z_]+' "$RULES" "$TOP/man/poor-perf.service.8")
	run -0 promtool check metrics <textfile/poor-perf.prom
	assert_equal "$(stat -c %a textfile/poor-perf.prom)" 644
}
