#!/bin/bash
# Times the way from a bare node to the real driver 535 and CUDA 13.0: with prebuilt modules, with our
# packages through DKMS, with the same files as plain xz debs, and with a floor that leaves only the work
# of apt, dpkg and depmod.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=../lib/real-export.sh
source "$TOP/tests/lib/real-export.sh"
# shellcheck source=node-fixtures.sh
source "$TOP/tests/bench/node-fixtures.sh"
set -e
shopt -s inherit_errexit

# The contestants that compile take minutes, and run once.
readonly ROUNDS=3

compiles() {
	[[ $1 == dkms || $1 == plain ]]
}

# timed COMMAND...: prints its seconds. Its output is shown only if it fails.
timed() {
	local start=$EPOCHREALTIME
	expect_status 0 "$@"
	awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.2f ", end - start }'
}

# set_up_node prebuilt|dkms|plain|floor: adds the source, reads every index, and brings what DKMS needs.
set_up_node() {
	if [[ $1 == plain || $1 == floor ]]; then
		echo 'deb [trusted=yes] file:/srv/gpu ./' | in_root tee /etc/apt/sources.list.d/plain.list
	else
		in_root sh "$SETUP" --modules "$1"
	fi
	client_refresh
	! compiles "$1" || client_install dkms "linux-headers-$ROOT_KERNEL"
}

# expect_installed: every side ends with the same modules and files, and with a loader that has them.
expect_installed() {
	expect_equal "$(in_root modinfo -k "$ROOT_KERNEL" -F version nvidia nvidia-{uvm,modeset,drm,peermem} | uniq -c | xargs)" \
		"5 $version"
	expect_identical "$driver/driver" /usr/lib/x86_64-linux-gnu -path "./libcuda.so.$version"
	expect_contains "$(in_root /usr/local/cuda/bin/nvcc --version)" "release 13.0"
	expect_contains "$(in_root ldconfig -p)" libcuda.so.1 libcudart.so.13 libcusparse.so.12
	expect_contains "$(in_root modprobe --showconfig -S "$ROOT_KERNEL" | grep ^blacklist)" "blacklist nouveau"
	in_root g++ --version >/dev/null
	client_is_clean
}

# contest prebuilt|dkms|plain|floor REPO DRIVER TOOLKIT: prints the seconds for the setup and for those two packages.
contest() {
	ROOT_NAME=$1 bare_node "$2"
	expect_no_compiler
	sync
	timed set_up_node "$1"
	timed client_install "$3"
	if compiles "$1"; then
		expect_contains "$(in_root dkms status)" "nvidia/$version, $ROOT_KERNEL, x86_64: installed"
	else
		expect_no_compiler
	fi
	timed client_install "$4"
	echo
	expect_installed >&2
	rm -rf --one-file-system "${ROOT:?}"
}

# median FILE: prints the line whose sum is the middle one.
median() {
	awk '{ print $1 + $2 + $3 "|" $0 }' "$1" | sort -n | sed -n "$(((ROUNDS + 1) / 2))s/.*|//p"
}

driver=$(real_driver535)
version=$(version_of "$driver")
toolkit=$(real_cuda13_archives)
mkdir node
cd node
root_create apt "$SUITE"
modules=$(real_export535)
repo_create repo
expect_status 0 gpu-stack build --repo repo --accept-license "$driver/downloads" "$modules"
expect_status 0 gpu-stack build --repo repo --accept-license --cuda 13.0 --allow-incomplete "$toolkit/downloads"
plain_debs=$(plain_repository plain repo)
floor_debs=$(plain_repository floor repo)

for _ in $(seq "$ROUNDS"); do
	contest prebuilt repo gpu-stack-driver-535 gpu-stack-13.0-toolkit >>prebuilt.times
	contest floor "$floor_debs" plain-driver plain-toolkit >>floor.times
done
prebuilt=$(median prebuilt.times)
floor=$(median floor.times)
plain=$(contest plain "$plain_debs" plain-driver plain-toolkit)
dkms=$(contest dkms repo gpu-stack-driver-535 gpu-stack-13.0-toolkit)
printf '%s\n' "### From a bare node to driver $version and CUDA 13.0" '' \
	'| | Setup, s | Driver, s | Toolkit, s | In all, s | Times as fast |' '|---|---|---|---|---|---|'
printf '%s\n' "$plain|xz debs with DKMS" "$dkms|gpu-stack through DKMS" "$prebuilt|gpu-stack with prebuilt modules" \
	"$floor|floor" |
	awk -F '[|]' '
	{
		split($1, step, " ")
		total[NR] = step[1] + step[2] + step[3]
		driver[NR] = step[2]
		printf "| %s | %.1f | %.1f | %.1f | %.1f | %.1f |\n", $2, step[1], step[2], step[3], total[NR], total[1] / total[NR]
	}
	END { printf "\nOur driver alone installs %.1f times as fast prebuilt as through DKMS.\n\n", driver[2] / driver[3] }'
