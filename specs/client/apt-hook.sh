#!/bin/sh
# apt's DPkg::Pre-Install-Pkgs hook. gpu-doctor is not even started for a transaction that has no
# stack or driver in it, and if it crashes or hangs, the packages' own checks still follow.
exec 2>&3
# {{> scripts/parts/timeout.sh}}
transaction=$(cat)
printf '%s\n' "$transaction" | grep -Eq '^gpu-stack-([0-9]|driver-).*\.deb$' || exit 0
printf '%s\n' "$transaction" | with_timeout /usr/bin/gpu-doctor guard --apt
case $? in
0) touch /run/gpu-stack-warned 2>/dev/null || true ;;
1) exit 1 ;;
*) exit 0 ;;
esac

# A driver that replaces another has its modules built first.
printf '%s\n' "$transaction" | grep -Eq '^gpu-stack-driver-[^ ]*-dkms .*\.deb$' || exit 0
printf '%s\n' "$transaction" | with_move_timeout /usr/bin/gpu-doctor guard --apt --stage
[ $? -ne 1 ]
