#!/bin/bash
# What the driver's packages hold, and what they do on hosts that are out of the ordinary.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"

readonly DRIVER=gpu-stack-driver-535 LIBDIR=/usr/lib/x86_64-linux-gnu

set_up() {
	publish_quick_drivers repo "$FIRST" "$UPDATE" 390.157
	publish_downloads repo "fabricmanager-linux-x86_64-$FIRST-archive.tar.xz"
	publish_downloads eras NVIDIA-Linux-x86_64-{180.22-pkg2,304.137,367.27,384.59,460.67,580.95.05}.run
}

debs() {
	find "$SHARED/eras/public/deb/" -regextype egrep -regex ".*/gpu-stack-driver-[0-9]+($1)_.*\.deb" |
		nonempty
}

# add_kernel RELEASE [no-headers]
add_kernel() {
	in_root mkdir -p "/lib/modules/$1/kernel"
	in_root touch "/boot/vmlinuz-$1"
	[[ -n ${2:-} ]] || in_root ln -s "/lib/modules/$ROOT_KERNEL/build" "/lib/modules/$1/build"
}

# add_program PATH SCRIPT
add_program() {
	printf '#!/bin/sh\n%s\n' "$2" | in_root sh -c 'cat >"$1" && chmod +x "$1"' sh "$1"
}

test_compute_packages_bring_nothing_of_gl_or_x() {
	local deb
	expect_equal "$(debs '' | wc -l)" 6
	for deb in $(debs '|-dkms|-open-dkms'); do
		output=$(dpkg-deb -c "$deb" && dpkg-deb -f "$deb" Depends Pre-Depends Recommends)
		expect_no_match -H --label="$deb" \
			-E 'libGL|libEGL|libglx|_drv\.so|xorg|libx11|-graphics|nvidia-(un)?install' <<<"$output"
	done
}

test_graphics_takes_no_path_of_the_distribution() {
	local deb
	expect_equal "$(debs -graphics | wc -l)" 6
	for deb in $(debs '|-graphics|-compat32'); do
		output=$(dpkg-deb --fsys-tarfile "$deb" | tar -t | grep -v /gpu-stack/)
		expect_no_match -H --label="$deb" \
			-E '/lib(GL|GLX|GLX_indirect|EGL|OpenGL|GLdispatch|GLESv1_CM|GLESv2|OpenCL|vdpau|glx|wfb)\.so' <<<"$output"
		expect_no_match -H --label="$deb" -E 'libnvidia-egl-|xorg\.conf|/usr/include' <<<"$output"
	done
}

test_every_link_leads_somewhere_and_modprobe_is_setuid() {
	local deb
	for deb in $(debs '|-graphics|-compat32'); do
		dpkg-deb -x "$deb" "$(basename "$deb" | cut -d - -f 4 | cut -d _ -f 1)"
	done
	expect_equal "$(find . -xtype l)" ""
	expect_equal "$(find . -perm /6000 | sort | xargs)" "$(echo ./{367,384,460,580}/usr/bin/nvidia-modprobe)"
	expect_contains "$(<"384$LIBDIR/libnvidia-tls.so.384.59")" tls/libnvidia-tls 2>/dev/null
	expect_contains "$(<384/usr/share/vulkan/icd.d/nvidia_icd.json)" libGLX_nvidia.so.0
	expect_contains "$(<580/usr/lib/nvidia/alternate-install-present)" gpu-stack
}

test_no_script_unloads_stops_or_reboots() {
	local deb
	for deb in $(debs '.*'); do
		dpkg-deb -e "$deb" "$(basename "$deb")"
	done
	grep -rq 'dkms remove' .
	expect_no_match -rE '^[^#]*(rmmod|modprobe -r|systemctl (stop|restart|reboot)|service .* stop|shutdown)' .
}

