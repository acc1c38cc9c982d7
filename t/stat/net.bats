#!/usr/bin/env bats
# The set net, on network namespaces of our own; and --stderr.
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load ../helpers/common

setup() {
	common_setup
	need_perf
	need_program jq
}

inside() { nsenter --net --target "$1" "${@:2}"; }
is_asleep() { grep -qx sleep "/proc/$1/comm"; }

# Two namespaces, $A and $B, joined by a veth pair that sends nothing unasked.
make_pair() {
	need_program ip
	start unshare --net sleep 60 && A=$PID
	start unshare --net sleep 60 && B=$PID
	eventually is_asleep "$A" && eventually is_asleep "$B"
	inside "$A" ip link add veth0 address 02:00:00:00:00:01 type veth peer name veth1 address 02:00:00:00:00:02 netns "$B"
	inside "$A" ip -batch - <<<$'link set veth0 addrgenmode none\nlink set veth0 up\naddress add 192.0.2.1/24 dev veth0\nneighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev veth0'
	inside "$B" ip -batch - <<<$'link set veth1 addrgenmode none\nlink set veth1 up'
	eventually is_up
}

is_up() { inside "$A" ip link show veth0 | grep -q 'state UP'; }

# total PID KEY...: the figures of that process's namespace.
total() {
	jq -r --arg where "$(readlink "/proc/$1/ns/net")" \
		'select(.type == "total" and .where == $where) | [.[$ARGS.positional[]]] | join(" ")' \
		--args "${@:2}" <<<"$output"
}

@test "each namespace has its own bytes, packets and drops" {
	make_pair
	# Seven datagrams of 142 bytes on the wire, and three frames that are too long for the peer.
	inside "$B" ip link set veth1 mtu 500
	# shellcheck disable=SC2016 # for the inner shell
	run -0 --separate-stderr poor-perf stat net --json -- nsenter --net --target "$A" bash -c \
		'for size in 100 100 100 100 100 100 100 900 900 900; do printf "%${size}s" "" >/dev/udp/192.0.2.2/9; done'
	assert_equal "$(total "$A" tx_packets tx_bytes tx_drops rx_packets retransmits)" '7 994 3 0 0'
	assert_equal "$(total "$B" rx_packets rx_bytes tx_packets)" '7 994 0'
}

@test "a packet that crosses a bridge and its port counts once" {
	make_pair
	inside "$A" ip link add bridge0 type bridge mcast_snooping 0 || skip "this kernel has no bridges"
	inside "$A" ip -batch - <<-'END'
		address flush dev veth0
		link set veth0 master bridge0
		link set bridge0 addrgenmode none
		link set bridge0 up
		address add 192.0.2.1/24 dev bridge0
		neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev bridge0
	END
	bridge_is_up() { inside "$A" ip link show bridge0 | grep -q 'state UP'; }
	eventually bridge_is_up
	run -0 --separate-stderr poor-perf stat net --json -- nsenter --net --target "$A" bash -c \
		'for _ in 1 2 3 4 5; do printf %100s "" >/dev/udp/192.0.2.2/9; done'
	assert_equal "$(total "$A" tx_packets tx_bytes)" '5 710'
	assert_equal "$(total "$B" rx_packets rx_bytes)" '5 710'
	refute_regex "$stderr" 'counts twice'

	run -0 setpriv --bounding-set=-sys_admin poor-perf stat net --pid "$A" --duration 100ms
	assert_line --regexp 'cannot enter net:.* counts twice; run as root$'
}

@test "a connection that nobody answers is retransmitted, and --pid chooses the namespace" {
	make_pair
	start poor-perf stat net --json --pid "$A" --interval 100ms >rows
	counting=$PID
	eventually grep -q interval rows
	start nsenter --net --target "$A" bash -c ': >/dev/tcp/192.0.2.2/9'
	eventually grep -q '"retransmits":1' rows
	kill "$counting"
	wait "$counting"
	assert_equal "$(jq -r .where rows | sort -u)" "$(readlink "/proc/$A/ns/net")"
	assert [ "$(jq 'select(.type == "total").retransmits' rows)" -ge 1 ]
}

@test "--stderr leaves standard output to the command, and is pointed to where that is shared" {
	for words in 'stat -e page-faults' 'ask cpu'; do
		# shellcheck disable=SC2086 # several words
		run -0 --separate-stderr poor-perf $words --stderr -- echo data
		assert_output data
		assert_regex "$stderr" 'total|On the CPU'
		# shellcheck disable=SC2086
		run -0 --separate-stderr poor-perf $words -- echo data
		assert_regex "$stderr" '--stderr keeps them apart'
	done
}
