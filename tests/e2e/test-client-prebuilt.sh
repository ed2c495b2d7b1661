#!/bin/bash
# Hosts that take prebuilt modules: the install, kernel updates, and moves to and from DKMS.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=tests/lib/doctor.sh
source "$TOP/tests/lib/doctor.sh"
# shellcheck source=tests/lib/release.sh
source "$TOP/tests/lib/release.sh"

readonly OLD=535.104.05 VERSION=535.261.03 NEXT=550.163.01
# As with EL9.6 and driver 570, a kernel's number can look like the driver's.
readonly FIRST=535 SECOND=536 THIRD=537

set_up() {
	publish_quick_drivers repo "$OLD" "$VERSION"
	kernels_build "$FIRST" "$FIRST.2" "$SECOND" "$THIRD"
}

make_repo_with_modules() {
	cp -a "$SHARED/repo" repo
	publish_modules "$1" "$FIRST"
}

install_kernel_and_subscribe() {
	client_install "$(kernel_package)" hello
	expect_status 0 in_root sh "$SETUP" "$@"
}

# new_host MANAGER compiler|bare [VERSION [OPTION...]]: one with the first kernel, for which VERSION has modules.
new_host() {
	local from=$SHARED
	MANAGER=$1
	[[ -z ${3:-} ]] || from=$(CACHE=$SHARED cached "modules-$1-$3" make_repo_with_modules "$3")
	[[ -e repo ]] || cp -a "$from/repo" repo
	client_root "$1" repo "$TESLA_T4"
	[[ $2 == compiler ]] || root_drop_compiler
	kernels_use "$FIRST"
	root_once "$(folder_state repo/public)" install_kernel_and_subscribe "${@:4}"
}

# host_with_driver ARGUMENT...: new_host, with the driver installed.
host_with_driver() {
	new_host "$@"
	root_once "$(folder_state repo/public)" client_install gpu-stack-driver-535
}

a_host_without_a_compiler_installs_what_another_exported() {
	local release before
	ROOT_NAME=builder new_host "$1" compiler
	release=$(kernel_release "$FIRST")
	before=$(client_packages)
	in_root gpu-doctor module --export /root
	expect_same "$(client_packages)" "$before"
	expect_equal "$(in_root find /lib/modules/ /var/lib/dkms /var/lib/gpu-stack -name '*nvidia*')" ""
	mkdir exports
	cp "$ROOT"/changes/root/gpu-stack-modules-*.tar.gz exports
	expect_contains "$(tar -xOf exports/*.tar.gz ./gpu-stack-modules.txt)" "sources=gpu-stack-driver-535-dkms $VERSION-1"
	# The licence is the driver's, which has been accepted.
	gpu-stack build --repo repo exports </dev/null
	expect_status 0 in_root gpu-doctor module --export /root/again --if-missing
	in_root test ! -e /root/again

	new_host "$1" bare
	expect_contains "$output" "$VERSION with prebuilt kernel modules is the choice"
	expect_status 0 client_install gpu-stack-driver-535
	expect_lacks "$output" WARNING
	expect_prebuilt "$VERSION" "$release"
	expect_no_compiler
	in_root cmp "$MODULE_CERTIFICATE" /srv/gpu/public/gpu-stack-modules.der
	expect_contains "$(in_root modinfo -k "$release" -F signer nvidia)" "gpu-stack modules"

	# A patch gives the driver's own packages a new release.
	mkdir -p specs/patches/535
	echo >specs/patches/535/empty.patch
	gpu-stack build --repo repo --specs specs exports
	expect_status 0 client_upgrade
	expect_contains "$output" "$VERSION-2"
	expect_prebuilt "$VERSION" "$release"

	client_remove gpu-stack-driver-535
	expect_equal "$(client_packages gpu-stack-driver)" ""
	expect_equal "$(in_root find /lib/modules/ /lib/modprobe.d/ -name '*nvidia*' -o -name 'gpu-stack*')" ""
	expect_status 1 in_root grep nvidia "/lib/modules/$release/modules.dep"
}
for_each_manager a_host_without_a_compiler_installs_what_another_exported apt dnf

