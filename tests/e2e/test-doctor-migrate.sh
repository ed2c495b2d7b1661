#!/bin/bash
# Leaving runfile installations.
# shellcheck source=tests/lib/harness.sh disable=SC2016
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/migrate.sh"
source "$TOP/tests/lib/release.sh"

listing() {
	(cd host && find . -printf '%p %y %m %s %U %l\n' | sort)
}

test_the_plan_changes_nothing() {
	make_old_host
	host_file host /etc/ld.so.conf /usr/local/cuda-6.5/lib64
	listing >before
	expect_status 0 gpu-doctor migrate --root host
	expect_contains "$output" /usr/lib/x86_64-linux-gnu/libcuda.so.340.29
	expect_contains "$output" "Edit /etc/ld.so.conf:1"
	listing | diff before -
}

test_nothing_is_lost_and_no_package_is_touched() {
	local backup path mesa=/usr/lib/x86_64-linux-gnu/libGL.so.1.2.0
	make_old_host
	host_file host /usr/local/cuda-6.5/samples/mine.cu "my own work"
	host_file host /usr/share/doc/NVIDIA_GLX-1.0/README.txt
	host_file host /lib/modules/3.13.0-24-generic/kernel/drivers/video/nvidia.ko
	host_file host /etc/X11/xorg.conf 'Section "Device"' 'Driver "nvidia"'
	host_cudnn host /usr/local/lib 5.1.5
	host_file host $mesa
	host_file host /var/lib/dpkg/info/libgl1-mesa-glx:amd64.list /usr $mesa
	printf '1: %s\n0\n' /usr/share/doc/NVIDIA_GLX-1.0/README.txt $mesa /usr >>host/var/lib/nvidia/log
	cp -a host original
	gpu-doctor migrate --root host --apply
	backup=$(echo host/var/backups/gpu-stack/migrate-*)
	expect_equal "$(stat -c %a "$backup")" 700
	expect_equal "$(find host -path host/var/backups -prune -o ! -type d -print |
		grep -Ei 'cud|nvidia|xorg|libGL.so')" "host$mesa"
	while read -r path; do
		[[ -e host/$path ]] || diff --no-dereference "original/$path" "$backup/$path"
	done < <(find original ! -type d -printf '%P\n' | nonempty)
	expect_status 0 gpu-doctor migrate --root host --apply
	expect_equal "$output" "There is nothing to migrate."
}

test_profiles_lose_only_the_old_cuda() {
	make_old_host
	host_file host /home/lab/.bashrc \
		'export CUDA_HOME=/usr/local/cuda-6.5' \
		'export PATH=$CUDA_HOME/bin:/opt/tools/bin:$PATH' \
		'if true; then' \
		'	export LD_LIBRARY_PATH="${CUDA_HOME}/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"' \
		'fi' \
		'export PATH=$PATH:/usr/local/cuda-5.5/bin; export EDITOR=vi' \
		'export PATH=/usr/local/cuda/bin:$PATH'
	chmod 600 host/home/lab/.bashrc
	((EUID != 0)) || chown 1234:1234 host/home/lab/.bashrc
	stat -c '%a %u %g' host/home/lab/.bashrc >owner
	cp host/home/lab/.bashrc original
	printf 'PATH="/usr/bin:/usr/local/cuda-6.5/bin:/bin"\r\nA=b' >host/etc/environment
	gpu-doctor migrate --root host --apply
	expect_equal "$(env -i PATH=/bin sh -ec '. host/home/lab/.bashrc
		echo "$PATH ${LD_LIBRARY_PATH-unset} ${CUDA_HOME-unset} $EDITOR"')" \
		"/usr/local/cuda/bin:/opt/tools/bin:/bin unset unset vi"
	stat -c '%a %u %g' host/home/lab/.bashrc | diff owner -
	cmp original host/var/backups/gpu-stack/migrate-*/home/lab/.bashrc
	printf 'PATH="/usr/bin:/bin"\r\nA=b' | cmp - host/etc/environment
}

