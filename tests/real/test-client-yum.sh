#!/bin/bash
# What yum 3 needs of us. The plugin runs under a real Python 2.7; yum itself is a stand-in.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"

set_up() {
	command -v micromamba || skip "Python 2.7 comes from conda-forge, which needs micromamba"
	cached python-2.7 micromamba create -qy -p ./env -c conda-forge python=2.7
	publish_downloads repo cuda_8.0.27_linux.run NVIDIA-Linux-x86_64-{470.256.02,535.261.03}.run
	publish_quick_drivers quick 535.{104.05,261.03}
}

hook() {
	in_root /opt/python/bin/python2.7 /opt/tests/drive-plugin.py /usr/lib/yum-plugins/gpu-stack.py "$@"
}

# plugin_client REPO DEVICE
plugin_client() {
	client_root dnf "$@"
	root_bind "$CACHE/python-2.7/env" /opt/python
	root_bind "$TOP/tests/helpers/yum" /opt/tests
	in_root mkdir /usr/share/yum-cli
	in_root sh "$SETUP"
}

test_plugin_guards_and_holds() {
	plugin_client "$SHARED/repo" "$TESLA_K80"
	in_root grep -x enabled=1 /etc/yum/pluginconf.d/gpu-stack.conf

	expect_status 1 hook postresolve install:gpu-stack-8.0:8.0.27 \
		install:gpu-stack-driver-535-dkms:535.261.03
	expect_contains "$output" gpu-dropped
	expect_status 0 hook postresolve install:gpu-stack-8.0:8.0.27 install:gcc:4.8.5 \
		install:gpu-stack-driver-470{,-dkms}:470.256.02
	expect_contains "$output" $'gcc dep\ngpu-stack-driver-470 user'
	expect_status 0 hook exclude install:gpu-stack-driver-535:535.261.03
	expect_contains "$output" gpu-dropped
	expect_status 0 hook postresolve keep:gpu-stack-driver-470:470.256.02 \
		install:gpu-stack-driver-535{,-dkms}:535.261.03
	expect_contains "$output" "sudo gpu-doctor driver 535"

	in_root gpu-doctor driver --forget
	hook posttrans update:gpu-stack-catalog:2 updated:gpu-stack-catalog:1
	in_root grep '^exclude=' /etc/yum.repos.d/gpu-stack.repo

	in_root rm /usr/bin/gpu-doctor
	expect_status 0 hook postresolve update:bash:4.2 updated:bash:4.1
	expect_equal "$output" $'bash dep\nbash dep'
}

test_plugin_hides_a_kernel_without_modules_and_adds_those_of_another() {
	local kmod=gpu-stack-driver-535-kmod-rocky-5.14.0 offers
	MANAGER=dnf
	kernels_build 1
	cp -a "$SHARED/quick" repo
	publish_modules 535.261.03 1
	plugin_client repo "$TESLA_T4"
	kernels_use 1
	client_install kernel
	client_install gpu-stack-driver-535
	offers=("have:kernel:$(kernel_release 1)" "offer:$kmod.2.el9.x86.64:535.261.03"
		"offer:kernel:$(kernel_release 2)" "offer:kernel:$(kernel_release 3)")

	expect_status 0 hook exclude "${offers[@]}"
	expect_equal "$(grep ^hides <<<"$output")" "hides $(kernel_release 3)"
	expect_status 0 hook postresolve "${offers[@]}" "install:kernel:$(kernel_release 2)"
	expect_equal "$output" $'kernel dep\n'"$kmod.2.el9.x86.64 user"
	expect_status 1 hook postresolve "${offers[@]}" "install:kernel:$(kernel_release 3)"
	expect_contains "$output" kernel-without-module
}

test_plugin_builds_before_an_update_and_confirms_it() {
	local update=(update:gpu-stack-driver-535{,-dkms}:535.261.03)
	plugin_client "$SHARED/quick" "$TESLA_T4"
	in_root gpu-doctor driver 535.104.05 --module proprietary
	client_install gpu-stack-driver-535

	in_root touch /tmp/fail-535.261.03
	expect_status 1 hook pretrans,rpm,posttrans "${update[@]}"
	expect_contains "$output" "535.104.05 stays"
	expect_driver 535.104.05

	# After a transaction that failed, yum exits without calling another hook.
	in_root rm /tmp/fail-535.261.03
	expect_status 0 hook pretrans "${update[@]}"
	expect_contains "$output" "535.104.05 stays"
	in_root test ! -e /var/lib/gpu-stack/move/journal

	in_root rm /tmp/builds
	expect_status 0 hook pretrans,rpm,posttrans "${update[@]}"
	expect_driver 535.261.03
	expect_equal "$(in_root cat /tmp/builds)" "$ROOT_KERNEL"
	in_root test -d /var/lib/gpu-stack/previous -a ! -e /var/lib/gpu-stack/move/journal
}

