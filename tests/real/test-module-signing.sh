#!/bin/bash
# Under DKMS 2.8, 3.0 and 3.2, modules are signed with the key that gpu-doctor names, and its remedies work.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/doctor.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

readonly VERSION=535.261.03 DRIVER=gpu-stack-driver-535 SHIM=/var/lib/shim-signed/mok

set_up() {
	publish_quick_drivers repo "$VERSION"
	make_certificate site
	make_certificate vendor
}

# add_program PATH LINE...
add_program() {
	printf '%s\n' '#!/bin/sh' "${@:2}" | in_root sh -ec 'cat >"$1" && chmod +x "$1"' sh "$1"
}

# secure_client SUITE: the root looks booted under Secure Boot. Its mokutil keeps what it is given.
secure_client() {
	SUITE=$1
	cp "$SHARED"/*.{key,pem,der} .
	client_create apt "$SHARED/repo" "$TESLA_V100"
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$ROOT_KERNEL"
	host_secure_boot "$ROOT/host" 1
	host_key_list "$ROOT/host" MokListRT vendor
	root_bind "$SHARED" /srv/keys
	add_program /usr/bin/sudo 'exec "$@"'
	add_program /usr/bin/mokutil '[ "$1" != --import ] || cp "$2" /root/imported.der'
}

# paste_remedy OPTION...: runs the commands of check's remedy, and enrols what they import.
paste_remedy() {
	expect_status 1 in_root gpu-doctor check --json "$@"
	jq -r '.findings[] | select(.id == "secure-boot").remedy' <<<"$output" | tail -n +2 | nonempty >remedy
	in_root sh -ec "$(<remedy)"
	if grep -q mokutil remedy; then
		in_root cat /root/imported.der | openssl x509 -inform DER -out imported.pem
		host_key_list "$ROOT/host" MokListRT vendor imported
	fi
}

# expect_signed_with NAME: OpenSSL verifies the last signature, and gpu-doctor is content.
expect_signed_with() {
	local name
	for name in nvidia nvidia-uvm; do
		in_root sh -ec 'path=$(modinfo -k "$1" -n "$2")
			case $path in *.xz) xz -dc "$path" ;; *) cat "$path" ;; esac' sh "$ROOT_KERNEL" "$name" >signed
		perl -0777 -ne 'my $size = unpack "N", substr $_, -32; print STDERR substr $_, -40 - $size, $size;
			print substr $_, 0, -40 - $size' signed >content 2>signature
		openssl cms -verify -binary -noverify -certfile "$1.pem" -inform DER -in signature -content content \
			-out /dev/null
	done
	expect_status 0 in_root gpu-doctor check --quiet --secure-boot
	expect_equal "$output" ""
}

name_the_site_key() {
	in_root sh -c 'printf "%s\r\n" mok_signing_key=/srv/keys/site.key mok_certificate=/srv/keys/site.der \
		>>/etc/dkms/framework.conf'
	host_key_list "$ROOT/host" MokListRT vendor site
}

the_key_that_was_enrolled_first_signs_on() {
	secure_client "$1"
	expect_refusal client_install "$DRIVER"
	paste_remedy --driver "$VERSION"
	client_install "$DRIVER"
	expect_signed_with imported
}
for_each_manager the_key_that_was_enrolled_first_signs_on bullseye bookworm trixie

an_install_ends_with_a_warning_and_either_key_mends_it_on() {
	secure_client "$1"
	IGNORE=secure-boot expect_status 0 client_install "$DRIVER"
	expect_contains "$output" "Secure Boot is on and the key that signed"
	paste_remedy --secure-boot
	expect_signed_with imported
	name_the_site_key
	paste_remedy --secure-boot
	expect_signed_with site
	expect_driver "$VERSION"
}
for_each_manager an_install_ends_with_a_warning_and_either_key_mends_it_on bullseye bookworm trixie

# With kmodsign and shim's folder, DKMS 2.8 signs last, as it does on Ubuntu.
test_a_site_key_wins_over_shims_under_dkms_2() {
	secure_client bullseye
	in_root sh -ec 'printf "%s\n" ID=pop "ID_LIKE=\"ubuntu debian\"" VERSION_ID=20.04 >/etc/os-release
		mkdir -p "$1" && cp /srv/keys/vendor.key "$1/MOK.priv" && cp /srv/keys/vendor.der "$1/MOK.der"' sh "$SHIM"
	add_program /usr/sbin/update-secureboot-policy true
	add_program /usr/bin/kmodsign "touch /root/kmodsign-ran; exec /lib/modules/$ROOT_KERNEL/build/scripts/sign-file \"\$@\""
	client_install "$DRIVER"
	in_root rm /root/kmodsign-ran
	expect_signed_with vendor
	name_the_site_key
	in_root dkms remove -m nvidia -v "$VERSION" -k "$ROOT_KERNEL"
	in_root dkms install -m nvidia -v "$VERSION" -k "$ROOT_KERNEL"
	in_root test -e /root/kmodsign-ran
	expect_signed_with site
}

test_a_key_that_cannot_sign_fails_no_install() {
	secure_client bullseye
	name_the_site_key
	in_root sed -i s,/site.key,/gone.key, /etc/dkms/framework.conf
	expect_status 0 client_install "$DRIVER"
	expect_contains "$output" "nvidia.ko is not signed"
	expect_driver "$VERSION"
}

run_tests "$@"