test_a_profile_that_cannot_be_edited_safely_is_left_whole() {
	make_old_host
	host_file host /etc/profile.d/cuda.sh 'export CUDA_HOME=/usr/local/cuda-6.5' \
		'true && export LD_LIBRARY_PATH=$CUDA_HOME/lib64'
	cp host/etc/profile.d/cuda.sh original
	expect_status 0 gpu-doctor migrate --root host --apply
	expect_contains "$output" "Take the old CUDA out of /etc/profile.d/cuda.sh:2"
	cmp original host/etc/profile.d/cuda.sh
}

test_keep() {
	make_old_host
	host_runfile_toolkit host 7.5.18
	expect_status 2 gpu-doctor migrate --root host --keep 7.6 --apply
	gpu-doctor migrate --root host --keep 7.5 --apply
	expect_equal "$(ls host/usr/local)" $'cuda\ncuda-7.5'
}

test_our_own_packages_stay() {
	make_node
	listing >before
	gpu-doctor migrate --root host --apply
	listing | diff before -
	host_file host /usr/bin/nvidia-installer
	host_file host /usr/local/cuda-11.2/bin/cuda-uninstaller
	expect_check 1 "refuse:runfile-driver warn:runfile-toolkit"
	host_cudnn host /usr/local/cuda-11.2/lib64 7.6.5
	expect_status 0 gpu-doctor migrate --root host --apply
	expect_contains "$output" "reinstall those packages"
	expect_clean
	[[ -e host/usr/local/cuda-11.2/lib64/libcudnn.so.8 ]]
}

# expect_refusal TEXT [OPTION...]: the plan and --apply both say TEXT, and nothing changes.
expect_refusal() {
	listing >before
	expect_status 0 gpu-doctor migrate --root host "${@:2}"
	expect_contains "$output" "$1"
	expect_status 1 gpu-doctor migrate --root host --apply "${@:2}"
	expect_contains "$output" "$1"
	listing | diff before -
}

test_a_driver_stays_until_the_repository_has_one_that_fits() {
	make_host host ubuntu 16.04 4.4.0-21-generic "$TESLA_M2070"
	host_runfile_driver host 390.157
	host_module host 4.4.0-21-generic 390.157
	host_runfile_toolkit host 6.5.14
	expect_refusal "uses no gpu-stack repository"
	host_catalog host "stack 8.0 8.0.27"
	expect_refusal "offers no driver"
	host_catalog host "driver 535.261.03 proprietary" "stack 8.0 8.0.27"
	expect_refusal "No driver in the repository fits"
	host_catalog host "driver 390.157 proprietary"
	host_kernel host 4.4.0-31-generic no-headers
	expect_refusal "4.4.0-31-generic, which boots next, has no headers"
	host_kernel host 4.4.0-31-generic
	host_secure_boot host 1
	host_file host /sys/firmware/efi/efivars/MokListRT-605dab50 "a list"
	expect_refusal "Secure Boot"
	host_secure_boot host 0
	host_kernel host 6.8.0-31-generic
	expect_refusal "too new for driver 390.157"

	gpu-doctor migrate --root host --apply --keep driver
	[[ ! -e host/usr/local/cuda-6.5 && -e host/usr/lib/x86_64-linux-gnu/libcuda.so.1 ]] || fail "$(listing)"
	gpu-doctor migrate --root host --apply --without-replacement
	[[ ! -e host/usr/lib/x86_64-linux-gnu/libcuda.so.390.157 ]]
}