a_kernel_waits_for_its_modules_and_then_comes_with_them() {
	local first second third
	host_with_driver "$1" bare "$VERSION"
	first=$(kernel_release "$FIRST") second=$(kernel_release "$SECOND") third=$(kernel_release "$THIRD")
	kernels_offer "$SECOND"
	expect_status 0 client_upgrade
	expect_contains "$output" "Kernel $second"
	expect_contains "$output" "is held back"
	expect_equal "$(client_packages hello)" "hello $SECOND"
	expect_equal "$(boots_next)" "$first $VERSION"

	capture in_root gpu-doctor check --json
	echo "$output" >node.json
	expect_equal "$(jq -r '.findings[] | select(.id == "kernel-waits") | .level' node.json)" warn
	expect_status 0 gpu-stack fleet --repo repo node.json
	expect_contains "$output" $'Kernels held back\n  '"$second: "
	expect_contains "$output" $'Prebuilt modules still missing\n  '"$VERSION proprietary for "

	# Of two later kernels, the one that has modules comes.
	kernels_offer "$THIRD"
	publish_modules "$VERSION" "$SECOND"
	expect_equal "$(gpu-stack fleet --repo repo --json node.json | jq -c .missing_modules)" '[]'
	expect_status 0 client_upgrade
	expect_contains "$output" "Kernel $third"
	expect_lacks "$output" WARNING
	expect_equal "$(boots_next)" "$second $VERSION"
	expect_prebuilt "$VERSION" "$first" "$second"

	publish_modules "$VERSION" "$THIRD"
	expect_status 0 client_upgrade
	expect_lacks "$output" "held back"
	expect_equal "$(boots_next)" "$third $VERSION"
	expect_lacks "$(in_root gpu-doctor module)" "not published"

	if [[ $1 == apt ]]; then
		client_run purge "linux-image-$first"
	else
		client_run remove "kernel-core-$first"
	fi
	expect_prebuilt "$VERSION" "$second" "$third"
	expect_no_compiler
}
for_each_manager a_kernel_waits_for_its_modules_and_then_comes_with_them apt dnf

test_meta_packages_that_need_each_other_stop_at_the_same_kernel() {
	host_with_driver apt bare "$VERSION"
	client_install linux-lab
	printf '%s\n' 'Package: linux-*' 'Pin: version *' 'Pin-Priority: 600' | in_root tee /etc/apt/preferences.d/10-site
	kernels_offer "$SECOND" "$THIRD"
	publish_modules "$VERSION" "$SECOND"
	client_upgrade
	expect_equal "$(client_packages 'linux-(image-|headers-)?lab' | cut -d ' ' -f 2 | uniq)" "6.1.$SECOND"
	expect_equal "$(boots_next)" "$(kernel_release "$SECOND") $VERSION"
}

test_modules_belong_to_the_kernels_package_and_not_to_its_release() {
	local kmod=gpu-stack-driver-535-kmod release
	host_with_driver apt bare "$VERSION"
	release=$(kernel_release "$FIRST")
	kernels_offer "$FIRST.2"
	client_upgrade
	expect_equal "$(client_packages "linux-image-$release")" "linux-image-$release 6.1.$FIRST"

	publish_modules "$VERSION" "$FIRST.2"
	MANAGER=dnf publish_modules "$VERSION" "$FIRST"
	client_refresh
	expect_refusal client_install "$kmod-rocky-5.14.0.$FIRST.el9.x86.64"
	expect_contains "$output" module-for-other-kernel
	expect_refusal client_install "$kmod-debian-6.1.0.9.lab-6.1.9.1"
	expect_lacks "$output" barred
	client_upgrade
	expect_equal "$(client_packages "$kmod")" "$kmod-debian-6.1.0.$FIRST.lab-6.1.$FIRST.2.1 $VERSION"
	expect_prebuilt "$VERSION" "$release"
}

test_each_flavour_of_kernel_waits_by_itself() {
	local number
	host_with_driver apt bare "$VERSION"
	for number in 1 2; do
		(cd distro && lay_out_image "6.1.0-$number-cloud" && pack_deb "linux-image-6.1.0-$number-cloud" "6.1.$number-1")
	done
	(cd distro && pack_deb linux-image-cloud 6.1.1-1 'Source: linux-meta' 'Depends: linux-image-6.1.0-1-cloud')
	kernels_offer
	publish_modules "$VERSION" 6.1.0-1-cloud=6.1.1-1
	client_refresh
	client_install linux-image-cloud

	(cd distro && pack_deb linux-image-cloud "6.1.$SECOND-1" 'Source: linux-meta' 'Depends: linux-image-6.1.0-2-cloud')
	kernels_offer "$SECOND"
	publish_modules "$VERSION" "$SECOND"
	expect_status 0 client_upgrade
	expect_contains "$output" "Kernel 6.1.0-2-cloud (6.1.2-1) is held back"
	expect_prebuilt "$VERSION" 6.1.0-1-cloud "$(kernel_release "$FIRST")" "$(kernel_release "$SECOND")"
}

