#!/bin/bash
# Times apt's install of the real 535 driver, once through DKMS and once with prebuilt modules.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=../lib/real-export.sh
source "$TOP/tests/lib/real-export.sh"
set -e
shopt -s inherit_errexit

# seconds_to_install dkms|prebuilt: DKMS has its compiler and headers already.
seconds_to_install() {
	local start
	{
		ROOT_NAME=$1 client_root apt modules-repo "$TESLA_T4"
		in_root sh "$SETUP" --modules "$1"
		in_root gpu-doctor driver 535 --module proprietary
		in_root update-initramfs -u
		start=$EPOCHREALTIME
		client_install gpu-stack-driver-535
	} >"$1.log" 2>&1
	awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.1f", end - start }'
	expect_equal "$(client_packages "gpu-stack-driver-535-$1")" "gpu-stack-driver-535-$1 $version"
	expect_equal "$(in_root modinfo -k "$ROOT_KERNEL" -F version nvidia)" "$version"
}

driver=$(real_driver535)
version=$(version_of "$driver")
root_create apt "$SUITE"
modules=$(real_export535)
repo_create modules-repo
gpu-stack build --repo modules-repo --accept-license "$driver/downloads" "$modules" >build.log 2>&1
dkms=$(seconds_to_install dkms)
prebuilt=$(seconds_to_install prebuilt)
printf '%s\n' "### Installing driver $version" '' '| Through DKMS, s | Prebuilt, s | Times as fast |' '|---|---|---|' \
	"| $dkms | $prebuilt | $(awk "BEGIN { printf \"%.1f\", $dkms / $prebuilt }") |" ''