test_a_shared_toolkit_stays() {
	local type
	make_toolkit_host
	for type in nfs nfs4 lustre gpfs cifs ceph beegfs fuse.sshfs autofs one-of-the-future; do
		host_file host /proc/mounts "/dev/sda1 / ext4 rw 0 0" "files:/local /usr/local $type rw 0 0"
		expect_refusal "/usr/local/cuda-6.5: /usr/local is a shared file system ($type)"
	done
	host_file host /proc/mounts "/dev/sdb1 /usr/local xfs rw 0 0" "files:/a /usr/loc nfs rw 0 0"
	host_file host /etc/exports "# /usr" "/usr/local *(ro)"
	expect_refusal "this host shares /usr/local over NFS"
	rm host/etc/exports
	mkdir host/nfs
	mv host/usr/local host/nfs/local
	ln -s /nfs/local host/usr/local
	expect_refusal "/usr/local is a link to /nfs/local"
	expect_status 0 gpu-doctor migrate --root host --apply --keep 6.5

	snapshot >whole
	gpu-doctor migrate --root host --apply --include-shared
	[[ ! -e host/nfs/local/cuda-6.5 ]] || fail "the toolkit is still there"
	gpu-doctor migrate --root host --undo
	snapshot | diff whole -
}

test_of_a_link_to_a_shared_toolkit_only_the_link_goes() {
	make_toolkit_host
	mkdir "host/a share"
	mv host/usr/local/cuda-6.5 "host/a share"
	ln -s "/a share/cuda-6.5" host/usr/local/cuda-6.5
	host_file host /proc/self/mountinfo '2 1 0:9 / /a\040share rw - nfs files:/a rw'
	host_file host "/a share/cuda.sh" 'export PATH=/usr/local/cuda-6.5/bin:$PATH'
	host_link host /etc/profile.d/cuda.sh "/a share/cuda.sh"
	host_link host /home/lab "/a share/lab"
	host_file host "/a share/lab/.bashrc" 'export PATH=/usr/local/cuda-6.5/bin:$PATH'
	cp -a "host/a share" original
	expect_status 0 gpu-doctor migrate --root host --apply
	expect_contains "$output" "/home/lab/.bashrc is not edited: /a share is a shared file system (nfs)"
	expect_contains "$output" "Take the old CUDA out of /etc/profile.d/cuda.sh:1"
	diff -r original "host/a share"
	[[ ! -L host/usr/local/cuda-6.5 ]]
}

test_a_driver_or_a_backup_on_a_share_stops_everything() {
	make_old_host
	host_file host /proc/mounts "files:/lib /usr/lib nfs ro 0 0"
	expect_refusal "The driver cannot be removed"
	host_file host /proc/mounts "files:/var /var/backups nfs rw 0 0"
	mkdir host/var/backups
	expect_refusal "The backup cannot go to /var/backups/gpu-stack"
}

check_mounts_and_read_only_file_systems() {
	make_toolkit_host
	mkdir data host/usr/local/cuda-6.5/samples
	mount --bind data host/usr/local/cuda-6.5/samples
	expect_refusal "/usr/local/cuda-6.5/samples is a mount point" --include-shared
	umount host/usr/local/cuda-6.5/samples
	mount --bind host/usr/local host/usr/local
	expect_refusal "/usr/local is a bind mount"
	umount host/usr/local
	mount --bind -o ro host/usr host/usr
	expect_refusal "/usr/local cannot be changed: Read-only file system"
	umount host/usr
	mount --bind -o ro host/etc host/etc
	expect_refusal "/etc/profile.d cannot be changed: Read-only file system"
}

test_mounts_and_read_only_file_systems() {
	in_mount_namespace check_mounts_and_read_only_file_systems
}

check_room_is_checked_before_any_edit() {
	make_toolkit_host
	head -c 5M /dev/urandom >host/usr/local/cuda-6.5/lib64/libcublas.so
	own_file_system /var size=2M
	expect_refusal "There is no room in /var"
	mount -o remount,size=20M,nr_inodes=20 host/var
	expect_refusal "inodes are needed"
	mount -o remount,nr_inodes=1000 host/var
	own_file_system /etc size=64k
	expect_refusal "There is no room in /etc"
	umount host/etc

	own_file_system /usr size=6M
	snapshot >whole
	gpu-doctor migrate --root host --apply
	head -c 3M /dev/zero >host/usr/filler
	listing >before
	expect_status 1 gpu-doctor migrate --root host --undo
	expect_contains "$output" "There is no room in /usr/local"
	listing | diff before -
	rm host/usr/filler
	gpu-doctor migrate --root host --undo
	snapshot | diff whole -
}

