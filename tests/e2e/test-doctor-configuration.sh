#!/bin/bash
# What surrounds the driver: each fault beside a twin that raises nothing.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/configuration.sh"

readonly SITE=/etc/modprobe.d/site.conf KERNEL=6.1.0-18-amd64 VERSION=535.261.03
readonly MODULE=/lib/modules/$KERNEL/updates/dkms/nvidia.ko.xz IMAGE=/boot/initrd.img-$KERNEL
readonly PRESERVE='options nvidia NVreg_PreserveVideoMemoryAllocations=1'

bare_host() {
	make_host host debian 12 "$KERNEL" "$TESLA_T4"
}

# installed_host [VERSION [FLAVOUR]]: it waits for its reboot.
installed_host() {
	bare_host
	host_driver host "${1:-$VERSION}" "${@:2}"
}

running_host() {
	installed_host "$@"
	host_load host "${1:-$VERSION}"
}

# before_boot PATH...: the host came up an hour ago, and had those files then.
before_boot() {
	host_file host /proc/stat "btime $(date -d '1 hour ago' +%s)"
	touch -d yesterday "${@/#/host}"
}

# expect_harmless true|false ID: the findings of that id are all marked harmless at boot, or none is.
expect_harmless() {
	expect_fact "[.findings[] | select(.id == \"$2\") | has(\"harmless_at_boot\")] | unique[]" "$1"
}

test_an_alias_that_turns_the_module_off() {
	local file=/lib/modprobe.d/blacklist-nvidia.conf
	bare_host
	host_file host $file '# alias nvidia off' 'alias nvidiafb off' 'blacklist nvidiafb' 'blacklist nvidia'
	expect_clean --driver $VERSION
	echo 'alias nvidia off' >>host$file
	expect_check 1 refuse:module-blocked --driver $VERSION
	expect_finding module-blocked "$file:5" "alias nvidia off"
	host_driver host $VERSION
	expect_check 1 refuse:module-blocked
	expect_finding module-blocked "$file:5"
	expect_fact .reboot_needed false
	expect_check 0 warn:module-blocked --driver $VERSION
	host_load host $VERSION
	expect_check 0 warn:module-blocked
	expect_harmless false module-blocked
	sed -i 5d host$file
	expect_clean
}

test_cuda_starts_without_the_display_modules() {
	running_host
	host_file host /usr/lib/xorg/modules/drivers/nvidia_drv.so
	host_file host $SITE 'alias nvidia-drm off' 'install nvidia_modeset /bin/false'
	expect_check 0 warn:module-blocked
	expect_harmless true module-blocked
	rm host$SITE
	host_file host /proc/cmdline 'ro module_blacklist=nvidia_drm,nvidia'
	expect_check 0 warn:module-blocked
	expect_harmless false module-blocked
}

# expect_kmod_agrees loads|blocked: modprobe and the doctor both say so of nvidia and nvidia-uvm.
expect_kmod_agrees() {
	local module folders=() verdict=loads
	for module in etc run usr/local/lib lib; do
		folders+=(-C "$PWD/host/$module/modprobe.d")
	done
	for module in nvidia nvidia-uvm; do
		capture modprobe --show-depends -d "$PWD/modules" -S $KERNEL "${folders[@]}" $module
		[[ $output == *"insmod "*"/$module.ko"* ]] || verdict=blocked
	done
	expect_equal "modprobe: $verdict" "modprobe: $1"
	if [[ $1 == loads ]]; then
		expect_check 3 refuse:reboot-needed
	else
		expect_check 1 refuse:module-blocked
	fi
}

make_module_tree() {
	local module folder=modules/lib/modules/$KERNEL
	command -v modprobe >/dev/null || skip "this needs kmod"
	mkdir -p $folder
	touch $folder/modules.{order,builtin,builtin.modinfo}
	for module in nvidia nvidia-uvm; do
		as -o $folder/$module.ko <<<".section .modinfo; .asciz \"name=${module/-/_}\""
	done
	depmod -b modules $KERNEL
}

