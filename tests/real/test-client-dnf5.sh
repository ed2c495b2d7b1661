#!/bin/bash
# The dnf5 action, with the real dnf5 of Debian's unstable suite. Skipped where that cannot be had.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/addons.sh
source "$TOP/tests/lib/addons.sh"
# shellcheck source=tests/lib/release.sh
source "$TOP/tests/lib/release.sh"
# shellcheck source=tests/lib/advisories.sh
source "$TOP/tests/lib/advisories.sh"

SUITE=sid

# A mirror's copy of unstable is often past its date.
bootstrap_sid() {
	# shellcheck disable=SC2317
	mmdebstrap() {
		command mmdebstrap --aptopt='Acquire::Check-Valid-Until "false"' \
			--include=dnf5,passwd "$@"
	}
	bootstrap_debian sid
}

set_up() {
	((EUID == 0)) || skip "throwaway roots need root"
	capture cached debian-sid bootstrap_sid
	((exit_status == 0)) || skip "Debian unstable with dnf5 is not to be had from this mirror"
	publish_downloads repo cuda_8.0.27_linux.run NVIDIA-Linux-x86_64-{470.223.02,470.256.02,535.261.03}.run
}

# dnf5_root REPO
dnf5_root() {
	client_root dnf "$1" "$TESLA_K80"
	in_root ln -sf dnf5 /usr/bin/dnf
	# Debian turns on plugins that need a booted system, or privileges that the root lacks.
	in_root find /etc/dnf/libdnf5-plugins -name '*.conf' ! -name actions.conf -delete
	# No driver for this card builds on so new a kernel, but the stand-ins do.
	in_root sh -ec 'mkdir /etc/gpu-stack; echo "ignore = kernel-too-new" >/etc/gpu-stack/doctor.conf'
}

