#!/bin/bash
# Migrations that are interrupted at every step, and those that run uninstallers in a throwaway root.
# shellcheck source=tests/lib/harness.sh disable=SC2016
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/migrate.sh"
source "$TOP/tests/lib/roots.sh"

test_a_kill_or_a_failure_at_every_step() {
	in_mount_namespace interrupt_steps 1
}

test_many_random_profiles_keep_their_meaning() {
	local seed
	command -v tcsh >/dev/null || skip "tcsh judges the csh profiles"
	for seed in {2..11}; do
		make_toolkit_host
		"$TOP/tests/helpers/doctor/random-profiles.py" host "$seed" 400
		rm -r host
	done
}

# The uninstallers obey /tmp/fault once they have deleted their files.
make_root_with_runfiles() {
	local tree=/usr/local/cuda-6.5
	root_create apt
	host_gpu "$ROOT/host" "$GTX_1080"
	host_catalog files "driver 535.261.03 proprietary"
	host_runfile_driver files 340.29
	host_runfile_toolkit files 6.5.14
	host_file files "/usr/lib/modules/$ROOT_KERNEL/kernel/drivers/video/nvidia.ko"
	host_file files /usr/bin/nvidia-installer '#!/bin/sh' \
		'rm -r /usr/lib/x86_64-linux-gnu/libcuda.so.* /usr/bin/nvidia-* /var/lib/nvidia/log' \
		'[ ! -e /tmp/fault ] || . /tmp/fault'
	host_file files $tree/bin/uninstall_cuda_6.5.pl '#!/bin/sh' \
		"rm -r $tree/lib64 /usr/share/applications/nsight.desktop"
	host_file files $tree/.uninstall_manifest_do_not_delete.txt "file:$tree/bin/nvcc:0" \
		file:/usr/share/applications/nsight.desktop:0
	host_file files /usr/share/applications/nsight.desktop "[Desktop Entry]"
	host_file files /etc/ld.so.conf.d/cuda.conf $tree/lib64
	gcc -shared -Wl,-soname,libcudart.so.6.5 -o files$tree/lib64/libcudart.so.6.5.14 -x c /dev/null
	chmod +x files/usr/bin/nvidia-installer files$tree/bin/*.pl
	cp "$TOP/build/gpu-doctor" files/usr/bin
	(cd files && find . ! -type d) >paths
	tar -C files -c . | in_root tar -x --keep-directory-symlink
	in_root /sbin/ldconfig
	runfile_state >whole
}

runfile_state() {
	in_root sh -ec 'tar -c -T - | tar -tv --full-time; ldconfig -p | grep libcudart' <paths
}

test_what_the_uninstallers_delete_comes_back() {
	make_root_with_runfiles
	expect_status 0 in_root gpu-doctor migrate --apply --without-replacement
	expect_contains "$output" "Uninstall CUDA 6.5.14"
	in_root sh -ec 'test ! -e /usr/share/applications/nsight.desktop; ldconfig -p >/tmp/cache'
	expect_status 1 in_root grep libcudart /tmp/cache
	in_root rm "/lib/modules/$ROOT_KERNEL/modules.dep"
	expect_status 0 in_root gpu-doctor migrate --undo
	expect_contains "$output" "is not undone"
	runfile_state | diff whole -
	in_root test -e "/lib/modules/$ROOT_KERNEL/modules.dep"
}

test_an_uninstaller_that_fails_or_is_killed_half_way() {
	make_root_with_runfiles
	in_root tee /tmp/fault <<<'exit 1'
	expect_status 1 in_root gpu-doctor migrate --apply --without-replacement
	expect_contains "$output" "every file is as it was"
	runfile_state | diff whole -

	in_root tee /tmp/fault <<<'kill -KILL $PPID'
	expect_status 137 in_root sh -c 'gpu-doctor migrate --apply --without-replacement || exit'
	in_root rm /tmp/fault
	expect_status 0 in_root gpu-doctor migrate --apply --without-replacement
	expect_contains "$output" "An earlier run was interrupted"
	in_root gpu-doctor migrate --undo
	runfile_state | diff whole -
}

test_no_uninstaller_reaches_a_share_or_a_package() {
	make_root_with_runfiles
	in_root tee /etc/exports <<<'/usr/share/applications *(ro)'
	expect_status 0 in_root gpu-doctor migrate
	expect_contains "$output" "is not run: it would delete /usr/share/applications/nsight.desktop"
	in_root rm /etc/exports
	in_root tee -a /usr/local/cuda-6.5/.uninstall_manifest_do_not_delete.txt <<<file:/usr/bin/make:0
	expect_status 0 in_root gpu-doctor migrate
	expect_contains "$output" "/usr/bin/make, which a package owns"
	in_root sh -ec 'mv /usr/local/cuda-6.5/lib64 /srv; ln -s /srv/lib64 /usr/local/cuda-6.5'
	expect_status 0 in_root gpu-doctor migrate --apply --without-replacement
	expect_contains "$output" "/usr/local/cuda-6.5/lib64 leads out of the toolkit"
	in_root test -e /srv/lib64/libcudart.so.6.5.14 -a -e /usr/share/applications/nsight.desktop
}

test_it_waits_for_the_lock() {
	make_root_with_runfiles
	in_root sh -ec 'exec 9>/run/gpu-stack.lock; flock 9
		gpu-doctor migrate --apply --without-replacement >/tmp/said 9>&- &
		timeout 60 sh -c "until grep -qs Waiting /tmp/said; do sleep 0.1; done"
		test -e /usr/local/cuda-6.5
		exec 9>&-
		wait $!
		test ! -e /usr/local/cuda-6.5'
}

run_tests "$@"
