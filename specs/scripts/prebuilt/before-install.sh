# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# An earlier gpu-doctor would neither bring the modules nor hold a kernel back.
knows=0
with_timeout --quiet /usr/bin/gpu-doctor module --help >/dev/null || knows=$?
if [ "$knows" -eq 2 ]; then
	echo "{{package}} was not installed: first upgrade gpu-doctor and gpu-stack-release." >&2
	exit 1
fi