builds_for_the_installed_kernels() {
	client_create "$1" "$SHARED/repo" "$TESLA_T4"
	add_kernel 5.10.0-9-cloud-amd64
	add_kernel 5.10.0-8-amd64 no-headers
	add_kernel 4.19.0-1-amd64
	in_root mkdir /lib/modules/4.9.0-removed
	in_root touch /tmp/fail-4.19.0-1-amd64
	expect_status 0 client_install "$DRIVER"
	expect_contains "$output" "kernel 5.10.0-8-amd64 has no NVIDIA module"
	matching -E 'sudo (apt install linux-headers|dnf install kernel-devel)-5.10.0-8-amd64 ' <<<"$output"
	expect_contains "$output" "did not build for kernel 4.19.0-1-amd64"
	expect_lacks "$output" 4.9.0-removed
	expect_equal "$(in_root dkms status | awk -F ', ' '/installed/ { print $2 }' | xargs)" \
		"5.10.0-9-cloud-amd64 $ROOT_KERNEL"
}
for_each_manager builds_for_the_installed_kernels apt dnf

test_a_failed_build_fails_the_install_until_it_is_mended() {
	local log=/var/log/gpu-stack-build-6.2.0-1-amd64.log
	client_create apt "$SHARED/repo" "$TESLA_T4"
	add_kernel 6.2.0-1-amd64
	in_root touch /tmp/fail-6.2.0-1-amd64
	expect_status 100 client_install "$DRIVER"
	expect_contains "$output" "$log"
	expect_contains "$(in_root cat "$log")" "too new a kernel"
	expect_status 1 in_root dpkg --configure -a
	in_root rm /tmp/fail-6.2.0-1-amd64
	in_root dpkg --configure -a
	client_is_clean
	in_root test ! -e "$log"
}

test_dnf_reports_a_failed_build_and_one_command_finishes_it() {
	client_create dnf "$SHARED/repo" "$TESLA_V100"
	in_root touch "/tmp/fail-$ROOT_KERNEL" "/boot/initramfs-$ROOT_KERNEL.img"
	in_root rm /usr/sbin/update-initramfs
	add_program /usr/bin/dracut 'echo "$*" >"$3"'
	capture client_install "$DRIVER"
	expect_contains "$output" "Error in POSTTRANS scriptlet"
	expect_contains "$output" "/var/log/gpu-stack-build-$ROOT_KERNEL.log"
	in_root rm "/tmp/fail-$ROOT_KERNEL"
	in_root /usr/lib/gpu-stack/build-modules
	expect_driver "$UPDATE"
	expect_equal "$(in_root cat "/boot/initramfs-$ROOT_KERNEL.img")" \
		"--force --quiet /boot/initramfs-$ROOT_KERNEL.img.new $ROOT_KERNEL"
}

test_a_labs_patches_apply_from_the_kernel_that_they_name() {
	mkdir -p specs/patches/535
	printf '%s\n' '--- /dev/null' '+++ b/patched' '@@ -0,0 +1 @@' +all >specs/patches/535/first.patch
	printf '%s\n' '--- a/patched' '+++ b/patched' '@@ -1 +1 @@' -all +new >specs/patches/535/linux-6.1-new.patch
	"$TOP/tests/fixtures/quick-drivers.py" downloads "$FIRST"
	repo_create repo
	gpu-stack build --repo repo --accept-license --specs specs downloads
	client_create apt repo "$TESLA_V100"
	add_kernel 5.10.0-9-amd64
	client_install "$DRIVER"
	expect_equal "$(builds)" "5.10.0-9-amd64 all"$'\n'"$ROOT_KERNEL new"
}

test_a_refused_upgrade_keeps_the_working_module() {
	client_create apt "$SHARED/repo" "$TESLA_V100"
	in_root gpu-doctor driver "$FIRST"
	client_install "$DRIVER"
	in_root touch /usr/bin/nvidia-uninstall
	expect_refusal in_root sh -c 'dpkg -i $(find /srv/gpu/public/deb/ -name "$1_$2*" -o -name "$1-dkms_$2*")' \
		sh "$DRIVER" "$UPDATE"
	expect_contains "$output" runfile
	expect_driver "$FIRST"
	expect_equal "$(builds | wc -l)" 1
	echo "== nor does the same version ask again"
	in_root sh -c 'dpkg -i $(find /srv/gpu/public/deb/ -name "$1_$2*" -o -name "$1-dkms_$2*")' sh "$DRIVER" "$FIRST"
}

