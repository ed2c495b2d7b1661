#!/bin/bash
# How `gpu-stack sync` fetches what NVSwitch hosts need beside a driver.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/sync.sh"

readonly INDEXES=nvidia/developer.download.nvidia.com/compute/nvidia-driver/redist
readonly WHOLE="580-fabricmanager 580.82.07 580-imex 580.82.07 580-nscq 580.82.07 nvlsm 2025.06.6"

set_up() {
	fixtures <<-'EOF'
		from nvidia_site import *
		add_driver("nvidia", "580.82.07")
		add_companions("nvidia", "580.82.07", nvlsm="2025.06.6")
		add_tesla_driver("nvidia", "535.274.02")
		add_companions("nvidia", "535.274.02", imex=None)
	EOF
}

companions() {
	repo_packages repo |
		sed -En 's/^gpu-stack-(driver-)?([0-9]+-(fabricmanager|nscq|imex)|nvlsm) ([0-9.]+).*/\2 \4/p' | sort | xargs
}

test_a_driver_brings_its_companions_and_takes_them_along() {
	start_nvidia
	write_lab_file 'drivers: [580, 535]'
	sync_to repo --dry-run
	expect_contains "$output" "Would publish to stable: nvlsm-linux-x86_64-2025.06.6-archive.tar.xz"
	sync_to repo
	expect_equal "$(companions)" "535-fabricmanager 535.274.02 535-nscq 535.274.02 $WHOLE"
	expect_contains "$output" $'driver 535: 535.274.02\n  left out (NVIDIA has none for this release): imex, nvlsm'
	expect_no_match -E 'nvsdm|nvidia_driver' server.log
	forget_requests
	sync_to repo
	expect_equal "$(requests)" ""

	echo "== an index without nvlsm, and with an NSCQ of another driver"
	release add_driver '"580.95.05"' add_companions '"580.95.05", libnvidia_nscq="580.82.07"'
	write_lab_file 'drivers: [580]'
	sync_to repo --update
	expect_equal "$(companions)" "580-fabricmanager 580.95.05 580-imex 580.95.05 nvlsm 2025.06.6"
	expect_contains "$output" "none for this release): libnvidia_nscq"
	gpu-stack verify --repo repo
}

test_a_driver_under_files_is_said_to_lack_its_fabric_manager() {
	start_nvidia
	mkdir downloads
	find nvidia/ -name 'NVIDIA*580.82.07.run' -exec cp {} downloads \;
	write_lab_file 'files: [downloads]' 'nvswitch: yes'
	sync_to repo
	expect_contains "$output" "driver 580.82.07 has no fabric manager"
	write_lab_file 'files: [downloads]' 'nvswitch: yes' 'drivers: [580.82.07]'
	sync_to repo
	expect_lacks "$output" "no fabric manager"
	expect_equal "$(companions)" "$WHOLE"
	expect_status 0 gpu-stack remove --repo repo --dry-run gpu-stack-nvlsm
	expect_contains "$output" "It stays out until"

	find nvidia/ -name 'fabricmanager*580.82.07*' -exec cp {} downloads \;
	write_lab_file 'files: [downloads]' 'nvswitch: yes'
	sync_to repo
	expect_lacks "$output" "no fabric manager"
}

test_a_lab_with_nvswitch_keeps_to_releases_with_a_fabric_manager() {
	start_nvidia
	release add_driver '"580.95.05"'
	write_lab_file 'drivers: [580]'
	sync_to repo
	expect_equal "$(offered repo)/$(companions)" "driver 580.95.05/"
	expect_contains "$output" "no fabric manager for driver 580.95.05, so hosts with an NVSwitch cannot use it. \
It has one for 580.82.07, which 'nvswitch: yes'"

	echo "== only --update takes a newer one, and one whose driver is not there yet is passed over"
	release add_driver '"580.105.08"' add_companions '"580.105.08"' add_companions '"580.126.09"'
	write_lab_file 'drivers: [580]' 'nvswitch: yes'
	sync_to repo
	expect_equal "$(offered repo)/$(companions)" "driver 580.82.07/$WHOLE"
	forget_requests
	sync_to repo
	expect_equal "$(requests)" ""
	sync_to repo --update
	expect_equal "$(offered repo)" "driver 580.105.08"

	echo "== a release that is named in full is taken as it is"
	write_lab_file 'drivers: [580, 580.95.05]' 'nvswitch: yes'
	sync_to repo
	expect_equal "$(offered repo)" "driver 580.95.05; driver 580.105.08"
	expect_contains "$output" "no fabric manager for driver 580.95.05"
}

test_a_stale_cache_takes_no_companion_away() {
	local key
	start_nvidia
	for key in '' 'nvswitch: yes'; do
		write_lab_file 'drivers: [580]' "$key"
		sync_to repo
		mv "$INDEXES" indexes
		[[ -z $key ]] || release add_driver '"580.95.05"'
		sync_to repo --update
		expect_contains "$output" "Nothing changed"
		expect_equal "$(companions)" "$WHOLE"
		mv indexes "$INDEXES"
	done
}

test_a_lab_can_do_without() {
	start_nvidia
	write_lab_file 'drivers: [580]'
	sync_to repo
	echo nvidia-driver/redist 500 >faults
	expect_untouched repo/public "'nvswitch: no' does without it" run_sync repo --update --retry-for 0
	write_lab_file 'drivers: [580]' 'nvswitch: no'
	sync_to repo
	expect_equal "$(offered repo)/$(companions)" "driver 580.82.07/"
	sync_to repo --update
	expect_contains "$output" "Nothing changed"
	write_lab_file 'nvswitch: perhaps'
	expect_untouched repo/public "lab.yaml:1: nvswitch must be yes or no" run_sync repo
}

test_a_fault_publishes_no_driver_without_them() {
	local fault
	start_nvidia
	write_lab_file 'drivers: [535]'
	sync_to repo
	write_lab_file 'drivers: [535, 580]'
	for fault in 'redist/$ 500' 'redistrib_580 '{404,page} 'fabricmanager-linux 404' 'nvlsm-linux flip'; do
		echo "$fault" | tee faults
		rm -rf repo/.incoming
		expect_untouched repo/public "gpu-stack: " run_sync repo --retry-for 0
	done
}

test_an_earlier_lock_gives_the_same_packages_until_an_update() {
	start_nvidia
	write_lab_file 'drivers: [580]'
	sync_to first
	# This is the lock of a release that knew no companions.
	jq '.entries[].downloads |= .[:1]' lab.lock | tee earlier >lab.new
	mv lab.new lab.lock
	sync_to repo
	expect_equal "$(offered repo)/$(companions)" "driver 580.82.07/"
	cmp earlier lab.lock
	sync_to repo --update
	expect_equal "$(companions)" "$WHOLE"
}

test_what_an_earlier_recipe_skipped_is_taken_by_the_next_build() {
	local name
	mkdir -p specs/recipes/downloads
	for name in nscq imex nvlsm; do
		echo "{skip: it goes with the driver, match: [\"*$name-linux-*/**\"]}" >"specs/recipes/downloads/$name-archive.yaml"
	done
	cp -a "$SHARED/$INDEXES" downloads
	rm -r downloads/*/*/*535* downloads/*535*
	build_into repo --specs specs downloads
	expect_equal "$(companions)" "580-fabricmanager 580.82.07"
	rm specs/recipes/downloads/*
	build_into repo --specs specs downloads
	expect_equal "$(companions)" "$WHOLE"
}

run_tests "$@"
