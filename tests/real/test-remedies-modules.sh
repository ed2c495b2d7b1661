#!/bin/bash
# The remedies for Secure Boot and for prebuilt modules, pasted.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/remedies.sh"
source "$TOP/tests/lib/doctor.sh"
source "$TOP/tests/lib/prebuilt.sh"

readonly VARIABLES=/sys/firmware/efi/efivars SHIM=605dab50-e046-4300-abb6-3dd810dd8b23

set_up() {
	kernels_build 1 1.2 2
}

# The real mokutil writes its request in a plain folder. Stand-ins act out shim, which enrols it at the
# next boot, and the kernel, which looks for the serial number of a module's signer in the lists.
turn_secure_boot_on() {
	host_secure_boot "$ROOT/host" 1
	printf '\6\0\0\0\0' >"$ROOT/host$VARIABLES/SetupMode-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	make_certificate vendor
	host_key_list "$ROOT/host" MokListRT vendor
	root_file /etc/sudoers.d/variables 'Defaults env_file=/etc/variables'
	root_file /etc/variables "EFIVARFS_PATH=$VARIABLES/"
	root_script /etc/booted/boot/shim "cd $VARIABLES" "[[ -e MokNew-$SHIM ]] || exit 0" \
		"tail -c +5 MokNew-$SHIM >>MokListRT-$SHIM" "rm MokNew-$SHIM MokAuth-$SHIM"
	root_script /etc/booted/before-load/verify 'serial=$(modinfo -F sig_key "$2" | tr -d :)' \
		'lists() { cat "$@" 2>/dev/null | basenc --base16 -w 0; }' \
		"[[ \$serial && \$(lists $VARIABLES/MokListRT-*) == *\$serial* ]]" \
		"[[ \$(lists $VARIABLES/MokListXRT-*) != *\$serial* ]]"
	in_root reboot
}

# enrol OPTION...: the remedy's sentence asks for the reboot.
enrol() {
	expect_reported secure-boot "$@"
	paste_remedy secure-boot
	in_root reboot
	expect_cleared secure-boot "$@"
}

expect_loaded() {
	in_root reboot
	expect_status 0 run_check
	in_root test -e /sys/module/nvidia
}

secure_boot_before_an_install() {
	booted_root "$1"
	turn_secure_boot_on
	enrol --stack 12.2
	client_install gpu-stack-12.2
	expect_loaded
}
for_each_manager secure_boot_before_an_install apt dnf

test_secure_boot_after_an_install() {
	booted_node apt
	turn_secure_boot_on
	enrol
	expect_loaded
}

test_secure_boot_with_an_unsigned_module() {
	booted_node apt
	in_root sh -ec 'strip --strip-debug "/lib/modules/$1"/updates/dkms/*.ko /var/lib/dkms/nvidia/*/"$1"/*/module/*.ko
		rm /var/lib/dkms/mok.*' sh "$ROOT_KERNEL"
	turn_secure_boot_on
	enrol
	expect_loaded
}

test_secure_boot_with_a_key_that_is_denied() {
	booted_node apt
	in_root openssl x509 -inform DER -in /var/lib/dkms/mok.pub >own.pem
	host_secure_boot "$ROOT/host" 1
	host_key_list "$ROOT/host" MokListXRT own
	turn_secure_boot_on
	enrol
	expect_loaded
}

test_secure_boot_with_a_sites_key_in_pem() {
	booted_root apt
	make_certificate site
	in_root tee /etc/site.key <site.key >/dev/null
	in_root tee /etc/site.pem <site.pem >/dev/null
	root_file /etc/dkms/framework.conf mok_signing_key=/etc/site.key mok_certificate=/etc/site.pem
	turn_secure_boot_on
	enrol --stack 12.2
	client_install gpu-stack-12.2
	expect_loaded
}

test_secure_boot_with_another_packagers_unsigned_module() {
	booted_root apt
	add_foreign driver "$FIRST"
	in_root sh -ec 'strip --strip-debug "/lib/modules/$1"/updates/dkms/*.ko' sh "$ROOT_KERNEL"
	turn_secure_boot_on
	enrol
	expect_loaded
}

# A node with the first kernel of the stand-in distribution, and the kind of modules that is named.
node_with_modules() {
	booted_root "$1"
	own_repository
	publish_modules "$UPDATE" 1
	kernels_use 1
	client_install "$(kernel_package)"
	in_root reboot
	set_modules "$2"
	in_root gpu-doctor driver "$UPDATE"
	client_install gpu-stack-driver-535
	in_root reboot
}

test_secure_boot_with_prebuilt_modules() {
	node_with_modules apt prebuilt
	turn_secure_boot_on
	enrol
	expect_loaded
}

modules_forbidden() {
	node_with_modules "$1" dkms
	set_modules prebuilt
	expect_cure modules-forbidden
	set_modules dkms
	expect_cure modules-forbidden
}
for_each_manager modules_forbidden apt dnf

# install_kernel_past_apt NUMBER: its modules are published, but dpkg runs no hook that would bring them.
install_kernel_past_apt() {
	node_with_modules apt prebuilt
	publish_modules "$UPDATE" "$1"
	client_upgrade
	kernels_offer "$1"
	in_root dpkg -i "/srv/distro/linux-image-$(kernel_release "$1")_6.1.$1-1.deb"
}

test_next_kernel_module() {
	install_kernel_past_apt 2
	expect_cure next-kernel-module
}

test_module_for_other_kernel() {
	install_kernel_past_apt 1.2
	expect_cure module-for-other-kernel
}

# on_builder COMMAND...: runs on a machine with the second kernel's headers, and publishes what it exports.
on_builder() {
	# shellcheck disable=SC2034
	local ROOT ROOT_INIT
	ROOT_NAME=builder booted_root "$MANAGER"
	kernels_use
	client_install "$(kernel_package)"
	in_root gpu-doctor driver --prepare
	"$@"
	gpu-stack build --repo repo "$ROOT"/changes/home/admin/*.tar.gz
}

kernel_waits() {
	node_with_modules "$1" prebuilt
	kernels_offer 2
	client_upgrade
	expect_reported kernel-waits
	on_builder paste_remedy kernel-waits
	client_upgrade
	expect_cleared kernel-waits
	expect_equal "$(boots_next)" "$(kernel_release 2) $UPDATE"
}
for_each_manager kernel_waits apt dnf

test_kernel_without_module() {
	node_with_modules apt prebuilt
	kernels_offer 2
	client_refresh
	expect_refused kernel-without-module client_install "linux-image-$(kernel_release 2)"
	on_builder paste_remedy kernel-without-module
	client_refresh
	client_install "linux-image-$(kernel_release 2)"
	expect_equal "$(boots_next)" "$(kernel_release 2) $UPDATE"
}

run_tests "$@"
