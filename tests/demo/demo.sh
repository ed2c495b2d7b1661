#!/bin/bash
# Syncs a lab's file against a stand-in for NVIDIA's site, and installs a stack from the result with
# real apt, in a throwaway root that has a simulated card. With FROM=folder, the lab's file names
# the user's own downloads instead.
set -eu
((EUID == 0)) || exec sudo env "BUILD=${BUILD:-}" "FROM=${FROM:-}" "$0"

# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/downloads.sh
source "$TOP/tests/lib/downloads.sh"
# shellcheck source=tests/lib/sync.sh
source "$TOP/tests/lib/sync.sh"

heading() {
	printf '\n== %s\n' "$*"
}

indent() {
	sed 's/^./  &/'
}

# show COMMAND: runs it in the root's login shell.
show() {
	printf '$ %s\n' "$1"
	in_root bash -lc "$1" 2>&1 | indent
}

# show_briefly COMMAND: like show, but leaves what the command prints in ./log.
show_briefly() {
	printf '$ %s\n' "$1"
	in_root bash -lc "$1" >log 2>&1
}

# The subshell stops the server when it ends. The server and `sync` have a network of their own, so
# nothing can reach NVIDIA.
sync_lab() (
	serve_nvidia nvidia
	if [[ -n $downloads ]]; then
		heading "The lab's file, with your own downloads"
		echo "files: [$(jq -n --arg path "$downloads" '$path')]" >lab.yaml
	else
		heading "The lab's file. Only the demo needs its last line, a stand-in for NVIDIA's site"
		fixtures <<-'END'
			from nvidia_site import *
			add_driver("nvidia", "580.95.05")
			add_tesla_driver("nvidia", "535.274.02")
			add_companions("nvidia", "580.95.05", nvlsm="2025.06.6")
			add_cuda("nvidia", "13.0.2")
			add_library("nvidia", "cudnn", "cudnn", "9.14.0.64", "12", "13")
		END
		write_lab_file 'drivers: [580]' 'stacks:' '  - cuda: 13.0' '    with: {cudnn: 9}'
	fi
	echo '$ cat lab.yaml'
	indent <lab.yaml
	heading "One command makes a signed apt and yum repository of it"
	echo '$ gpu-stack sync --repo repo --accept-license lab.yaml'
	"${ISOLATED[@]}" gpu-stack sync --repo repo --accept-license lab.yaml 2>&1 | indent
)

newest_series() {
	gpu-stack list --repo repo | sed -En 's/^gpu-stack-([0-9]+\.[0-9]+) .*/\1/p' | sort -V | tail -n 1
}

# create_client SERIES: an H100 needs CUDA 11.8, so an older stack gets a card of its own time.
create_client() {
	local name=H100 device=$H100
	dpkg --compare-versions "$1" ge 11.8 || name="GTX 1080" device=$GTX_1080
	heading "A client's two commands, in a throwaway Debian 12 with a simulated $name"
	[[ -e $CACHE/debian-bookworm.done ]] || echo "(The first run makes that root, which takes a few minutes.)"
	client_root apt repo "$device"
	# Real downloads need libraries that stand-ins do not.
	[[ -z $downloads ]] || root_enable_debian
}

install_stack() {
	local series=$1
	show_briefly "apt install -y gpu-stack-$series" && return
	grep -q 'gpu-doctor refused' log || fail "$(cat log)"
	sed -n '/^Need to get\|^Get:\|^Fetched/,$ { /^Need to get\|^Get:\|^Fetched\|^E: /!s/^/  /p }' log
	heading "The guard refused, so the toolkit goes in alone"
	show_briefly "apt install -y gpu-stack-$series-toolkit" || fail "$(cat log)"
}

downloads=${FROM:+$(realpath -e -- "${FROM/#\~/$HOME}")}
scratch=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"

sync_lab
series=$(newest_series)
[[ -n $series ]] || fail "There is no CUDA toolkit among these downloads, so no stack to install."
create_client "$series"
show "sh $SETUP"
install_stack "$series"
client_packages gpu-stack- | indent

heading "The result"
show "nvcc --version | tail -n 1"
show "ldconfig -p | grep -E 'libcud(a|art|nn)\.so\.' | tr -d '\t'"
show "dkms status"
echo
echo "The root and the repository are now deleted; this machine's own driver was never touched."
