#!/usr/bin/env bash
# Turns an empty folder into a copy of this system that forgets every change, prints "ready", and
# lasts until its input ends. Run it in mount, PID and network namespaces of its own.
set -euo pipefail

(($$ == 1)) || exit 2
mount -t tmpfs -o mode=755 throwaway "$1"
cd "$1"
for name in etc usr var; do
  mkdir -p "$name" "layers/$name"/{upper,work}
  mount -t overlay -o "lowerdir=/$name,upperdir=layers/$name/upper,workdir=layers/$name/work" \
    throwaway "$name"
done
cp --no-dereference /bin /lib* /sbin .
mkdir dev proc run tmp
cp --archive /dev/{null,zero,random,urandom,fd,stdin,stdout,stderr} dev
mount -t proc proc proc
mount -t tmpfs throwaway tmp
mount -t tmpfs throwaway var/tmp
# A container's image may tell dpkg to leave out manuals.
rm -f etc/dpkg/dpkg.cfg.d/*
ip link set lo up
exec chroot . sh -c 'echo ready; exec cat'
