# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/initramfs.sh}}
# While modules wait for another driver, the blacklist must stay in the initramfs.
if [ "$1" != purge ] && [ ! -e /lib/modprobe.d/gpu-stack.conf ] &&
	[ ! -e /usr/src/gpu-stack-outgoing ] && [ ! -e /var/lib/gpu-stack/move/journal ]; then
	refresh_initramfs
fi