test_a_kernel_that_is_asked_for_by_name_is_refused_or_warned_of() {
	local second
	host_with_driver apt bare "$VERSION"
	second=$(kernel_release "$SECOND")
	kernels_offer "$SECOND" "$THIRD"
	client_refresh
	expect_refusal client_install "linux-image-$second"
	expect_contains "$output" kernel-without-module
	IGNORE=kernel-without-module expect_status 0 client_install "linux-image-$second"
	expect_contains "$output" "The new kernel $second has no NVIDIA module"
	client_run reinstall "linux-image-$second"
	expect_status 0 in_root sh -c "dpkg -i /srv/distro/linux-image-$(kernel_release "$THIRD")_*"
	expect_contains "$output" "WARNING: kernel $(kernel_release "$THIRD") has no NVIDIA module"

	# Both an upgrade and the command in that warning bring modules that are published later.
	publish_modules "$VERSION" "$SECOND"
	client_upgrade
	publish_modules "$VERSION" "$THIRD"
	in_root gpu-doctor driver "$VERSION"
	expect_prebuilt "$VERSION" "$(kernel_release "$FIRST")" "$second" "$(kernel_release "$THIRD")"
}

test_a_kernel_never_comes_without_the_modules_that_were_promised() {
	local second
	host_with_driver apt bare "$VERSION"
	second=$(kernel_release "$SECOND")
	kernels_offer "$SECOND"
	publish_modules "$VERSION" "$SECOND"
	client_refresh
	mkdir aside
	mv repo/public/deb/pool/main/*kmod*"$SECOND"* aside
	expect_refusal client_run dist-upgrade
	expect_contains "$output" "could not be fetched"
	mv aside/* repo/public/deb/pool/main

	# apt is cut off once dpkg has run, and the next boot finishes the job.
	in_root mv /usr/lib/gpu-stack/apt-confirm /root
	client_run dist-upgrade
	expect_equal "$(boots_next)" "$second null"
	in_root rm /run/gpu-stack-kernels
	in_root gpu-doctor driver --recover --at-boot
	expect_prebuilt "$VERSION" "$(kernel_release "$FIRST")" "$second"
}

a_host_with_dkms_hears_of_a_kernel_that_gets_no_module() {
	host_with_driver "$1" compiler
	kernels_offer "$SECOND"
	expect_status 0 client_upgrade
	expect_lacks "$output" "The new kernel"
	in_root /usr/lib/gpu-stack/build-modules

	# Debian's DKMS fails the kernel's script when it cannot build.
	kernels_offer "$THIRD"
	in_root touch "/tmp/fail-$(kernel_release "$THIRD")"
	capture client_upgrade
	expect_contains "$output" "The new kernel $(kernel_release "$THIRD") has no NVIDIA module:"
}
for_each_manager a_host_with_dkms_hears_of_a_kernel_that_gets_no_module apt dnf

expect_dkms() {
	ROOT_KERNEL=$(kernel_release "$FIRST") expect_driver "$1"
	expect_equal "$(client_packages 'gpu-stack-driver-.*-(kmod|prebuilt)')" ""
	expect_equal "$(in_root modinfo -k "$(kernel_release "$FIRST")" -F version nvidia)" "$1"
	client_is_clean
}

the_setting_and_the_repository_decide_between_dkms_and_prebuilt() {
	local release
	host_with_driver "$1" compiler
	release=$(kernel_release "$FIRST")
	set_modules prebuilt
	expect_refusal in_root gpu-doctor driver
	expect_contains "$output" kernel-without-module

	set_modules auto
	publish_modules "$VERSION" "$FIRST"
	client_upgrade
	expect_dkms "$VERSION"
	in_root gpu-doctor driver
	expect_prebuilt "$VERSION" "$release"
	expect_equal "$(in_root dkms status)" ""
	in_root test ! -e /usr/src/gpu-stack-outgoing

	# The older release has no prebuilt modules. The way back from it needs no repository.
	in_root gpu-doctor driver "$OLD"
	expect_dkms "$OLD"
	mv repo/public repo/hidden
	in_root gpu-doctor driver "$VERSION" --module proprietary
	mv repo/hidden repo/public
	expect_prebuilt "$VERSION" "$release"

	set_modules dkms
	capture in_root gpu-doctor check
	expect_contains "$output" modules-forbidden
	in_root gpu-doctor driver "$VERSION"
	expect_dkms "$VERSION"
}
for_each_manager the_setting_and_the_repository_decide_between_dkms_and_prebuilt apt dnf

# strike_depmod COMMAND: from now on depmod runs that first while a move switches.
strike_depmod() {
	in_root sh -ec 'rm /usr/sbin/depmod; cat >/usr/sbin/depmod; chmod +x /usr/sbin/depmod' <<-END
		#!/bin/bash
		! grep -qsx step=switch /var/lib/gpu-stack/move/journal || $1
		exec -a depmod /usr/bin/kmod "\$@"
	END
}

a_move_between_the_two_that_fails_leaves_the_old_driver() {
	local release
	host_with_driver "$1" compiler
	release=$(kernel_release "$FIRST")
	publish_modules "$VERSION" "$FIRST"
	strike_depmod 'exit 1'
	expect_status 1 in_root gpu-doctor driver
	expect_contains "$output" "$VERSION stays"
	expect_dkms "$VERSION"

	# Every process of the root is killed in the middle of the switch.
	strike_depmod 'kill -KILL -1'
	capture in_root sh -ec 'gpu-doctor driver || true'
	in_root test -e /var/lib/gpu-stack/move/journal
	strike_depmod true
	in_root gpu-doctor driver --recover
	expect_equal "$(in_root modinfo -k "$release" -F version nvidia)" "$VERSION"
	in_root gpu-doctor driver
	expect_prebuilt "$VERSION" "$release"

	set_modules dkms
	in_root rm -r /var/lib/gpu-stack/previous
	in_root touch "/tmp/fail-$VERSION"
	expect_status 1 in_root gpu-doctor driver
	expect_prebuilt "$VERSION" "$release"
	in_root rm "/tmp/fail-$VERSION"
	strike_depmod 'exit 1'
	expect_status 1 in_root gpu-doctor driver
	expect_contains "$output" "Going back"
	expect_prebuilt "$VERSION" "$release"
}
for_each_manager a_move_between_the_two_that_fails_leaves_the_old_driver apt dnf

a_follower_takes_an_update_only_once_it_has_modules() {
	local release kmod
	# The newest driver has no modules yet.
	new_host "$1" bare "$OLD" --modules prebuilt
	release=$(kernel_release "$FIRST")
	in_root gpu-doctor driver --follow
	client_install gpu-stack-driver-535
	publish_modules "$VERSION" "$SECOND"
	client_upgrade
	client_upgrade
	expect_prebuilt "$OLD" "$release"

	# The first upgrade brings the catalog.
	publish_modules "$VERSION" "$FIRST"
	client_upgrade
	kmod=$(in_root gpu-doctor module | grep -o 'gpu-stack-driver-535-kmod-[^ ]*')
	gpu-stack remove --repo repo "$kmod=$VERSION"
	# The host's catalog still promises them when the holds are rewritten.
	client_refresh
	in_root gpu-doctor driver --refresh
	[[ $1 != apt ]] || expect_contains "$(in_root cat /etc/apt/preferences.d/gpu-stack)" "version $OLD-"
	client_upgrade
	expect_prebuilt "$OLD" "$release"
	gpu-stack remove --repo repo --undo "$kmod=$VERSION"
	client_upgrade

	# A new kernel needs the modules of the release that comes with it.
	kernels_offer "$THIRD"
	publish_modules "$OLD" "$THIRD"
	expect_status 0 client_upgrade
	expect_contains "$output" "modules of driver $VERSION for it"
	expect_contains "$output" "way back"
	expect_prebuilt "$VERSION" "$release"

	publish_quick_drivers repo "$NEXT"
	publish_modules "$NEXT" "$FIRST" open
	in_root gpu-doctor driver "${NEXT%%.*}"
	FLAVOUR=-open expect_prebuilt "$NEXT" "$release"
	expect_no_compiler
}
for_each_manager a_follower_takes_an_update_only_once_it_has_modules apt dnf

a_client_of_the_first_release_keeps_dkms_until_it_is_moved() {
	MANAGER=$1
	built_release >/dev/null
	with_release repo_create repo
	GENERATOR=quick-drivers.py with_release publish_downloads repo "$VERSION"
	with_release gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	host_with_driver "$1" compiler
	publish_modules "$VERSION" "$FIRST"
	client_upgrade
	expect_dkms "$VERSION"
	in_root gpu-doctor driver
	expect_prebuilt "$VERSION" "$(kernel_release "$FIRST")"
	with_release gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	cmp {repo,replica}/public/gpu-stack-modules.der
}
for_each_manager a_client_of_the_first_release_keeps_dkms_until_it_is_moved apt dnf

test_zypper_takes_them_when_told_and_locks_later_kernels() {
	local kmod=gpu-stack-driver-535-kmod-opensuse.leap-6.4.0
	new_host zypper compiler "$VERSION"
	expect_lacks "$output" prebuilt
	set_modules prebuilt
	expect_contains "$(in_root gpu-doctor driver)" "install gpu-stack-driver-535 $kmod.$FIRST.default"
	client_install gpu-stack-driver-535 "$kmod.$FIRST.default"
	expect_prebuilt "$VERSION" "$(kernel_release "$FIRST")"
	kernels_offer "$SECOND"
	client_upgrade
	expect_equal "$(boots_next), $(client_packages hello)" "$(kernel_release "$FIRST") $VERSION, hello $SECOND"

	publish_modules "$VERSION" "$SECOND"
	client_upgrade
	capture in_root gpu-doctor check
	expect_contains "$output" "sudo zypper install $kmod.$SECOND.default"
	client_install "$kmod.$SECOND.default"
	client_upgrade
	expect_equal "$(boots_next)" "$(kernel_release "$SECOND") $VERSION"
}

test_secure_boot_needs_the_repositorys_certificate_once() {
	local release
	new_host apt bare "$VERSION"
	release=$(kernel_release "$FIRST")
	host_secure_boot "$ROOT/host" 1
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$release"
	expect_refusal client_install gpu-stack-driver-535
	expect_contains "$output" "sudo mokutil --import $MODULE_CERTIFICATE"
	expect_contains "$(in_root gpu-doctor module)" not-enrolled

	openssl x509 -inform DER -in repo/public/gpu-stack-modules.der -out modules.pem
	host_key_list "$ROOT/host" MokListRT modules
	client_install gpu-stack-driver-535
	expect_status 0 in_root gpu-doctor check --secure-boot
	expect_contains "$(in_root gpu-doctor module)" ": enrolled."

	make_certificate other
	host_key_list "$ROOT/host" MokListRT other
	expect_status 1 in_root gpu-doctor check --secure-boot
	expect_contains "$output" "sudo mokutil --import $MODULE_CERTIFICATE"
}

test_a_host_whose_own_key_is_enrolled_stays_with_dkms() {
	new_host apt compiler "$VERSION"
	host_secure_boot "$ROOT/host" 1
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$(kernel_release "$FIRST")"
	make_certificate own
	in_root sh -ec 'mkdir -p /var/lib/dkms; cat >/var/lib/dkms/mok.pub' <own.der
	host_key_list "$ROOT/host" MokListRT own
	expect_contains "$(in_root gpu-doctor module)" "would use DKMS"
	openssl x509 -inform DER -in repo/public/gpu-stack-modules.der -out modules.pem
	host_key_list "$ROOT/host" MokListRT own modules
	expect_contains "$(in_root gpu-doctor module)" "would use prebuilt modules"
}

test_an_export_that_cannot_be_made_says_why_and_leaves_nothing() {
	new_host dnf compiler
	expect_status 1 in_root gpu-doctor module --export /root/m --kernel 9.9
	expect_contains "$output" "kernel 9.9 has no headers here, only $(kernel_release "$FIRST")"
	expect_status 1 in_root gpu-doctor module --export /root/m --driver 470
	expect_contains "$output" "the repository has no driver 470"
	expect_status 1 in_root gpu-doctor module --export /nowhere/m
	expect_contains "$output" "cannot write /nowhere/m"
	in_root touch "/tmp/fail-$VERSION"
	expect_status 1 in_root gpu-doctor module --export /root/m
	expect_contains "$output" "a broken release"
	expect_equal "$(in_root find /root /var/lib/gpu-stack -name m -o -name '.m.*' -o -name export)" ""

	# A container has kernel-devel alone, and nothing in /lib/modules.
	kernels_offer "$SECOND"
	client_refresh
	client_install "kernel-devel-$(kernel_release "$SECOND")"
	in_root gpu-doctor module --export /root/m --driver "$OLD" --module open
	expect_status 0 gpu-stack build --repo repo "$ROOT/changes/root/m"
	expect_contains "$output" "gpu-stack-driver-535-open-kmod-rocky-5.14.0.$SECOND.el9.x86.64"
}

run_tests "$@"