# Offers an empty rpm under the plugin's name. The plugin itself is already there, from Debian.
offer_plugin_package() {
	in_root sh -e <<-'END'
		printf '%s\n' 'Name: libdnf5-plugin-actions' 'Version: 1' 'Release: 1' 'Summary: stand-in' \
			'License: none' '%description' '%files' >/tmp/plugin.spec
		rpmbuild --quiet -bb --define '_topdir /opt/distro' /tmp/plugin.spec
		cd /opt/distro/RPMS
		mv ./*/*.rpm plugin.rpm
		mkdir repodata
		checksum() { echo "<checksum type='sha256'>$(sha256sum <"$1" | cut -c1-64)</checksum>"; }
		echo "<metadata><package type='rpm'><name>libdnf5-plugin-actions</name><arch>x86_64</arch>
			<version epoch='0' ver='1' rel='1'/>$(checksum plugin.rpm)
			<location href='plugin.rpm'/></package></metadata>" >repodata/primary.xml
		echo "<repomd><data type='primary'>$(checksum repodata/primary.xml)
			<location href='repodata/primary.xml'/></data></repomd>" >repodata/repomd.xml
		printf '%s\n' '[distro]' baseurl=file:///opt/distro/RPMS gpgcheck=0 >/etc/yum.repos.d/distro.repo
	END
}

test_setup_installs_the_plugin_beside_an_earlier_doctor() {
	with_release publish_downloads repo NVIDIA-Linux-x86_64-470.256.02.run
	publish_downloads repo NVIDIA-Linux-x86_64-535.261.03.run
	dnf5_root repo
	expect_status 0 in_root sh "$SETUP" --snapshot 1
	expect_contains "$output" "Without libdnf5-plugin-actions"

	offer_plugin_package
	expect_status 0 in_root sh "$SETUP" --snapshot 1
	expect_lacks "$output" "Without libdnf5-plugin-actions"
	in_root rpm -q libdnf5-plugin-actions
}

test_dnf5_chooses_refuses_and_holds() {
	dnf5_root "$SHARED/repo"
	root_provide libdnf5-plugin-actions libdnf5-plugin-actions
	in_root sh "$SETUP"
	client_install gpu-stack-8.0
	expect_driver 470.256.02

	expect_refusal client_install --allowerasing gpu-stack-driver-535
	expect_contains "$output" gpu-dropped
	in_root gpu-doctor driver 470.223.02
	client_upgrade
	expect_driver 470.223.02
	client_remove gpu-stack-8.0
	expect_driver 470.223.02
	client_remove gpu-stack-driver-470
	expect_equal "$(client_packages gpu-stack-driver)" ""
}

test_dnf5_shows_an_advisory_and_keeps_the_driver() {
	cp -a "$SHARED/repo" .
	make_bulletin bulletins 5551 2024-06-06 CVE-2024-0090:7.8:470.256.02
	gpu-stack audit --repo repo --import bulletins
	dnf5_root repo
	root_provide libdnf5-plugin-actions libdnf5-plugin-actions
	in_root sh "$SETUP"
	in_root gpu-doctor driver --install 470.223.02 </dev/null
	expect_status 0 client_run advisory list
	expect_contains "$output" NVIDIA-5551-470.256.02
	expect_status 0 client_run advisory info
	expect_contains "$output" CVE-2024-0090
	client_run upgrade --security
	expect_driver 470.223.02
}

test_dnf5_builds_an_update_first_and_fails_when_it_goes_back() {
	dnf5_root "$SHARED/repo"
	root_provide libdnf5-plugin-actions libdnf5-plugin-actions
	in_root sh "$SETUP"
	in_root gpu-doctor driver 470.223.02 --follow
	client_install gpu-stack-driver-470-470.223.02
	in_root tee /etc/dkms/nvidia-470.256.02.conf <<<'MAKE[0]=false'
	expect_refusal client_upgrade
	client_upgrade
	expect_driver 470.223.02

	# The modules build, but the initramfs does not.
	in_root rm /etc/dkms/nvidia-470.256.02.conf /var/lib/gpu-stack/failed-updates
	in_root gpu-doctor driver --follow
	in_root touch "/boot/initrd.img-$ROOT_KERNEL"
	in_root ln -sf /bin/false /usr/sbin/update-initramfs
	expect_refusal client_upgrade
	expect_contains "$output" "Going back"
	expect_driver 470.223.02
}

test_dnf5_leaves_out_a_cudnn_that_has_dropped_a_card() {
	publish_downloads repo cuda-linux.12.9.1-1.run "$(cudnn_file 9.8.0)"
	dnf5_root repo
	host_gpu "$ROOT/host" "$TESLA_V100"
	root_provide libdnf5-plugin-actions libdnf5-plugin-actions
	in_root sh "$SETUP"
	client_install gpu-stack-12.9-toolkit
	publish_cudnn repo 9.10.2 9.14.0
	client_run --refresh upgrade
	expect_cudnn 9.10.2
}

test_build_dependencies_resolve_on_unstable() {
	publish_downloads repo cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz
	client_create apt repo
	root_enable_debian
	expect_status 0 client_install --simulate gpu-stack-8.0-{caffe-deps,torch7-deps,samples}
	expect_contains "$output" "Inst libboost-filesystem-dev "
}

test_migrate_replaces_another_packagers_driver() {
	dnf5_root "$SHARED/repo"
	offer_plugin_package
	in_root sh "$SETUP"
	add_foreign driver 470.223.02
	expect_refusal in_root gpu-doctor migrate --apply
	expect_contains "$output" "cannot run zstd" "install it"
	in_root sh -ec 'cat >/usr/bin/zstd; chmod +x /usr/bin/zstd' <"$(command -v zstd)"
	expect_status 0 in_root gpu-doctor migrate --apply
	expect_driver 470.256.02
	expect_status 0 in_root gpu-doctor migrate --undo
	expect_equal "$(client_packages 'gpu-stack-driver|kmod-nvidia')" "kmod-nvidia-latest-dkms 470.223.02"
	client_is_clean
}

run_tests "$@"