test_lines_are_read_as_modprobe_reads_them() {
	local verdict text
	make_module_tree
	installed_host
	while read -r verdict text; do
		echo "With: $text"
		printf '%b\n' "$text" >host$SITE
		expect_kmod_agrees "$verdict"
	done <<-'EOF'
		blocked alias nvidia off
		blocked \talias\tnvidia_uvm  null # why
		blocked alias nvidia-* off
		blocked alias nvidi[a-c] off
		blocked alias \\\nnvi\\\ndia off
		blocked alias nvidia off\r
		blocked alias nvidia nvidia_384
		blocked install nvidia /bin/false
		blocked install nvidia-uvm /usr/bin/true
		blocked install nvidia modprobe -i nvidia-current $CMDLINE_OPTS
		loads # a comment \\\nalias nvidia off
		loads \t# alias nvidia off
		loads alias nvidia
		loads Alias nvidia off
		loads alias nouveau off\nalias char-major-195* nvidia
		loads blacklist nvidia\nblacklist nvidia-uvm
		loads install nvidiafb /bin/false\nremove nvidia /bin/false
		loads install nvidia /bin/false\nsoftdep nvidia post: nvidia-uvm
	EOF
}

test_files_are_chosen_as_modprobe_chooses_them() {
	local name
	make_module_tree
	installed_host
	for name in site.conf.bak site.conf.dpkg-old .site.conf folder.conf/site.conf; do
		host_file host /etc/modprobe.d/$name 'alias nvidia off'
	done
	expect_kmod_agrees loads
	host_file host /lib/modprobe.d/site.conf 'alias nvidia off'
	expect_kmod_agrees blocked
	host_file host /usr/local/lib/modprobe.d/site.conf
	expect_kmod_agrees loads
	host_file host /run/modprobe.d/site.conf 'alias nvidia off'
	expect_kmod_agrees blocked
	host_link host $SITE /dev/null
	expect_kmod_agrees loads
	host_file host /lib/modprobe.d/folder.conf 'alias nvidia off'
	expect_kmod_agrees blocked
}

test_other_packagers_lines_and_a_sites_script_are_no_fault() {
	bare_host
	host_file host $SITE 'install nvidia modprobe -i nvidia-current $CMDLINE_OPTS' \
		'alias nvidia-uvm nvidia_384_uvm' 'options nvidia-current NVreg_DeviceFileMode=0660'
	expect_clean --driver $VERSION
	host_libraries host $VERSION
	host_module host $KERNEL $VERSION
	expect_check 3 refuse:reboot-needed
	host_file host /proc/cmdline 'ro modprobe.blacklist=nouveau,nvidia'
	expect_check 3 "refuse:reboot-needed warn:module-blocked"
	host_driver host $VERSION
	host_file host $SITE 'install nvidia /opt/site/load-nvidia'
	expect_check 3 refuse:reboot-needed
}

test_the_kernel_rejects_the_module() {
	installed_host
	host_file host /proc/cmdline 'ro module_blacklist=nouveau,nvidiafb -- module_blacklist=nvidia'
	host_file host /proc/sys/kernel/modules_disabled 0
	expect_check 3 refuse:reboot-needed
	host_file host /proc/cmdline 'ro module_blacklist=nouveau,nvidia'
	expect_check 1 refuse:module-blocked
	expect_finding module-blocked "command line has module_blacklist=nouveau,nvidia"
	rm host/proc/cmdline
	host_file host /proc/sys/kernel/modules_disabled 1
	expect_check 1 refuse:module-blocked
	host_load host $VERSION
	expect_clean
}

