#!/bin/bash
# The Ansible role, run over ssh by a real ansible-playbook.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/cluster.sh
source "$TOP/tests/lib/cluster.sh"

BOOTED_DOWNLOADS+=(cuda-linux.9.2.88-1.run cudnn-9.2-linux-x64-v7.6.5.32.tgz)
readonly STACKS='gpu_stack_versions: ["9.2", "12.2"], gpu_stack_default: "9.2"'

# play [JSON [OPTION...]]
play() {
	on_head "$(playbook site "gpu_stack_url: 'file:///srv/gpu/public', ${1:-}" "${@:2}")"
}

# Any reader of rpm's database touches its -shm file.
files_of_node() {
	in_root find /etc /usr /var /boot /opt -xdev ! -type d ! -name '*-shm' -printf '%p %s %T@\n' | sort | nonempty
}

# expect_check STATUS JSON: in check mode, it ends with that status and changes no file.
expect_check() {
	files_of_node >before
	expect_status "$1" play "$2" --check
	files_of_node | diff before -
}

expect_nothing_to_do() {
	expect_check 0 "$1"
	expect_contains "$output" " changed=0 "
	expect_status 0 play "$1"
	expect_contains "$output" " changed=0 "
}

remove_cards() {
	rm -r "${ROOT:?}/host/sys/bus/pci/devices"
	host_pci_bus "$ROOT/host"
}

driver_only_node() {
	local node="gpu_stack_driver: $FIRST, gpu_stack_modules: dkms, gpu_stack_driver_parts: [docs],
		gpu_stack_packages: [gpu-stack-9.2-runtime], gpu_stack_reboot: true"
	local options='gpu_stack_module_options: {nvidia: NVreg_RestrictProfilingToAdminUsers=0}'
	cluster_create bare "$1" gpu1
	root_file /etc/modprobe.d/nvidia-site.conf '# By hand'
	expect_check 0 "$node, $options"
	expect_contains "$output" "Would install gpu-stack-9.2-runtime"
	expect_contains "$output" "gpu1: reboot needed"

	expect_status 0 play "$node, $options"
	expect_node gpu1 "$FIRST"
	expect_contains "$(events)" $'gpu1 reboot\ngpu1 test'
	expect_equal "$(client_packages 'gpu-stack-(9|.*docs)')" "gpu-stack-9.2-runtime 9.2.88"$'\n'"gpu-stack-driver-535-docs $FIRST"
	expect_contains "$(in_root modprobe --showconfig)" "options nvidia NVreg_RestrictProfilingToAdminUsers=0"
	in_root grep -x 'modules = dkms' /etc/gpu-stack/doctor.conf
	expect_nothing_to_do "$node, $options"

	echo "== removal"
	expect_check 0 "gpu_stack_state: absent"
	expect_contains "$output" "Would remove"
	expect_status 0 play "gpu_stack_state: absent"
	expect_equal "$(client_packages gpu-)" ""
	expect_equal "$(in_root cat /etc/modprobe.d/nvidia-site.conf)" "# By hand"
	client_is_clean
	expect_nothing_to_do "gpu_stack_state: absent"
}
for_each_manager driver_only_node apt dnf zypper

test_stacks() {
	cluster_create bare apt gpu1
	expect_check 0 "$STACKS"
	expect_status 0 play "$STACKS, gpu_stack_driver: '$FIRST', gpu_stack_addons: [docs]"
	expect_contains "$output" "gpu1: reboot needed"
	expect_driver "$FIRST"
	expect_equal "$(client_packages 'gpu-stack-[0-9.]+-docs' | wc -l)" 2
	expect_equal "$(in_root realpath /usr/local/cuda)" /usr/local/cuda-9.2
	expect_nothing_to_do "$STACKS, gpu_stack_driver: '$FIRST', gpu_stack_addons: [docs]"

	echo "== a stack goes, so that an older driver can come"
	expect_check 0 "$STACKS, gpu_stack_driver: '535'"
	expect_lacks "$output" " changed=0 "
	expect_check 2 "$STACKS, gpu_stack_driver: '470'"
	expect_status 0 play 'gpu_stack_versions: ["9.2"], gpu_stack_absent_versions: ["12.2"], gpu_stack_driver: "470"'
	expect_driver "$OLD_BRANCH"
	expect_equal "$(client_packages gpu-stack-12)" ""
}

test_new_options_need_a_reboot_until_there_was_one() {
	local options='gpu_stack_module_options: {nvidia: NVreg_EnableMSI=0}'
	cluster_create driver apt gpu1
	expect_status 2 play 'gpu_stack_module_options: {nvidia: "a=1\ninstall nvidia /bin/true"}'
	expect_contains "$output" "to one line of options"
	expect_status 0 play "$options"
	expect_contains "$output" "gpu1: reboot needed"
	expect_status 0 play "$options, gpu_stack_reboot: true"
	expect_contains "$(events)" "gpu1 reboot"
}