test_a_reboot_is_asked_for_only_when_the_loaded_driver_differs() {
	client_create apt "$SHARED/repo" "$TESLA_V100"
	in_root mkdir /run/udev
	host_file "$ROOT/host" /proc/driver/nvidia/version "NVRM version: NVIDIA UNIX x86_64 Kernel Module  $UPDATE  Mon"
	client_install "$DRIVER"
	in_root test ! -e /run/reboot-required
	in_root gpu-doctor driver "$FIRST"
	in_root test -e /run/reboot-required
	expect_equal "$(in_root cat /run/reboot-required.pkgs)" "$DRIVER-dkms"
	in_root gpu-doctor driver "$UPDATE"
	in_root test ! -e /run/reboot-required
	echo "== another package's request stays"
	in_root gpu-doctor driver "$FIRST"
	in_root touch /run/reboot-required
	in_root gpu-doctor driver "$UPDATE"
	in_root test -e /run/reboot-required
}

test_a_reboot_is_asked_for_when_only_the_loaded_flavour_differs() {
	client_create apt "$SHARED/repo" "$TESLA_T4"
	in_root mkdir /run/udev
	host_file "$ROOT/host" /proc/driver/nvidia/version \
		"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  $FIRST  Release Build"
	in_root gpu-doctor driver --install "$FIRST" --module open
	in_root test ! -e /run/reboot-required
	expect_status 0 in_root gpu-doctor driver "$FIRST" --module proprietary
	expect_contains "$output" "Reboot to load it"
	in_root test -e /run/reboot-required
	expect_status 0 in_root gpu-doctor driver "$FIRST" --module open
	expect_no_match -i reboot <<<"$output"
	in_root test ! -e /run/reboot-required
}

test_device_nodes_follow_the_kernels_numbers() {
	root_create apt
	dpkg-deb -x "$(debs '' | grep 580)" files
	root_bind files/usr/lib/gpu-stack /usr/lib/gpu-stack
	root_bind files/usr/libexec/gpu-stack /usr/libexec/gpu-stack
	in_root rm /usr/bin/awk
	add_program /usr/sbin/modprobe 'echo "$*" >>/tmp/loaded'
	in_root /usr/lib/gpu-stack/start-devices
	in_root test ! -e /tmp/loaded

	host_gpu "$ROOT/host" "$H100"
	host_gpu "$ROOT/host" "$H100"
	host_file "$ROOT/host" /proc/devices "195 nvidia" "509 nvidia-uvm"
	host_file "$ROOT/host" /proc/driver/nvidia/gpus/a/information $'Device Minor: \t 0'
	host_file "$ROOT/host" /proc/driver/nvidia/gpus/b/information $'Device Minor: \t 3'
	host_file "$ROOT/host" /proc/driver/nvidia/params "DeviceFileGID: 44" "DeviceFileMode: 432"
	in_root mknod /dev/nvidia-uvm c 240 0
	echo "== udev's call never loads a module that is not there"
	in_root /usr/lib/gpu-stack/start-devices --if-loaded
	in_root test ! -e /tmp/loaded

	in_root /usr/lib/gpu-stack/start-devices
	expect_equal "$(in_root cat /tmp/loaded | xargs)" "nvidia nvidia-uvm"
	expect_equal "$(in_root sh -c 'cd /dev && stat -c "%n %Hr:%Lr %a %g" nvidia*')" "$(printf '%s 660 44\n' \
		'nvidia-modeset 195:254' 'nvidia-uvm 509:0' 'nvidia-uvm-tools 509:1' 'nvidia0 195:0' \
		'nvidia3 195:3' 'nvidiactl 195:255')"
	expect_equal "$(in_root sh -c 'cd /dev/char && stat -L -c "%n=%Hr:%Lr" *' | xargs)" \
		"195:0=195:0 195:254=195:254 195:255=195:255 195:3=195:3 509:0=509:0 509:1=509:1"

	echo "== udev and the boot service run it at the same time"
	add_program /usr/sbin/rm 'sleep "0.0$(($$ % 10))"; exec /usr/bin/rm "$@"'
	in_root sh -ec 'rm /dev/nvidia*; seq 8 | xargs -P 8 -I {} /usr/lib/gpu-stack/start-devices'
}

