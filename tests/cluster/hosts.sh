# hosts.sh DIRECTORY HOST...: the first process in the namespaces that network.py makes. Says "ready", and waits for the
# end of its input.
set -euo pipefail
((BASHPID == 1)) || { echo "hosts.sh is started by network.py, in namespaces of its own." >&2 && exit 2; }
directory=$1
shift

# set_up_host NAME: gives the current namespaces a host's name, devices and shared memory.
set_up_host() {
    hostname "$1"
    mount -t sysfs sysfs /sys
    mount -t tmpfs tmpfs /dev/shm
    ip link set lo up
}
export -f set_up_host

set_up_host head
mount -t tmpfs tmpfs /run
printf '%s\n' '127.0.0.1 localhost' '192.0.2.100 head' >"$directory/hosts"
printf '%s: files\n' passwd group hosts >"$directory/nsswitch.conf"
mount --bind "$directory/hosts" /etc/hosts
mount --bind "$directory/nsswitch.conf" /etc/nsswitch.conf
ip link add eth0 type bridge
ip address add 192.0.2.100/24 dev eth0
ip link set eth0 up

# Like ssh, it passes on neither the environment nor the directory. UCX is kept off the memory that these hosts share.
cat >"$directory/rsh" <<SCRIPT
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
host=\$1
shift
exec nsenter --target "\$(cat "\$(dirname "\$0")/\$host.pid")" --net --uts --ipc --mount \\
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="\$(dirname "\$0")" UCX_TLS=self,tcp sh -c "\$*"
SCRIPT
chmod +x "$directory/rsh"

number=0
for host in "$@"; do
    number=$((number + 1))
    read -r pid < <(unshare --net --uts --ipc --mount bash -ec 'set_up_host "$0"; echo $$; exec sleep infinity' "$host")
    echo "$pid" >"$directory/$host.pid"
    echo "192.0.2.$number $host" >>"$directory/hosts"
    ip link add "$host" type veth peer name eth0 netns "$pid"
    ip link set "$host" master eth0 up
    "$directory/rsh" "$host" "ip address add 192.0.2.$number/24 dev eth0 && ip link set eth0 up"
done

echo ready
read -r _ || true
