#!/bin/sh
# Keeps a repository's prebuilt kernel modules current. For each line of a list, a container installs
# its distribution's newest kernel headers and exports the modules, unless the repository has them.
set -eu

usage() {
	cat <<'END'
Usage: gpu-stack-export-modules REPOSITORY LIST [CHANNEL]
Exports the missing kernel modules in containers, with podman, and publishes them. LIST has lines of
  IMAGE  PACKAGE[,PACKAGE...]  DRIVER  FLAVOUR  [ARCHITECTURE]
where the packages bring the newest kernel's headers. An architecture other than this machine's needs
qemu-user-static. CHANNEL is stable or testing.
Exit status: 0 success, 1 a line failed and the others were done, 2 bad usage.
END
}

# shellcheck disable=SC2016
IN_CONTAINER='
	channel=$1 packages=$2 driver=$3 flavour=$4
	export DEBIAN_FRONTEND=noninteractive
	if command -v apt-get >/dev/null; then
		apt-get -qq update
		install="apt-get -qq install --no-install-recommends"
	elif command -v zypper >/dev/null; then
		install="zypper --quiet --non-interactive install --no-recommends"
	else
		install="$(command -v dnf || echo yum) -q -y install"
	fi
	# One at a time, since a package such as epel-release brings the source of the next.
	for package in $(echo "$packages" | tr , " ") dkms gcc make tar gzip; do
		$install "$package" >/dev/null
	done
	sh /repository/setup.sh --channel "$channel" --modules dkms /repository >/dev/null
	gpu-doctor module --export /exports --if-missing --driver "$driver" --module "$flavour"'

# export_and_publish IMAGE PACKAGES DRIVER FLAVOUR ARCHITECTURE: the last may be empty.
export_and_publish() {
	exports=$(mktemp -d "$work/XXXXXX") && chmod 755 "$exports" || return
	# The container sees public/ alone, and never the keys.
	podman run --rm ${5:+"--arch=$5"} --security-opt label=disable \
		--volume "$repository/public:/repository:ro" --volume "$exports:/exports" \
		-- "$1" sh -ec "$IN_CONTAINER" sh "$channel" "$2" "$3" "$4" || return
	find "$exports" -maxdepth 1 -type f -name 'gpu-stack-modules-*' -exec \
		gpu-stack build --repo "$repository" --channel "$channel" {} +
}

case $#:${1:-}:${3:-stable} in
1:--help:*) usage && exit ;;
[23]:*:stable | 3:*:testing) list=$2 channel=${3:-stable} ;;
*) usage >&2 && exit 2 ;;
esac
[ -f "$1/public/setup.sh" ] || { echo "${0##*/}: $1 is not a repository that has published anything" >&2 && exit 1; }
[ -f "$list" ] || { echo "${0##*/}: $list is not a file" >&2 && exit 1; }
repository=$(cd "$1" && pwd)
work=$(mktemp -d /var/tmp/gpu-stack-XXXXXX)
trap 'rm -rf "$work"' EXIT
# Started by root, gpu-stack becomes the user who owns the repository.
chmod 755 "$work"
# An editor may have left a byte order mark, CRLF line ends or no last line end.
LC_ALL=C sed '1s/^\xef\xbb\xbf//; s/\r$//; s/\xc2\xa0/ /g; s/#.*//' <"$list" >"$work/list"

# podman gives an image's name to the architecture that it pulled last, so a mixed list names each.
native=
[ -z "$(awk 'NF > 4' "$work/list")" ] || native=$(uname -m)

status=0 number=0
while read -r image packages driver flavour architecture || [ -n "$image" ]; do
	number=$((number + 1))
	[ -n "$image" ] || continue
	case $flavour:$architecture in
	*:*[!a-z0-9_]*) problem="expected at most one architecture after the flavour" ;;
	open:* | proprietary:*)
		echo "Driver $driver, $flavour, for $packages of $image${architecture:+ on $architecture}:"
		export_and_publish "$image" "$packages" "$driver" "$flavour" "${architecture:-$native}" </dev/null &&
			continue
		problem="no modules were published"
		;;
	*) problem="expected IMAGE PACKAGES DRIVER, and open or proprietary" ;;
	esac
	echo "${0##*/}: $list:$number: $problem" >&2
	status=1
done <"$work/list"
exit "$status"
