#!/bin/sh
# Usage: unshare -mn hosts.sh COMMAND...
# Runs the command beside three hosts, 10.77.0.1 to 10.77.0.3, each a network namespace. Nothing else can be reached.
# As `hosts.sh --shell HOST COMMAND...` it stands in for ssh.
set -eu
PATH=$PATH:/usr/sbin:/sbin
if [ "$1" = --shell ]; then
    host=host${2##*.}
    shift 2
    exec ip netns exec "$host" unshare -u sh -c "hostname $host; $*"
fi
mount -t tmpfs none /run
ip link set lo up
ip link add hub type bridge
ip address add 10.77.0.254/24 dev hub
ip link set hub up
for number in 1 2 3; do
    ip netns add "host$number"
    ip link add "port$number" type veth peer name wire netns "host$number"
    ip link set "port$number" master hub up
    ip -n "host$number" address add "10.77.0.$number/24" dev wire
    ip -n "host$number" link set wire up
    ip -n "host$number" link set lo up
done
exec "$@"
