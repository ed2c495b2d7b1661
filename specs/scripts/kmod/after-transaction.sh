# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/depmod.sh}}
if [ -d '/lib/modules/{{kernel}}/kernel' ]; then
	index_modules '{{kernel}}'
	/usr/lib/gpu-stack/build-modules
else
	# A kernel that comes later runs depmod itself.
	rm -f "$depmod_due"'{{kernel}}'
fi
