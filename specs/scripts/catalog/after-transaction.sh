# shellcheck shell=sh
# {{> scripts/parts/timeout.sh}}
# A plugin does not run in the transaction that installs it.
[ ! -x /usr/bin/gpu-doctor ] || with_timeout /usr/bin/gpu-doctor driver --refresh || true
