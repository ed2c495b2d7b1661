#!/bin/bash
# check-dependencies.sh TABLE: names each build dependency that is missing or too old. make sets
# CC, CLANG and MAKE_VERSION.
set -u

# version_of NAME MINIMUM: prints nothing for one that is missing.
version_of() {
	case $1 in
	gcc) $CC -dumpversion ;;
	clang) $CLANG -dumpversion ;;
	make) echo "$MAKE_VERSION" ;;
	# It has no option that prints its version.
	lowdown) command -v lowdown >/dev/null && echo "$2" ;;
	*) pkg-config --modversion "$1" ;;
	esac 2>/dev/null
}

status=0
while IFS=$'\t' read -r kind name minimum package _; do
	[[ $kind != \#* ]] || continue
	version=$(version_of "$name" "$minimum")
	if ! printf '%s\n' "$minimum" "$version" | sort --version-sort --check=quiet; then
		echo "gpu-stack needs $name $minimum or later (on Debian, $package), and found ${version:-none}." >&2
		status=1
	fi
done <"$1"
exit "$status"
