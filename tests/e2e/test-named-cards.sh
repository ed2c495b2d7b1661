#!/bin/bash
# An image names the cards that it is for, with `gpus` in doctor.conf or GPU_STACK_GPUS.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/driver-only.sh
source "$TOP/tests/lib/driver-only.sh"
source "$TOP/tests/lib/doctor.sh"

unset GPU_STACK_GPUS
readonly KERNEL=5.15.0-25-generic

# make_image [DEVICE...]: a chroot on a machine with those cards.
make_image() {
	make_host host ubuntu 22.04 "$KERNEL" "$@"
	rm -r host/run/udev host/proc/1
	host_file host /proc/sys/kernel/osrelease 6.1.0-1-builder
}

set_gpus() {
	host_file host /etc/gpu-stack/doctor.conf "gpus = $1"
}

# expect_cards LIST DEVICES
expect_cards() {
	GPU_STACK_GPUS=$1 capture gpu-doctor check --root host --json --driver 580
	expect_fact '[.gpus[].device] | join(" ")' "$2"
	expect_lacks "$output" bad-setting
	expect_lacks "$output" no-gpu
}

test_names_architectures_and_ids() {
	make_image "$TESLA_K80"
	expect_cards h100,2331 "2330 2331"
	expect_cards '"RTX 4090", rtx_a6000 ,4090, a6000' "2684 2230 2684 2230"
	expect_cards "NVIDIA GeForce RTX 3090 Ti, Tesla V100-SXM2-32GB, NVIDIA RTX 6000 Ada Generation" "2203 1db5 26b1"
	expect_cards "a100, B200" "20b0 2901"
	expect_cards "10de:2080, 0x1DB1" "2080 1db1"
	expect_cards Hopper,volta "2330 1db1"
	expect_fact '[.gpus[].address] | unique | tostring' "[null]"
}

test_every_name_leads_to_a_known_chip() {
	local names
	make_image
	names=$(grep -v '^#' "$TOP/specs/gpu-names.tsv" | tail -n +2)
	GPU_STACK_GPUS=$(cut -f 1 <<<"$names" | paste -sd ,) capture gpu-doctor check --root host --json --toolkit 12.2
	expect_fact '.gpus[] | select(.chip) | "\(.name)\t\(.device)"' "$names"
}

# expect_bad_name LIST TEXT...
expect_bad_name() {
	set_gpus "$1"
	expect_status 1 gpu-doctor check --root host --json --driver 535
	expect_fact '.findings[] | select(.id == "bad-setting") | .level' refuse
	expect_finding bad-setting /etc/gpu-stack/doctor.conf:1 "${@:2}"
}

test_a_bad_name_is_refused() {
	make_image "$TESLA_T4"
	expect_bad_name "h100, h1000" "'h1000' is not a card"
	expect_bad_name "h100 a100" "commas"
	expect_bad_name 3080 ambiguous "RTX 3080, RTX 3080 Ti, 10de:3080"
	expect_bad_name "rtx 6000" ambiguous "Quadro RTX 6000, RTX 6000 Ada"
	expect_bad_name nvidia "'nvidia' is not a card"
	expect_bad_name nvswitch "name the cards too"
}

test_the_named_cards_are_judged_and_not_the_builders() {
	make_image "$TESLA_K80"
	set_gpus h100
	expect_clean --driver 535
	expect_check 1 refuse:driver-older-than-gpu --driver 470
	GPU_STACK_GPUS=v100 expect_check 1 refuse:module-flavour --driver 535 --module open
	expect_status 0 gpu-doctor check --root host --driver 535
	expect_contains "$output" "H100 (10de:2330), as /etc/gpu-stack/doctor.conf:1 says"
}

test_a_booted_node_goes_by_its_own_cards() {
	make_node
	set_gpus "b200, nvswitch"
	expect_clean
	expect_fact '[.gpus[].device, .host.nvswitches] | join(" ")' "$TESLA_V100 0"
	expect_check 1 refuse:module-flavour --driver 580 --module open
	GPU_STACK_GPUS=b200 expect_check 1 refuse:module-flavour --driver 580 --module open
	set_gpus h1000
	expect_check 0 warn:bad-setting

	set_gpus v100
	rm -r host/sys/bus/pci/devices/0000:01:00.0
	expect_status 1 gpu-doctor check --root host --json
	expect_finding no-gpu "no NVIDIA GPU"
}

test_an_image_for_a_board_is_built_without_a_card() {
	client_root apt "$SHARED/repo"
	expect_status 1 in_root sh "$SETUP" --gpus h1000
	expect_contains "$output" "'h1000' is not a card"
	expect_status 2 in_root sh "$SETUP" --gpus $'h100\nignore = no-gpu'
	expect_status 0 in_root sh "$SETUP" --gpus "h100, nvswitch"
	expect_contains "$output" "names: h100, nvswitch"
	expect_contains "$output" "$DRIVER-fabricmanager"
	expect_refusal in_root env GPU_STACK_GPUS=k80 apt-get -y install "$DRIVER"
	expect_contains "$output" gpu-dropped
	expect_contains "$output" K80
	expect_status 0 install_driver
	expect_driver "$UPDATE"
	expect_equal "$(client_packages "$DRIVER-fabricmanager")" "$DRIVER-fabricmanager $UPDATE"
	in_root test ! -e /var/log/gpu-stack-overrides.log
}

run_tests "$@"