test_room_is_checked_before_any_edit() {
	in_mount_namespace check_room_is_checked_before_any_edit
}

test_undo_restores_every_byte_mode_owner_and_link() {
	make_full_host
	snapshot >whole
	gpu-doctor migrate --root host --apply --keep driver
	snapshot >half
	gpu-doctor migrate --root host --apply
	expect_status 0 gpu-doctor migrate --root host --undo
	expect_contains "$output" "Run ldconfig and depmod"
	snapshot | diff half -
	gpu-doctor migrate --root host --undo
	snapshot | diff whole -
	[[ ! -e host/var/backups/gpu-stack ]] || fail "a backup is left"
	expect_status 0 gpu-doctor migrate --root host --undo
	expect_equal "$output" "There is nothing to undo."
}

test_undo_overwrites_nothing() {
	make_full_host
	snapshot >whole
	gpu-doctor migrate --root host --apply
	cp -a host migrated
	host_driver host 367.27
	host_stack host 6.5.19
	echo 'alias l=ls' >>host/home/lab/.bashrc
	cp -a host installed
	expect_status 1 gpu-doctor migrate --root host --undo
	expect_contains "$output" "/usr/local/cuda-6.5: a package owns it now"
	expect_contains "$output" "/home/lab/.bashrc: it has been edited since"
	expect_contains "$output" "libcuda.so.340.29: a driver's packages are installed"
	diff -r --no-dereference installed/home host/home
	diff -r --no-dereference installed/usr/lib host/usr/lib
	diff -r installed/usr/local/cuda-6.5 host/usr/local/cuda-6.5
	expect_equal "$(<host/etc/profile.d/cuda.sh)" 'export PATH=/usr/local/cuda-6.5/bin:$PATH'

	rm -r host/usr/local/cuda{,-6.5} host/usr/share/gpu-stack/installed host/usr/lib/*/lib*.so.* \
		host/var/lib/dkms/nvidia/kernel-* host/lib/modules/*/updates/dkms/nvidia.ko.xz
	cp -a migrated/home/lab/.bashrc host/home/lab
	rm -r host/etc/ld.so.conf.d
	cp -a migrated/etc/ld.so.conf host/etc
	gpu-doctor migrate --root host --undo
	snapshot >after
	expect_no_match -vxFf after whole
}

test_undo_refuses_what_it_cannot_read() {
	local backup
	make_old_host
	with_release gpu-doctor migrate --root host --apply
	listing >before
	expect_status 1 gpu-doctor migrate --root host --undo
	expect_contains "$output" "has no journal, as an earlier release wrote none"
	listing | diff before -

	host_runfile_toolkit host 7.5.18
	gpu-doctor migrate --root host --apply
	backup=$(dirname host/var/backups/gpu-stack/*/journal)
	cp "$backup/journal" journal
	sed -i '3i move /../outside' "$backup/journal"
	expect_status 1 gpu-doctor migrate --root host --undo
	expect_contains "$output" "${backup#host}/journal:3: this is not a step"
	head -n -1 journal >"$backup/journal"
	expect_status 1 gpu-doctor migrate --root host --undo
	expect_contains "$output" "is cut short"
	cp journal "$backup"
	expect_status 1 gpu-doctor migrate --root host --undo elsewhere
	expect_status 2 gpu-doctor migrate --root host --undo --apply
	gpu-doctor migrate --root host --undo "$backup/"
	[[ -e host/usr/local/cuda-7.5/bin/nvcc ]]
}

test_a_kill_or_a_failure_at_some_steps() {
	in_mount_namespace interrupt_steps 23
}

test_a_hang_up_does_not_stop_it() {
	make_full_host
	traced rename signal=HUP:when=3 --apply
	[[ ! -e host/usr/local/cuda-6.5 && -e $(echo host/var/backups/gpu-stack/*/journal) ]]
}

run_tests "$@"
