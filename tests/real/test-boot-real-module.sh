#!/bin/bash
# NVIDIA's real 535 module on a whole machine with Secure Boot on, signed and unsigned.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/machine.sh
source "$TOP/tests/lib/machine.sh"
# shellcheck source=tests/lib/real-host.sh
source "$TOP/tests/lib/real-host.sh"

readonly KEY=/etc/ssl/private/site-modules.key CERTIFICATE=/etc/ssl/certs/site-modules.der

# make_root_on_535 HOST
make_root_on_535() {
	local layers
	root_create apt "$SUITE"
	layers=$1/root/changes:$(<"$ROOT/layers")
	echo "$layers" >"$ROOT/layers"
	root_bind "$1/repo" /srv/gpu
	machine_equip
	in_root update-initramfs -u
}

set_up() {
	local host
	root_create apt "$SUITE"
	built_release >/dev/null
	host=$(real_host535)
	ln -s "$(cached_disk "${host##*/}" make_root_on_535 "$host")" disk
	cp -a "$host/repo" repo
	gpu-stack build --repo repo --accept-license "$(real_driver535)/downloads"
}

# The steps of docs/kernel-modules.md, for a site's key.
sign_as_the_manual_says() {
	in_root openssl req -quiet -new -x509 -newkey rsa:2048 -nodes -subj /CN=site -keyout "$KEY" \
		-outform DER -out "$CERTIFICATE"
	printf '%s\n' "mok_signing_key=$KEY" "mok_certificate=$CERTIFICATE" | in_root tee -a /etc/dkms/framework.conf
	in_root /usr/lib/gpu-stack/build-modules --sign
	machine_enrol "$CERTIFICATE"
}

# Leaves in $output the doctor's findings on Secure Boot, after its verdict on the keys.
ask_doctor() {
	capture in_machine gpu-doctor check --json
	output=$(jq -r '.host.secure_boot, (.findings[] | select(.id | startswith("secure-boot")) |
		"\(.id) \(.level): \(.message)")' <<<"$output")
}

the_signed_module_loads() {
	local loads
	machine_boot
	expect_equal "$(in_machine mokutil --sb-state)" "SecureBoot enabled"
	# Only a module that has been let in can say this. udev tries it, and so does our unit.
	loads=$(in_machine dmesg | grep -c "NVRM: No NVIDIA GPU found")
	((loads <= 3)) || fail "the failing module was loaded $loads times"
	ask_doctor
	expect_equal "$output" enrolled
}

the_doctor_foretells_that_an_unsigned_one_is_rejected() {
	in_machine mv /root/unsigned.ko.xz "$MODULE"
	ask_doctor
	expect_contains "$output" "secure-boot refuse: Secure Boot is on and "
	expect_contains "$output" "${MODULE##*/} is not signed"
	machine_shut_down

	machine_boot
	expect_contains "$(in_machine journalctl --boot --unit gpu-stack-devices)" "Key was rejected by service"
	output=$(in_machine dmesg)
	expect_lacks "$output" NVRM
	machine_shut_down
}

test_secure_boot_takes_the_real_module_only_when_signed() {
	machine_create "$SHARED/disk" "$SHARED/repo"
	client_upgrade
	sign_as_the_manual_says
	MODULE=$(in_root modinfo -k "$ROOT_KERNEL" -n nvidia)
	# strip drops the signature.
	in_root sh -ec 'xz -dc "$0" >/root/unsigned.ko
		strip -g /root/unsigned.ko
		xz -0 --check=crc32 /root/unsigned.ko' "$MODULE"
	the_signed_module_loads
	the_doctor_foretells_that_an_unsigned_one_is_rejected
}

run_tests "$@"
