# shellcheck shell=bash
# NVIDIA's real 535 modules, exported for Debian 13's kernel. Source it after prebuilt.sh.

# shellcheck source=tests/lib/real-host.sh
source "$TOP/tests/lib/real-host.sh"

# shellcheck disable=SC2034
SUITE=trixie

# The builder has no GPU.
make_export535() {
	local driver
	driver=$(real_driver535)
	repo_create repo
	gpu-stack build --repo repo --accept-license "$driver/downloads"
	client_create apt repo
	in_root gpu-doctor module --export /root/modules.tar.gz --driver 535 --module proprietary
	mv "$ROOT/changes/root/modules.tar.gz" .
	rm -rf --one-file-system repo "$ROOT"
}

# Prints the file's path. It is made again when the code that makes it changes. Call root_create first.
real_export535() {
	local code folder
	code=$(cat "$TOP"/builder/doctor/move/export.c "$TOP"/specs/scripts/parts/{build,export}.sh | cksum)
	folder=$(ROOT_NAME=root cached "export-535-$ROOT_KERNEL-${code% *}" make_export535) && echo "$folder/modules.tar.gz"
}
