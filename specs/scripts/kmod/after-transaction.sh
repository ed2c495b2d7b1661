# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# A kernel that comes later runs depmod itself.
if [ -d '/lib/modules/{{kernel}}/kernel' ]; then
	with_build_timeout depmod -a '{{kernel}}'
	/usr/lib/gpu-stack/build-modules
fi
