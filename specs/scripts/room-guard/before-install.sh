# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/guard.sh}}
# Only a refusal is shown, because an earlier gpu-doctor complains of this option.
if ! refusal=$(guard --package '{{package}}={{package_version}}' 2>&1); then
	printf '%s\n' "$refusal" >&2
	exit 1
fi
