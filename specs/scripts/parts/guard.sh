# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# Only a refusal stops the install: a gpu-doctor that is missing, crashes or hangs does not.
guard() {
	status=0 findings=
	[ ! -x /usr/bin/gpu-doctor ] ||
		findings=$(with_timeout /usr/bin/gpu-doctor check --quiet "$@") || status=$?
	if [ "$status" -eq 1 ]; then
		printf '%s\n' "$findings" "{{package}} was not installed." >&2
		exit 1
	fi
	# The package manager's hook leaves one of these when it has shown the warnings.
	[ -z "$findings" ] || [ -n "${GPU_STACK_WARNED:-}" ] || [ -e /run/gpu-stack-warned ] ||
		printf '%s\n' "$findings" >&2
}
