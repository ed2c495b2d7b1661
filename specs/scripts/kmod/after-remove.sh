# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/depmod.sh}}
rmdir '/lib/modules/{{kernel}}/updates' '/lib/modules/{{kernel}}' 2>/dev/null || true
if [ "$1" != purge ] && [ -d '/lib/modules/{{kernel}}/kernel' ]; then
	run_depmod '{{kernel}}' || true
fi
[ -d '/lib/modules/{{kernel}}/updates/gpu-stack' ] || rm -f "$depmod_due"'{{kernel}}'
# {{#if format = deb}}
# If the driver stays, its script warns of a kernel that is left without modules.
[ "$1" != remove ] || [ -e /var/lib/gpu-stack/move/journal ] || dpkg-trigger --no-await gpu-stack-kmod-removed
# {{/if}}