test_a_card_that_is_promised_to_vfio() {
	running_host
	host_file host $SITE 'options vfio-pci ids=10de:1b80,8086:1eb8'
	before_boot $MODULE
	expect_clean
	host_file host $SITE 'options vfio-pci ids=10de:1b80,10DE:1EB8'
	expect_check 0 warn:module-blocked
	expect_finding module-blocked "$SITE:1" 0000:01:00.0 vfio_pci
	before_boot $SITE
	expect_clean
}

test_options_that_are_ignored() {
	local option
	running_host $VERSION open
	host_file host $SITE 'options nvidia NVreg_EnableMSI=0 NVreg_SomethingNew=on NVreg_RegistryDwords="a=1; b=2"' \
		'options nvidia-drm modeset=1' 'options nvidia NVreg_EnableGpuFirmware=0 # no effect'
	expect_clean
	expect_finding module-option "the open modules ignore"
	for option in NVreg_EnableMsi nvreg_enablemsi EnableMSI NVreg_EnabelMSI; do
		host_file host $SITE "options nvidia $option=0"
		expect_check 0 warn:module-option
		expect_finding module-option "$SITE:1" $option "spelt NVreg_EnableMSI"
		expect_harmless true module-option
	done
	host_file host $SITE 'options nvidia-drm NVreg_EnableMSI=0'
	expect_check 0 warn:module-option
	expect_harmless true module-option
}

test_options_that_stop_the_module() {
	local option
	installed_host
	for option in DeviceFileMode=0660 'DeviceFileGID="0x2c"' $'EnableMSI=1\r' RegisterPCIDriver=1; do
		host_file host $SITE "options nvidia NVreg_$option"
		expect_check 3 refuse:reboot-needed
	done
	for option in DeviceFileGID=video EnableMSI 'EnableMSI=1,' DeviceFileMode=0680 RegisterPCIDriver=0; do
		host_file host $SITE "options nvidia NVreg_$option"
		expect_check 1 refuse:module-option
		expect_harmless false module-option
	done
	host_file host /proc/cmdline nvidia.NVreg_RegisterPCIDriver=1
	expect_check 3 refuse:reboot-needed
}

test_early_open_modules_on_a_geforce() {
	local name=OpenRmEnableUnsupportedGpus
	running_host $VERSION open
	host_file host /proc/driver/nvidia/params "$name: 0"
	host_file host /usr/share/misc/pci.ids '#' '10de  NVIDIA' $'\t1eb8  TU104GL [Tesla T4]'
	expect_clean
	sed -i 's/Tesla T4/GeForce RTX 2080/' host/usr/share/misc/pci.ids
	expect_check 1 refuse:module-option
	expect_finding module-option "NVreg_$name=1"
	expect_harmless false module-option
	expect_check 0 warn:module-option --driver $VERSION --module open
	expect_clean --driver $VERSION --module proprietary
	expect_clean --driver 580.95.05 --module open
	host_file host $SITE "options nvidia NVreg_$name=1"
	expect_check 1 refuse:module-option
	expect_harmless true module-option
	rm host$SITE
	host_file host /proc/driver/nvidia/params "$name: 1"
	expect_clean
}

test_an_older_module_from_the_initramfs() {
	installed_host
	host_load host 535.247.01
	host_file host $IMAGE
	before_boot $IMAGE
	expect_check 3 refuse:reboot-needed
	before_boot $MODULE
	expect_check 1 refuse:initramfs-stale
	expect_finding initramfs-stale $IMAGE "sudo update-initramfs -u -k $KERNEL"
	expect_fact .reboot_needed false
	touch host$IMAGE
	expect_check 3 refuse:reboot-needed
	touch -d '2 hours ago' host$IMAGE
	expect_check 1 refuse:initramfs-stale
	expect_finding initramfs-stale "second nvidia.ko"
	host_file host /usr/bin/dracut
	expect_check 1 refuse:initramfs-stale
	expect_finding initramfs-stale "sudo dracut --force $IMAGE $KERNEL"
	rm host$IMAGE
	expect_check 1 refuse:initramfs-stale
	expect_finding initramfs-stale "not in /boot"
}

