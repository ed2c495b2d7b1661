#!/bin/sh
# Usage: dnf5-keep-driver PID PROTECTED
# An action cannot mark a package as wanted, so dnf5 would remove the driver with the last stack.
# This protects it for the length of a removal that does not name it.
pid=$1 protected=${2:-}
branch=$(sed -n '/^driver /{s/^driver \([0-9]*\).*/\1/p;q}' /usr/share/gpu-stack/installed/* 2>/dev/null)
[ -n "$branch" ] || exit 0
driver=gpu-stack-driver-$branch
removes=''
set -f
for word in $(tr '\0' ' ' <"/proc/$pid/cmdline"); do
	case $word in
	remove | rm | autoremove) removes=yes ;;
	*driver* | *dkms* | *prebuilt*) exit 0 ;;
	esac
	# shellcheck disable=SC2254
	case $driver in
	$word) exit 0 ;;
	esac
done
[ -z "$removes" ] || echo "conf.protected_packages=${protected:+$protected,}$driver"