# yum_is_told ARGUMENT...: what `gpu-doctor driver` asks of a yum that does nothing.
yum_is_told() {
	in_root rm -f /tmp/told
	expect_status 1 in_root gpu-doctor driver "$@"
	expect_contains "$output" "535.261.03 with open kernel modules stays"
	in_root cat /tmp/told | tr -s ' '
}

test_moves_are_spelt_for_yum() {
	local name=gpu-stack-driver-535 told
	client_create dnf "$SHARED/quick" "$TESLA_T4"
	in_root gpu-doctor driver --module open
	client_install "$name"
	# shellcheck disable=SC2016
	in_root sh -ec 'printf "ID=centos\nVERSION_ID=7\n" >/etc/os-release
		rm -f /usr/bin/yum
		printf "#!/bin/sh\necho \"\$*\" >>/tmp/told\n" >/usr/bin/yum
		chmod +x /usr/bin/yum'

	told=$(yum_is_told 535.104.05 --module open)
	expect_contains "$told" "--downloadonly downgrade $name-535.104.05 $name-open-dkms-535.104.05"
	expect_contains "$told" "=0 downgrade $name-535.104.05 $name-open-dkms-535.104.05"
	# yum does not understand -qy.
	expect_no_match -Eo '(^| )-[a-z]{2,}' <<<"$told"
	expect_contains "$(yum_is_told 535.261.03 --module proprietary)" \
		"swap -- remove $name-open-dkms -- install $name-535.261.03 $name-dkms-535.261.03"
	told=$(yum_is_told 535.104.05 --module proprietary)
	expect_contains "${told%-- install*}" " $name "

	# Of a transaction that was cut off, only the steps of other packages stay to be completed.
	# shellcheck disable=SC2016
	in_root sh -ec 'mkdir -p /var/lib/yum
		cd /var/lib/yum
		echo "install 0:$1-535.104.05-1.x86_64" | tee transaction-all.1 transaction-all.2 >transaction-done.2
		echo "install 0:bash-4.2-2.x86_64" | tee -a transaction-all.2 >>transaction-done.2
		echo "erase 0:bash-4.2-1.x86_64" >>transaction-all.2' sh "$name"
	yum_is_told 535.104.05 --module open
	expect_equal "$(in_root sh -c 'cd /var/lib/yum && grep "" transaction-*')" "$(printf '%s\n' \
		'transaction-all.2:'{'install 0:bash-4.2-2','erase 0:bash-4.2-1'}.x86_64 \
		'transaction-done.2:install 0:bash-4.2-2.x86_64')"
}

lab_gpg() {
	in_root gpg --quiet --batch --pinentry-mode loopback --passphrase '' "$@"
}

# import_lab_key: from the root's own GnuPG, whose agent ends with each command.
import_lab_key() {
	lab_gpg --armor --export-secret-keys >lab.asc
	gpu-stack key --repo repo import lab.asc
}

test_an_extended_key_reaches_the_keyrings_for_the_index() {
	local yum=/var/lib/yum/repos/x86_64/7/gpu-stack/gpgdir home key_file
	mkdir repo
	client_root dnf repo
	lab_gpg --quick-generate-key lab rsa2048 sign 1y
	import_lab_key
	publish_downloads repo cuda_8.0.27_linux.run
	in_root sh "$SETUP"
	in_root mkdir -p "${yum%/*}"
	in_root cp -a /root/.gnupg "$yum"
	in_root cp -a /root/.gnupg "$yum-ro"
	# librepo keeps this file in the place of a keyring where it is built on rpm's OpenPGP code.
	key_file=/var/cache/libdnf5/gpu-stack-0123456789abcdef/pubring/$(repo_fingerprint repo | cut -c25-).pub
	in_root install -D /srv/gpu/public/gpu-stack.gpg "$key_file"

	lab_gpg --quick-set-expire "$(repo_fingerprint repo)" never
	import_lab_key
	client_upgrade
	for home in "$yum" "$yum-ro" "$(in_root find /var/cache/dnf -name pubring | nonempty)"; do
		expect_status 0 lab_gpg --homedir "$home" --list-keys lab
		expect_lacks "$output" expires
	done
	in_root cmp "$key_file" /srv/gpu/public/gpu-stack.gpg
}

run_tests "$@"