test_a_module_of_unknown_version_that_was_there_at_boot() {
	installed_host
	host_load host 535.247.01
	rm -r host/var/lib/dkms
	expect_check 3 refuse:reboot-needed
	before_boot $MODULE
	expect_check 1 refuse:driver-mismatch
}

test_a_kernel_that_the_last_boot_passed_over() {
	local later=6.1.0-20-amd64
	installed_host
	host_kernel host $later
	host_module host $later $VERSION
	rm host$MODULE
	expect_check 3 refuse:reboot-needed
	before_boot "${MODULE/$KERNEL/$later}"
	expect_check 1 refuse:driver-not-loaded
	expect_finding driver-not-loaded "boot loader start $later"
	host_load host 535.247.01
	expect_check 1 refuse:driver-mismatch
	host_module host $KERNEL $VERSION
	expect_check 3 refuse:reboot-needed
	before_boot $MODULE
	expect_check 1 refuse:initramfs-stale
	host_file host /boot/grub/grubenv "next_entry=$later"
	expect_check 3 refuse:reboot-needed
}

test_another_driver_that_a_reboot_did_not_remove() {
	local driver
	for driver in nouveau nvidiafb; do
		rm -rf host
		make_host host debian 12 $KERNEL
		host_gpu host "$TESLA_T4" $driver
		host_driver host $VERSION
		host_file host /etc/modprobe.d/gpu-stack.conf "blacklist $driver"
		before_boot $MODULE
		expect_check 3 refuse:reboot-needed
		before_boot /etc/modprobe.d/gpu-stack.conf
		expect_check 1 refuse:gpu-held-by-other-driver
		expect_finding gpu-held-by-other-driver "$driver holds" "was there at boot"
	done
}

test_kernels_that_take_no_module() {
	bare_host
	host_kernel_config host $KERNEL
	expect_clean --driver $VERSION
	sed -i /PARAVIRT/d host/boot/config-$KERNEL
	expect_check 1 refuse:kernel-kind --driver $VERSION
	expect_finding kernel-kind Xen
	host_file host /boot/config-$KERNEL '# CONFIG_MODULES is not set'
	expect_check 1 refuse:kernel-kind --driver $VERSION
	host_kernel host 6.1.0-20-amd64
	expect_check 0 warn:kernel-kind --driver $VERSION
}

test_a_real_time_kernel() {
	bare_host
	host_kernel_config host $KERNEL PREEMPT_RT
	expect_check 1 refuse:kernel-kind --driver $VERSION
	expect_finding kernel-kind PREEMPT_RT
	host_driver host $VERSION
	host_load host $VERSION
	expect_clean
	expect_check 0 warn:kernel-kind --driver $VERSION
	# DKMS does not pass this on to the build.
	host_file host /etc/dkms/nvidia.conf 'export IGNORE_PREEMPT_RT_PRESENCE=1'
	expect_check 0 warn:kernel-kind --driver $VERSION
	host_file host /etc/dkms/nvidia.conf 'MAKE[0]+=" IGNORE_PREEMPT_RT_PRESENCE=1"'
	expect_clean --driver $VERSION
}

test_a_working_host_is_told_why_its_next_kernel_has_no_module() {
	local later=6.1.0-20-rt-amd64
	running_host
	host_kernel host $later
	expect_check 0 warn:next-kernel-module
	host_kernel_config host $later PREEMPT_RT
	expect_check 0 "warn:next-kernel-module warn:kernel-kind"
}

test_a_kernel_that_debugs_its_locks() {
	bare_host
	host_kernel_config host $KERNEL DEBUG_MUTEXES LOCKDEP
	expect_check 1 refuse:kernel-kind --driver $VERSION --module proprietary
	expect_finding kernel-kind DEBUG_MUTEXES "open modules"
	expect_clean --driver $VERSION --module open
	host_catalog host "driver $VERSION proprietary" "driver $VERSION open"
	expect_clean --driver 535
	host_kernel_config host $KERNEL LOCKDEP
	expect_check 0 warn:kernel-kind --driver $VERSION --module proprietary
}

