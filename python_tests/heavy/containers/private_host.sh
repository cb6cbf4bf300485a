#!/bin/sh
# private_host.sh MACHINE WORK COMMAND...: run a command, as real root, on a throw-away copy of this
# system that has a recorded machine's GPUs, omnivml as the Debian package lays it out, and a user
# `alice`. Start it in the checkout, in new mount and PID namespaces.
set -eu
[ $$ = 1 ] || { echo "$0 must run in namespaces of its own" >&2; exit 1; }
machine=$1 work=$2
shift 2

mount -t tmpfs scratch "$work"
for folder in etc usr var; do
    mkdir "$work/$folder" "$work/$folder.work"
    mount -t overlay -o "lowerdir=/$folder,upperdir=$work/$folder,workdir=$work/$folder.work" overlay "/$folder"
done
mount -t tmpfs -o mode=755 run /run
packaging/install.sh target/dist "" /usr 0
groupadd --force --system render
useradd --groups video,render --no-log-init --home-dir /run/alice --create-home alice

mkdir "$work/dev" "$work/dev/dri" "$work/dev/shm"
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty "$work/dev"
cp -a /dev/null "$work/dev/console"
(cd "$machine/dev" && find . -type f) | while read -r name; do
    cp -a /dev/null "$work/dev/$name"
    chown root:render "$work/dev/$name"
    chmod 660 "$work/dev/$name"
done
mount --bind "$work/dev" /dev
mount --bind "$machine/sys" /sys
# systemd would tune the real kernel.
mount --bind -o ro /proc/sys /proc/sys
cd /run/alice
exec "$@"
