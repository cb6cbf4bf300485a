#!/bin/sh
# install.sh DIST DESTDIR PREFIX VERSION: copy a built tree to where no search path leads, and link
# to `omnivml` alone. A findable NVML or nvidia-smi makes other programs take the machine for NVIDIA's.
set -eu
dist=$1 root=$2$3 prefix=$3 version=$4
tree=$root/lib/omnivml
umask 022

install -D -t "$tree/bin" "$dist/bin/omnivml" "$dist/bin/nvidia-smi"
install -D -m 644 -t "$tree/lib" "$dist/lib/libnvidia-ml.so.1"
ln -sf libnvidia-ml.so.1 "$tree/lib/libnvidia-ml.so"
install -D -m 644 -t "$tree/lib/cuda-query" "$dist/lib/cuda-query/libcuda.so.1"
install -D -m 644 -t "$tree/include" "$dist/include/nvml.h"
install -D -m 644 -t "$tree/python" "$dist/python/sitecustomize.py"
install -D -m 644 -t "$tree/python/_omnivml_hook" "$dist"/python/_omnivml_hook/*.*

mkdir -p "$root/bin" "$root/lib/pkgconfig"
# Relative, so that the prefix can be moved; computed, because /bin is often a link to /usr/bin.
ln -sfr "$tree/bin/omnivml" "$root/bin/omnivml"
{
    # pkg-config splits at a space that is not escaped.
    printf 'prefix=%s/lib/omnivml\n' "$prefix" | sed 's/ /\\ /g'
    sed "/^prefix=/d; s|@VERSION@|$version|" packaging/omnivml.pc.in
} >"$root/lib/pkgconfig/omnivml.pc"