test_options_with_which_the_module_does_not_load() {
	local play='gpu_stack_reboot: true, gpu_stack_settle_timeout: 3, gpu_stack_module_options'
	cluster_create driver apt gpu1
	root_script /etc/booted/before-load/options '[[ $* != *Mode=rw* ]]'
	root_file /etc/modprobe.d/nvidia-site.conf '# By hand'
	expect_status 2 play "$play: {nvidia: NVreg_DeviceFileMode=rw}"
	expect_contains "$output" "the module does not load. The file is as it was"
	expect_equal "$(in_root cat /etc/modprobe.d/nvidia-site.conf)" "# By hand"

	echo "== in another file"
	root_file /etc/modprobe.d/other.conf 'options nvidia NVreg_DeviceFileMode=rw'
	expect_status 2 play "$play: {nvidia: NVreg_EnableMSI=0}"
	expect_contains "$output" "gpu1 would boot without its driver"
	expect_lacks "$(events)" reboot

	echo "== a host that has booted with them"
	in_root sh -ec 'mv /etc/modprobe.d/other.conf /etc/modprobe.d/nvidia-site.conf
		sed -i -e "1i # BEGIN $1" -e "\$a # END $1" /etc/modprobe.d/nvidia-site.conf
		reboot' sh "gpu_stack_module_options, from Ansible"
	expect_status 1 in_root gpu-doctor check
	expect_status 0 play "$play: {nvidia: NVreg_DeviceFileMode=0660, nvidia-drm: NVreg_EnableMSI=0}"
	expect_node gpu1 "$FIRST" open
}

test_bare_host_refuses_bad_options_too() {
	cluster_create bare apt gpu1
	expect_status 2 play 'gpu_stack_module_options: {nvidia: NVreg_DeviceFileMode=rw}'
	expect_contains "$output" "The file is as it was"
	in_root test ! -e /etc/modprobe.d/nvidia-site.conf
}

test_failed_run_leaves_no_old_report_and_no_unknown_card() {
	local reports=head/changes/root/reports
	cluster_create driver apt gpu1
	mkdir "$reports"
	echo old | tee "$reports"/gpu{1,2}.json
	expect_status 2 play 'gpu_stack_gpus: [b20O]' --check
	expect_error play 'gpu_stack_gpus: [b20O], gpu_stack_reports: reports' -i gpu2,
	expect_contains "$output" "'b20O' is not a card"
	expect_lacks "$(in_root cat /etc/gpu-stack/doctor.conf)" b20O
	expect_equal "$(jq -r .driver.version "$reports/gpu1.json")" "$FIRST"
	expect_equal "$(wc -c <"$reports/gpu2.json")" 0
}

test_host_without_gpu_takes_toolkits_or_is_an_image() {
	cluster_create bare apt gpu1
	remove_cards
	expect_status 2 play "$STACKS"
	expect_contains "$output" no-gpu
	expect_status 2 play "gpu_stack_driver: $FIRST"
	expect_contains "$output" no-gpu
	expect_status 0 play
	expect_contains "$output" "no driver was installed: it has no NVIDIA GPU"
	expect_equal "$(client_packages 'gpu-stack-([0-9]|driver)')" ""
	expect_check 0 "$STACKS, gpu_stack_ignore: [no-gpu]"
	expect_status 0 play "$STACKS, gpu_stack_toolkit_only: true"
	expect_contains "$(client_packages)" gpu-stack-9.2-toolkit
	expect_equal "$(client_packages gpu-stack-driver)" ""

	echo "== an image, built on this machine"
	expect_status 0 play 'gpu_stack_gpus: [h100], gpu_stack_test: false'
	expect_contains "$(client_packages gpu-stack-driver)" "gpu-stack-driver-535 $UPDATE"
	expect_lacks "$output" ": reboot needed"
}

test_another_packagers_driver_stays() {
	cluster_create bare apt gpu1
	add_foreign driver "$FIRST"
	expect_status 0 play
	expect_contains "$output" "no driver was installed: it has one that is not ours"
	expect_status 2 play "gpu_stack_driver: $FIRST"
	expect_contains "$output" "gpu-doctor migrate"
	expect_equal "$(client_packages gpu-stack-driver)" ""
}

test_gpu_doctor_that_cannot_install() {
	cluster_create bare apt gpu1
	in_root rm /usr/local/bin/gpu-doctor
	root_script /usr/local/bin/gpu-doctor '[[ $* != *--install* && $* != *--help* ]] || exit 2' \
		'exec /usr/bin/gpu-doctor "$@"'
	expect_status 0 play "gpu_stack_driver: $FIRST, gpu_stack_driver_module: open"
	expect_driver "$FIRST" open
}

test_ansible_lint() {
	cp -r "$TOP/specs/ansible/." .
	HOME=$PWD expect_status 0 ansible-lint --offline --nocolor --profile production ./*.yml roles/gpu_stack </dev/null
	expect_lacks "$output" "on 1 files"
}

run_tests "$@"