test_kernels_that_raise_a_doubt() {
	local option
	bare_host
	for option in TRIM_UNUSED_KSYMS MODULE_SIG_FORCE DRM_NOUVEAU; do
		host_kernel_config host $KERNEL $option
		expect_check 0 warn:kernel-kind --driver $VERSION
	done
	host_file host /proc/cmdline nouveau.modeset=0
	expect_clean --driver $VERSION
	host_kernel_config host $KERNEL CC_IS_CLANG
	expect_check 0 warn:kernel-compiler --driver $VERSION
	host_file host /usr/bin/clang
	expect_clean --driver $VERSION
}

test_signatures_are_enforced_without_secure_boot() {
	bare_host
	host_file host /sys/kernel/security/lockdown '[none] integrity confidentiality'
	host_file host /sys/module/module/parameters/sig_enforce N
	expect_clean --driver $VERSION
	host_file host /sys/module/module/parameters/sig_enforce Y
	expect_check 0 warn:kernel-kind --driver $VERSION
	rm host/sys/module/module/parameters/sig_enforce
	host_file host /sys/kernel/security/lockdown 'none [integrity] confidentiality'
	expect_check 0 warn:kernel-kind --driver $VERSION
	host_driver host $VERSION
	host_load host $VERSION
	expect_clean
}

test_indirect_branch_tracking() {
	bare_host
	host_kernel_config host $KERNEL X86_KERNEL_IBT
	host_file host /proc/cpuinfo $'flags\t\t: fpu ibrs ibpb'
	expect_clean --driver 470.256.02
	host_file host /proc/cpuinfo $'flags\t\t: fpu ibt ibpb'
	expect_check 0 warn:kernel-parameter --driver 470.256.02
	expect_finding kernel-parameter ibt=off
	expect_clean --driver $VERSION
	host_file host /proc/cmdline 'ro ibt=off'
	expect_clean --driver 470.256.02
}

test_memory_encryption() {
	make_host host ubuntu 20.04 "$NODE_KERNEL" "$TESLA_V100"
	expect_clean --driver 450.80.02
	host_file host /proc/cmdline 'ro mem_encrypt=on'
	expect_check 0 warn:kernel-parameter --driver 450.80.02
	expect_clean --driver 460.56
}

test_headers_that_cannot_be_used() {
	local build=host/lib/modules/$KERNEL/build name
	bare_host
	for name in Module.symvers include/generated/autoconf.h; do
		host_prepared_headers host $KERNEL
		expect_clean --driver $VERSION
		rm $build/$name
		expect_check 0 warn:headers-unusable --driver $VERSION
		expect_finding headers-unusable "lack $name"
	done
	host_prepared_headers host $KERNEL
	sed -i s/-18-/-17-/ $build/include/generated/utsrelease.h
	expect_check 0 warn:headers-unusable --driver $VERSION
	expect_finding headers-unusable "those of 6.1.0-17-amd64"
}

test_prebuilt_modules_of_another_build_of_the_kernel() {
	local package=gpu-stack-driver-535-kmod-debian-6.1.0.18.amd64-6.1.76.1
	running_host
	rm host/usr/share/gpu-stack/installed/*
	host_file host /usr/share/gpu-stack/installed/gpu-stack-driver-535-prebuilt \
		"driver $VERSION proprietary" "prebuilt $VERSION proprietary"
	host_file host /usr/share/gpu-stack/installed/$package "kmod $VERSION proprietary $package $KERNEL"
	host_deb host linux-image-$KERNEL 6.1.76-1
	expect_clean
	sed -i s/6.1.76-1/6.1.76-2/ host/var/lib/dpkg/status
	expect_check 0 warn:module-for-other-kernel
	expect_finding module-for-other-kernel 6.1.76-2
	rm -r host/proc/driver host/sys/bus/pci/devices/*/driver
	expect_check 1 refuse:module-for-other-kernel
}

