# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# No plugin of zypper can refuse an upgrade, so the first package of a new driver has the modules
# built. When that fails, each of them declines. The plugin confirms the result.
if [ "$action" = upgrade ] && [ -x /usr/bin/gpu-doctor ] &&
	kill -0 "$(cat /run/gpu-stack-committing 2>/dev/null)" 2>/dev/null &&
	! grep -qs '^driver {{version}} ' /usr/share/gpu-stack/installed/*; then
	staged=0
	echo 'install {{package}} {{version}}' | with_move_timeout /usr/bin/gpu-doctor guard --stage >&2 || staged=$?
	[ "$staged" -ne 1 ] || exit 1
fi