# SELinux's reference policy labels the files of these folders as programs, and most of /usr/lib as
# libraries, which systemd and udev may not run. It goes by the file, not by a link to it.
test_units_and_rules_run_only_what_selinux_takes_for_programs() {
	local deb program
	for deb in $(find "$SHARED/repo/public/deb/" -name "gpu-doctor_*" -o -name "$DRIVER*_$FIRST*" | nonempty); do
		dpkg-deb -x "$deb" files
	done
	grep -rhoP --include='*.service' --include='*.rules' '^Exec\w+=[-+!]*\K\S+|RUN\+="\K[^" ]+' files >programs
	grep -q start-devices programs
	expect_no_match -vE '^(/usr)?/(s?bin|libexec)/' programs
	while read -r program; do
		[[ ! -L files$program ]] || fail "$program is a link"
	done <programs
}

test_the_daemons_account_is_shared_with_other_packagers() {
	local before_start
	client_create apt "$SHARED/repo" "$TESLA_V100"
	client_install "$DRIVER"
	before_start=$(in_root sed -n 's/^ExecStartPre=//p' /lib/systemd/system/nvidia-persistenced.service)
	echo "== the purge of an earlier driver has deleted it, with or without its group"
	in_root userdel nvidia-persistenced
	in_root "$before_start"
	in_root sh -c 'userdel nvidia-persistenced && groupadd nvidia-persistenced'
	in_root "$before_start"
	expect_equal "$(in_root id -gn nvidia-persistenced)" nvidia-persistenced

	echo "== it goes with our daemon, but a later purge leaves it to another's"
	client_run remove "$DRIVER"
	expect_status 2 in_root getent passwd nvidia-persistenced
	add_program /usr/bin/nvidia-persistenced true
	in_root useradd --system nvidia-persistenced
	in_root dpkg --purge "$DRIVER"
	in_root getent passwd nvidia-persistenced
}

test_the_mask_that_a_removed_package_left_on_the_daemon_is_lifted() {
	local mask=/etc/systemd/system/nvidia-persistenced.service
	client_create apt "$SHARED/repo" "$TESLA_V100"
	in_root env DPKG_MAINTSCRIPT_PACKAGE=nvidia-persistenced deb-systemd-helper mask "${mask##*/}"
	in_root test -L "$mask"
	client_install "$DRIVER"
	in_root test ! -L "$mask"
	echo "== an administrator's stays"
	in_root ln -s /dev/null "$mask"
	client_install --reinstall "$DRIVER"
	in_root test -L "$mask"
}

test_graphics_suits_the_hosts_libglvnd_and_x_server() {
	local snippet=/usr/share/X11/xorg.conf.d/10-gpu-stack.conf
	IGNORE='kernel-too-new'
	client_create apt "$SHARED/repo" "$TESLA_M2070"
	client_install gpu-stack-driver-390-graphics
	expect_contains "$(in_root ldconfig -p)" "=> $LIBDIR/gpu-stack/gl/libGL.so.1"
	expect_contains "$(in_root cat "$snippet")" "ModulePath \"$LIBDIR/gpu-stack/xorg\""
	expect_lacks "$(in_root cat "$snippet")" '"Files"'

	echo "== the distribution's libglvnd and an old X server arrive"
	mkdir -p later/DEBIAN "later$LIBDIR" later/usr/bin
	printf '%s\n' 'Package: later' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
		'Description: none' >later/DEBIAN/control
	gcc -shared -x c /dev/null -o "later$LIBDIR/libGLX.so.0"
	printf '#!/bin/sh\necho X.Org X Server 1.15.1 >&2\n' >later/usr/bin/Xorg
	chmod +x later/usr/bin/Xorg
	dpkg-deb -b later
	root_bind . /mnt
	in_root dpkg -i /mnt/later.deb
	expect_lacks "$(in_root ldconfig -p)" gpu-stack/gl/
	expect_contains "$(in_root cat "$snippet")" '"Files"'
	expect_lacks "$(in_root cat "$snippet")" OutputClass
	in_root test ! -e /etc/X11/xorg.conf
}

test_rpm_will_not_mix_drivers() {
	client_create dnf "$SHARED/repo" "$TESLA_V100"
	root_provide nvidia-driver-cuda-libs nvidia-driver-cuda-libs
	expect_refusal client_install "$DRIVER"
	expect_contains "$output" "conflicts with nvidia-driver-cuda-libs"
	in_root rpm -e nvidia-driver-cuda-libs
	echo "== fabric manager takes only its own version of the driver"
	expect_refusal client_install "$DRIVER-$UPDATE" "$DRIVER-fabricmanager"
}

run_tests "$@"