test_video_memory_is_preserved_without_the_sleep_units() {
	running_host
	host_sleep_units host
	expect_clean
	host_file host $SITE "$PRESERVE"
	expect_check 0 warn:sleep-units
	expect_finding sleep-units "$SITE:1" "systemctl enable nvidia-suspend.service nvidia-resume.service"
	# Names decide the order, whatever the folder.
	host_file host /lib/modprobe.d/zz.conf "${PRESERVE%1}0"
	expect_clean
	host_file host /proc/driver/nvidia/params 'PreserveVideoMemoryAllocations: 1'
	expect_check 0 warn:sleep-units
	rm host/lib/modprobe.d/zz.conf
	host_sleep_units host enabled
	expect_clean
	host_link host /etc/systemd/system/nvidia-suspend.service /dev/null
	expect_check 0 warn:sleep-units
	host_link host /etc/systemd/system/sleep.target /dev/null
	expect_clean
}

test_suspend_notifiers_take_the_place_of_the_units() {
	local verdict version flavour notifiers
	while read -r verdict version flavour notifiers; do
		rm -rf host
		running_host "$version" "$flavour"
		host_file host $SITE "$PRESERVE ${notifiers:+NVreg_UseKernelSuspendNotifiers=$notifiers}"
		expect_check 0 "${verdict#-}"
	done <<-EOF
		- 595.45.04 open 1
		warn:sleep-units 595.45.04 open
		warn:sleep-units 595.45.04 proprietary 1
		warn:sleep-units 580.95.05 open 1
		- 615.71.09 open
		warn:sleep-units 615.71.09 open 0
	EOF
}

test_a_cdi_file_of_an_earlier_driver() {
	local path
	running_host
	for path in /etc/cdi/nvidia.yaml /run/cdi/nvidia.json /var/run/cdi/gpus.yaml; do
		host_cdi_spec host $path 535.247.01
		expect_check 0 warn:cdi-stale
		expect_finding cdi-stale 535.247.01 "sudo nvidia-ctk cdi generate --output=$path"
		mv host$path host$path.bak
		host_cdi_spec host $path $VERSION
		expect_clean
	done
	host_cdi_spec host /etc/cdi/nvidia.yaml 535.247.01
	expect_clean
	expect_finding cdi-stale "overrides it"
}

test_a_cdi_file_that_names_a_library_that_is_gone() {
	local library=libnvidia-egl-wayland.so.1.1.9
	running_host
	host_cdi_spec host /etc/cdi/nvidia.yaml $VERSION $library
	expect_check 0 warn:cdi-stale
	expect_finding cdi-stale "$library, which is gone"
	host_file host /usr/lib/x86_64-linux-gnu/$library
	host_file host /etc/cdi/other.yaml 'kind: example.com/card' 'hostPath: /usr/lib/libgone.so.1'
	expect_clean
}

test_folders_pipes_and_garbage_in_place_of_the_files() {
	local file files
	installed_host
	clutter_surroundings host
	expect_status 1 gpu-doctor check --root host
	mapfile -t files < <(find host/{boot/config-*,lib/modprobe.d,etc/{cdi,dkms},run/cdi,proc/{cmdline,cpuinfo}} -type f)
	for file in "${files[@]}"; do
		head -c 3000 /bin/sh | tr -d '\0' >"$file"
	done
	expect_status 3 gpu-doctor check --root host
	rm "${files[@]}"
	mkfifo "${files[@]}"
	expect_status 3 timeout 10 gpu-doctor check --root host
	rm "${files[@]}"
	mkdir "${files[@]}"
	expect_status 3 gpu-doctor check --root host
}

run_tests "$@"
