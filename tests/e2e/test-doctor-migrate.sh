#!/bin/bash
# Leaving runfile installations.
# shellcheck source=tests/lib/harness.sh disable=SC2016
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"

make_old_host() {
	make_host host ubuntu 16.04 4.4.0-31-generic "$GTX_750_TI"
	host_runfile_driver host 340.29
	host_runfile_toolkit host 6.5.14
}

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

run_tests "$@"
