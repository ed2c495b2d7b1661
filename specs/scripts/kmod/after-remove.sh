# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
rmdir '/lib/modules/{{kernel}}/updates' '/lib/modules/{{kernel}}' 2>/dev/null || true
if [ "$1" != purge ] && [ -d '/lib/modules/{{kernel}}/kernel' ]; then
	with_build_timeout depmod -a '{{kernel}}' || true
fi
