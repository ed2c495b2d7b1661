#!/bin/bash
# Publishes downloads and installs a stack from them with real apt, in a throwaway root that has a
# simulated GTX 1080. With FROM=folder, those are the user's own downloads.
set -eu
((EUID == 0)) || exec sudo env "BUILD=${BUILD:-}" "FROM=${FROM:-}" "$0"

# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

heading() {
	printf '\n== %s\n' "$*"
}

# show COMMAND: runs it in the root's login shell.
show() {
	printf '$ %s\n' "$1"
	in_root bash -lc "$1" 2>&1 | sed 's/^/  /'
}

# show_briefly COMMAND: like show, but leaves what the command prints in ./log.
show_briefly() {
	printf '$ %s\n' "$1"
	in_root bash -lc "$1" >log 2>&1
}

publish() {
	if [[ -z $downloads ]]; then
		downloads=downloads
		"$TOP/tests/fixtures/stand-ins.py" downloads cuda_8.0.27_linux.run \
			cudnn-8.0-linux-x64-v5.1.tgz NVIDIA-Linux-x86_64-{367.27,535.261.03}.run
	fi
	heading "Publishing $(find "$downloads" -type f | wc -l) downloads${FROM:+ from $FROM}"
	echo "\$ gpu-stack build --repo repo --accept-license $downloads"
	gpu-stack build --repo repo --accept-license "$downloads" 2>&1 | sed 's/^/  /'
}

# Prints 8.0 if the downloads have that series, and otherwise their newest.
choose_series() {
	in_root cat /usr/share/gpu-stack/catalog | awk '$1 == "stack" { print $2 }' | sort -V |
		awk '!found { series = $1 } $1 == "8.0" { found = 1 } END { print series }'
}

install_stack() {
	local series=$1
	show_briefly "apt-get install -y gpu-stack-$series" && return
	grep -q 'gpu-doctor refused' log || fail "$(cat log)"
	sed -n '/^Need to get\|^Get:\|^Fetched/,$ { /^Need to get\|^Get:\|^Fetched\|^E: /!s/^/  /p }' log
	heading "The guard refused, so the toolkit goes in alone"
	show_briefly "apt-get install -y gpu-stack-$series-toolkit" || fail "$(cat log)"
}

downloads=${FROM:+$(realpath -e -- "${FROM/#\~/$HOME}")}
scratch=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"

publish
heading "Setting up a throwaway Debian 12 with a simulated GTX 1080"
[[ -e $CACHE/debian-bookworm.done ]] || echo "(The first run makes that root, which takes a few minutes.)"
client_root apt repo "$GTX_1080"
# Real downloads need libraries that stand-ins do not.
[[ -z ${FROM:-} ]] || root_enable_debian
show "sh $SETUP"
series=$(choose_series)
[[ -n $series ]] || fail "There is no CUDA toolkit among these downloads, so no stack to install."
install_stack "$series"
client_packages gpu-stack- | sed 's/^/  /'

heading "The result"
show "nvcc --version | tail -n 1"
show "ldconfig -p | grep -E 'libcud(a|art|nn)\.so\.' | tr -d '\t'"
show "dkms status"
echo
echo "The root and the repository are now deleted; this machine's own driver was never touched."
