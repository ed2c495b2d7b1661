# shellcheck shell=bash
# A shell test sources this file, defines test_* functions and ends with `run_tests "$@"`; arguments
# choose tests by name. Each test runs under `set -e` in an empty folder of its own. A `set_up`
# function runs once before them, in $SHARED.
#
# A test also fails when a command fails in one of its subshells, where `set -e` alone would not
# notice: `expect_lacks "$(command)" text` and `diff <(one) <(other)` fail when a command dies. Only
# a condition (`if`, `!`, or the left side of && or ||) hides a failure, and `make lint` rejects the
# checks that would pass because of that.
set -uo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$TOP/build}
# Throwaway roots, fetched files and other things that are slow to make and safe to share.
CACHE=${GPU_STACK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gpu-stack-tests}
PATH=$BUILD:$PATH
export LC_ALL=C.UTF-8
# Compiling the fixtures anew would be most of the time of each call.
unset PYTHONDONTWRITEBYTECODE
# rpmbuild's idle threads would spin on a core that another test needs.
export OMP_WAIT_POLICY=passive

# The running test's notes are files, so that its subshells can write them.
FAILURE_NOTES=/dev/null
SKIP_NOTE=/dev/null

fail() {
	printf '%s\n' "$@" >&2
	echo "a check failed in: ${FUNCNAME[*]:1}" >>"$FAILURE_NOTES"
	exit 1
}

skip() {
	echo "${*:?}" | tee "$SKIP_NOTE" >&2
	exit 1
}

# note_failure STATUS PLACE COMMAND: the ERR trap of a test and of all its subshells.
note_failure() {
	# SIGPIPE (141) only means that a reader such as `head` had seen enough.
	if [[ $1 != 141 && ! -s $SKIP_NOTE && ! ${failure_is_expected:-} ]]; then
		echo "$2: exit $1: $3" >>"$FAILURE_NOTES"
	fi
}

# capture COMMAND...: leaves all that COMMAND printed in $output and its status in $exit_status.
# A function stops at its first failing command, which it would not do as a condition.
capture() {
	local - failure_is_expected=yes
	set +e
	output=$(
		set -e
		"$@" 2>&1
	)
	exit_status=$?
}

# expect_status STATUS COMMAND...: runs COMMAND and leaves all that it printed in $output.
expect_status() {
	capture "${@:2}"
	((exit_status == $1)) || fail "exit $exit_status, not $1: ${*:2}" "$output"
}

# expect_error COMMAND...: COMMAND reports an error, with any status but those of a missing or killed
# program. What it printed is in $output, and the caller should check the cause there.
expect_error() {
	capture "$@"
	((exit_status > 0 && exit_status < 126)) || fail "exit $exit_status, not an error: $*" "$output"
}

expect_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# expect_same TEXT TEXT: for two computed texts, which would also agree if both were empty.
expect_same() {
	[[ -n $2 ]] || fail "there is nothing to compare with" "got: $1"
	expect_equal "$1" "$2"
}

# expect_contains TEXT PART...
expect_contains() {
	local part
	for part in "$2" "${@:3}"; do
		[[ -n $part ]] || fail "the text to find is empty"
		[[ $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1"
	done
}

# expect_lacks TEXT PART...
expect_lacks() {
	local part
	for part in "$2" "${@:3}"; do
		[[ $1 != *"$part"* ]] || fail "did not expect: $part" "in: $1"
	done
}

# expect_no_match GREP-ARGUMENT...: grep reads all its input and finds nothing.
expect_no_match() {
	local found status=0
	found=$(grep "$@") || status=$?
	((status == 1)) || fail "exit $status, not 1: grep $*" "$found"
}

# matching GREP-ARGUMENT...: grep, for places where finding nothing is no failure.
matching() {
	grep "$@" || (($? == 1))
}

# A filter for a list that a check loops over. It drops empty lines, and fails if none is left.
nonempty() {
	grep -a . || fail "a list is empty"
}

# with_own_mounts COMMAND...: a chroot allows no user namespace, but root needs none.
with_own_mounts() {
	if unshare --map-root-user true 2>/dev/null; then
		unshare --map-root-user --mount "$@"
	else
		unshare --mount "$@"
	fi
}

# cached NAME COMMAND...: prints $CACHE/NAME, a folder that COMMAND fills once, as its working folder.
cached() {
	local folder=$CACHE/$1 status
	shift
	mkdir -p "$CACHE"
	(
		flock 9
		[[ ! -e $folder.done ]] || exit 0
		rm -rf --one-file-system "$folder"
		mkdir "$folder"
		cd "$folder" || exit
		set -e
		"$@" 9>&- >&2
		# Bash ignores `set -e` here if a caller tests the result.
		status=$?
		((status == 0)) || exit "$status"
		touch "$folder.done"
	) 9>"$folder.lock"
	[[ -e $folder.done ]] && echo "$folder"
}

# run_step FOLDER FUNCTION: sets $verdict to passed, failed or skipped. It is not to be called as a
# condition, where bash ignores `set -e`.
run_step() {
	local status
	FAILURE_NOTES=$scratch/$2.failures SKIP_NOTE=$scratch/$2.skip
	: >"$FAILURE_NOTES"
	mkdir -p "$1"
	(
		set -eE
		shopt -s inherit_errexit
		trap 'note_failure "$?" "${BASH_SOURCE[0]##*/}:$LINENO" "$BASH_COMMAND"' ERR
		cd "$1"
		"$2"
	) >"$scratch/log" 2>&1
	status=$?
	# An unset variable ends a subshell without running the trap.
	if [[ -s $FAILURE_NOTES ]] || grep -aq ': unbound variable$' "$scratch/log"; then
		verdict=failed
	elif [[ -s $SKIP_NOTE ]]; then
		verdict=skipped
	elif ((status == 0)); then
		verdict=passed
	else
		verdict=failed
	fi
}

# print_verdict NAME: prints the last step's result as TAP.
print_verdict() {
	case $verdict in
	passed) echo "ok - $1" ;;
	skipped) echo "ok - $1 # SKIP $(<"$SKIP_NOTE")" ;;
	failed)
		echo "not ok - $1"
		awk '{ print "#   " $0 }' "$scratch/log" "$FAILURE_NOTES"
		;;
	esac
}

run_tests() {
	local names=("$@") name verdict=passed result=0
	scratch=$(mktemp -d)
	trap 'rm -rf --one-file-system "$scratch"' EXIT
	chmod 755 "$scratch"
	SHARED=$scratch/shared
	((${#names[@]} > 0)) || mapfile -t names < <(compgen -A function test_)
	if [[ $(type -t set_up) == function ]]; then
		run_step "$SHARED" set_up
	fi
	if [[ $verdict == skipped ]]; then
		for name in "${names[@]}"; do
			print_verdict "$name"
		done
		return 0
	elif [[ $verdict == failed ]]; then
		print_verdict set_up
		return 1
	fi
	for name in "${names[@]}"; do
		run_step "$scratch/$name" "$name"
		print_verdict "$name"
		[[ $verdict != failed ]] || result=1
		rm -rf --one-file-system "${scratch:?}/$name"
	done
	return "$result"
}
