#!/bin/bash
# Which driver a host gets, and that it keeps it. tests/real has the longer stories.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

set_up() {
	publish_downloads repo cuda_8.0.27_linux.run
	publish_quick_drivers repo 470.256.02 535.247.01 580.95.05
}

driver_is_chosen_held_and_defended() {
	cp -a "$SHARED/repo" repo
	client_create "$1" repo "$TESLA_K80"
	client_install gpu-stack-8.0
	expect_driver 470.256.02

	local erasing=()
	[[ $1 == apt ]] || erasing=(--allowerasing)
	expect_refusal client_install "${erasing[@]}" gpu-stack-driver-535
	expect_contains "$output" gpu-dropped
	expect_contains "$output" 470
	expect_refusal in_root gpu-doctor driver 535
	expect_contains "$output" gpu-dropped

	publish_downloads repo NVIDIA-Linux-x86_64-470.300.01.run
	client_upgrade
	in_root grep -q 470.300.01 /usr/share/gpu-stack/catalog
	expect_driver 470.256.02
}
for_each_manager driver_is_chosen_held_and_defended apt dnf

blackwell_gets_open_modules() {
	client_create "$1" "$SHARED/repo" "$RTX_5090"
	expect_refusal client_install gpu-stack-driver-470
	expect_contains "$output" driver-older-than-gpu
	expect_contains "$output" "gpu-doctor driver --install 580.95.05"
	client_install gpu-stack-8.0
	expect_driver 580.95.05 open
}
for_each_manager blackwell_gets_open_modules apt dnf

withdrawn_choice_is_explained() {
	cp -a "$SHARED/repo" repo
	publish_downloads repo NVIDIA-Linux-x86_64-470.300.01.run
	client_create "$1" repo "$TESLA_K80"
	gpu-stack rollback --repo repo
	client_refresh
	expect_refusal client_install gpu-stack-8.0
	expect_contains "$output" $'To choose again:\n  sudo gpu-doctor driver\n'
	in_root gpu-doctor driver
	expect_status 0 client_install gpu-stack-8.0
	expect_lacks "$output" "To choose again"
	expect_equal "$(grep -c 'warn *gcc-too-new' <<<"$output")" 1
	in_root test ! -e /run/gpu-stack-warned
	expect_driver 470.256.02
}
for_each_manager withdrawn_choice_is_explained apt dnf

broken_doctor_blocks_nothing_else() {
	local program
	client_create "$1" "$SHARED/repo"
	# shellcheck disable=SC2016
	for program in 'exit 1' 'kill -SEGV $$' ''; do
		in_root sh -ec 'printf "#!/bin/sh\n%s\n" "$1" >/usr/bin/gpu-doctor
			[ -n "$1" ] || rm /usr/bin/gpu-doctor' sh "$program"
		expect_status 0 client_run reinstall gpu-stack-release
		expect_lacks "$output" refused
	done
}
for_each_manager broken_doctor_blocks_nothing_else apt dnf

# Only the version is pretended. apt 1.0 takes -y for a downgrade only with --force-yes.
test_apt_1_0_goes_back_without_a_terminal() {
	publish_quick_drivers repo 535.{230.02,247.01}
	client_create apt repo "$GTX_1080"
	client_install gpu-stack-driver-535
	in_root touch /usr/lib/x86_64-linux-gnu/libapt-pkg.so.4.12
	in_root gpu-doctor driver 535.230.02 </dev/null
	expect_driver 535.230.02
	output=$(in_root grep '^Commandline: .*535.230.02' /var/log/apt/history.log)
	expect_lacks "$output" -y
}

# The host's catalog is still the old one when the package manager fails.
a_host_on_a_withdrawn_release_is_told_the_way_on() {
	publish_quick_drivers repo 535.230.02
	client_create "$1" repo "$GTX_1080"
	client_install gpu-stack-driver-535
	publish_quick_drivers repo 535.247.01
	client_refresh
	expect_status 0 client_install gpu-stack-driver-535-docs
	expect_lacks "$output" barred
	client_run remove gpu-stack-driver-535-docs

	gpu-stack remove --repo repo gpu-stack-driver-535=535.230.02
	client_refresh
	expect_refusal client_install gpu-stack-driver-535-docs
	expect_contains "$output" "driver is 535.230.02" "sudo gpu-doctor driver 535.247.01"
	expect_status 1 in_root gpu-doctor module --export /tmp/modules.tar.gz
	expect_contains "$output" "no longer has this machine's driver 535.230.02"
	in_root gpu-doctor driver 535.247.01
	client_install gpu-stack-driver-535-docs
}
for_each_manager a_host_on_a_withdrawn_release_is_told_the_way_on apt dnf

run_tests "$@"
