# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# {{#if has_persistenced}}
with_timeout getent passwd nvidia-persistenced >/dev/null ||
	with_timeout useradd --system --user-group --no-create-home --home-dir /nonexistent \
		--shell /bin/false --comment 'NVIDIA persistence daemon' nvidia-persistenced ||
	[ $? -eq 124 ]
# {{/if}}
[ ! -d /run/systemd/system ] || with_timeout systemctl daemon-reload || true
