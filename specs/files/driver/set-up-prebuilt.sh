#!/bin/sh
# On a host with prebuilt modules nothing is built. This has each kernel find those that are installed,
# and the first time that there are any, prepares the next boot. Safe to run again.
# shellcheck disable=SC2154
set -u
[ $# -eq 0 ] || { echo "$0 takes no options here: the modules are prebuilt and signed." >&2 && exit 2; }
exec </dev/null

# {{> scripts/parts/next-boot.sh}}
# {{> scripts/parts/unregister.sh}}
# {{> scripts/parts/depmod.sh}}

kernels=$(for folder in /lib/modules/*/kernel; do
	[ ! -d "$folder" ] || basename "${folder%/kernel}"
done | sort -V)

# Until some kernel has its modules, the initramfs and the outgoing driver's modules are left alone.
if [ ! -e "/lib/modules/$(echo "$kernels" | tail -n 1)/updates/gpu-stack/nvidia.ko" ]; then
	/usr/lib/gpu-stack/watch-kernels
	set -- /lib/modules/*/updates/gpu-stack/nvidia.ko
	[ -e "$1" ] || exit 0
fi
for older in "$outgoing"/*; do
	[ ! -d "$older" ] || unregister "${older##*/}"
done
for kernel in $kernels; do
	[ ! -e "/lib/modules/$kernel/updates/gpu-stack/nvidia.ko" ] || index_modules "$kernel" || exit
done
grep -qsx '{{version}} {{flavour}}' /var/lib/gpu-stack/modules-built || rm -f /var/lib/gpu-stack/modules-built
prepare_next_boot --if-needed
