# shellcheck shell=sh
# The seconds that one step may take. To timeout, 0 would mean for ever.
case ${GPU_STACK_TIMEOUT:-} in
'' | 0* | *[!0-9]* | ??????????*) time_limit=60 ;;
*) time_limit=$GPU_STACK_TIMEOUT ;;
esac
case ${GPU_STACK_BUILD_TIMEOUT:-} in
'' | 0* | *[!0-9]* | ?????????*) build_time_limit=3600 ;;
*) build_time_limit=$GPU_STACK_BUILD_TIMEOUT ;;
esac
time_limit_name=GPU_STACK_TIMEOUT

# with_timeout [--quiet] COMMAND...: returns the command's status, or 124 after $time_limit seconds.
# --quiet drops the command's standard error, but not the message that it was given up on.
with_timeout() (
	exec 3>&2
	if [ "$1" = --quiet ]; then
		exec 2>/dev/null
		shift
	fi
	# rpm may fill an empty root in any order.
	command -v timeout >/dev/null || exec "$@" 3>&-
	# This shell would report the KILL by quoting the script below.
	exec 4>&2 2>/dev/null
	# The output goes through cat, so that a daemon, or a process that is stuck in the kernel, holds
	# no pipe that the caller waits on. Only the command heeds TERM, so KILL follows if anything stays.
	# shellcheck disable=SC2016
	timeout -k 2 "$time_limit" sh -c '
		trap "" TERM
		exec 2>&4 3>&1 4>&-
		status=$({ {
			{ (trap - TERM && exec "$@" 2>&1 >&4 3>&- 4>&- 5>&-); echo $? >&5; } 2>/dev/null | cat >&2
		} 4>&1 | cat >&3; } 5>&1)
		case $status in "" | 124 | 137) exit 125 ;; *) exit "$status" ;; esac' sh "$@" 3>&- && exit
	status=$?
	[ "$status" -eq 124 ] || [ "$status" -eq 137 ] || exit "$status"
	echo "gpu-stack: gave up after $time_limit s ($time_limit_name) on: $*" >&3
	exit 124
)

# For one module build or one initramfs.
with_build_timeout() (
	time_limit=$build_time_limit time_limit_name=GPU_STACK_BUILD_TIMEOUT
	with_timeout "$@"
)

# For a step of gpu-doctor that has several of those, each under its own limit.
with_move_timeout() (
	# One that cannot even say its version is not worth hours of waiting.
	with_timeout "$1" --version </dev/null >/dev/null || exit 124
	build_time_limit=$((10 * build_time_limit))
	with_build_timeout "$@"
)
