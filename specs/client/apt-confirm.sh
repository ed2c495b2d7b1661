#!/bin/sh
# apt's DPkg::Post-Invoke hook. It fails the run only when gpu-doctor had to take a new driver back.
# {{> scripts/parts/timeout.sh}}
[ -e /var/lib/gpu-stack/move/journal ] || exit 0
with_move_timeout /usr/bin/gpu-doctor guard --confirm </dev/null
[ $? -ne 1 ]
