#!/bin/bash
# A lab's own keys, expiry and rotation.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/repo.sh"

set_up() {
	repo_make_downloads
	repo_add base cuda
}

lab_gpg() {
	if [[ ! ${LAB_HOME:-} ]]; then
		LAB_HOME=$(mktemp -d /tmp/gpu-stack-test-XXXXXX)
		# Its agent ends when the folder goes.
		trap 'rm -rf "$LAB_HOME"' EXIT
		echo "s2k-count 65536" >"$LAB_HOME/gpg-agent.conf"
	fi
	gpg --homedir "$LAB_HOME" --quiet --batch --yes --pinentry-mode loopback \
		--passphrase "${PASSPHRASE:-}" "$@"
}

# lab_key NAME ALGORITHM EXPIRY [GPG-OPTION...]: writes NAME.asc.
lab_key() {
	lab_gpg "${@:4}" --quick-generate-key "$1" "$2" sign "$3"
	lab_gpg --armor --output "$1.asc" --export-secret-keys "=$1"
}

lab_fingerprint() {
	lab_gpg --with-colons --list-keys "=$1" | awk -F : '$1 == "fpr" { print $10; exit }'
}

expect_key_refused() {
	expect_status 1 gpu-stack key --repo repo import "$1"
	expect_contains "$output" "$1"
	expect_contains "$output" "$2"
	[[ ! -e repo ]]
}

test_keys_that_some_client_rejects_are_refused() {
	lab_key curve ed25519 never
	expect_key_refused curve.asc "EL7 and EL8"
	lab_key dsa dsa1024 never
	expect_key_refused dsa.asc DSA
	lab_key short rsa1024 never
	expect_key_refused short.asc "1024 bits"
	lab_key old rsa2048 never --cert-digest-algo SHA1
	expect_key_refused old.asc "self-signature uses SHA1, which EL9"
	# The remedy that the message gives.
	lab_gpg --cert-digest-algo SHA256 --quick-set-expire "$(lab_fingerprint old)" never
	lab_gpg --quick-add-key "$(lab_fingerprint old)" rsa1024 sign
	lab_gpg --output subkey.gpg --export-secret-keys =old
	expect_key_refused subkey.gpg "subkey, which EL7"
	expect_key_refused "$SHARED/base/public/gpu-stack.asc" "only the public key"
	expect_key_refused "$SHARED/base/public/index.html" "no OpenPGP key"
	lab_gpg --output primary.gpg --export-secret-keys "$(lab_fingerprint old)!"
	gpu-stack key --repo repo import primary.gpg
	repo_add repo cuda
	gpu-stack verify --repo repo
}

# yum 3 reads no repository whose key has an elliptic subkey.
test_clients_get_no_subkey() {
	lab_key lab rsa2048 never
	lab_gpg --quick-add-key "$(lab_fingerprint lab)" cv25519 encrypt
	lab_gpg --output lab.gpg --export-secret-keys =lab
	gpu-stack key --repo repo import lab.gpg
	repo_add repo cudnn5
	expect_lacks "$(lab_gpg --list-packets repo/public/gpu-stack.asc)" "sub key"
	gpu-stack verify --repo repo
}

test_a_key_with_a_passphrase_signs() {
	PASSPHRASE="two words" lab_key lab rsa2048 never
	expect_key_refused lab.asc GPU_STACK_PASSPHRASE_FILE
	export GPU_STACK_PASSPHRASE_FILE=$PWD/passphrase
	echo "other words" >passphrase
	expect_key_refused lab.asc "the passphrase in $PWD/passphrase does not open the key"
	printf 'two words\r\n' >passphrase
	gpu-stack key --repo repo import lab.asc
	repo_add repo cudnn5
	gpu-stack verify --repo repo
	apt_accepts "file:$PWD/repo/public" repo/public/gpu-stack.gpg gpu-stack-release
}

test_expiry_warns_and_then_refuses() {
	lab_key lab rsa2048 "seconds=$((19 * 86400 / 2))"
	gpu-stack key --repo repo import lab.asc
	expect_contains "$(gpu-stack key --repo repo)" "expires $(date -u -d '228 hours' +%Y)"
	repo_add repo cudnn5
	expect_contains "$output" "expires in 9 days"
	repo_edit_records repo '.keys[].expires = 1000'
	expect_status 1 gpu-stack build --repo repo --accept-license "$(repo_download cuda)"
	expect_contains "$output" "has expired"
	lab_gpg --quick-set-expire "$(lab_fingerprint lab)" 2y
	lab_gpg --armor --output lab.asc --export-secret-keys =lab
	gpu-stack key --repo repo import lab.asc
	repo_add repo cuda
	expect_lacks "$output" expire
}

test_a_client_and_a_replica_follow_a_rotation() {
	local old
	cp -a "$SHARED/base" repo
	old=$(repo_fingerprint repo)
	cp repo/public/gpu-stack.gpg old.gpg
	gpu-stack mirror --repo replica --key old.gpg repo/public
	cp -a replica asleep
	expect_status 1 gpu-stack key --repo repo retire

	gpu-stack key --repo repo import "$(shared_key second)"
	repo_add repo cudnn5
	apt_accepts "file:$PWD/repo/public" old.gpg gpu-stack-release
	dpkg-deb -x apt-home/got/*.deb release
	cp "$(find release -name gpu-stack.gpg | head -n 1)" received.gpg
	gpu-stack mirror --repo replica --key old.gpg repo/public
	expect_equal "$(gpg --list-packets --no-keyring --homedir "$PWD" repo/public/rpm/repodata/repomd.xml.asc 2>&1 |
		grep -c ':signature packet')" 1
	cp -a repo/public before-retiring

	gpu-stack key --repo repo retire
	[[ $(repo_fingerprint repo) != "$old" && ! -e repo/keys/$old.asc ]]
	expect_contains "$(repo_packages repo)" "gpu-stack-8.0-runtime 8.0.27-2"
	apt_accepts "file:$PWD/repo/public" received.gpg gpu-stack-8.0
	apt_accepts "file:$PWD/repo/public/snapshots/1" received.gpg gpu-stack-8.0
	APT_HOME=asleep-apt expect_status 100 apt_accepts "file:$PWD/repo/public" old.gpg
	APT_HOME=asleep-apt apt_accepts "file:$PWD/repo/public/snapshots/key-${old: -8}" old.gpg gpu-stack-release
	gpu-stack mirror --repo replica --key old.gpg repo/public
	gpu-stack verify --repo replica
	gpu-stack verify --repo repo

	# The retired key no longer speaks for the origin.
	expect_status 1 gpu-stack mirror --repo asleep --key old.gpg repo/public
	expect_contains "$output" "not a trusted key"
	expect_status 1 gpu-stack mirror --repo replica --key old.gpg "$SHARED/base/public"
	expect_contains "$output" "not a trusted key"
}

test_no_agent_or_home_is_left_even_with_a_long_path() {
	local long
	long=$PWD/$(printf 'long%.0s' {1..40})
	mkdir "$long"
	TMPDIR=$long repo_create "$long/repo"
	LAB_HOME=$(mktemp -d /tmp/gpu-stack-test-XXXXXX)
	trap 'rm -rf "$LAB_HOME"' EXIT
	TMPDIR=$LAB_HOME repo_create repo
	expect_equal "$(ls -A "$LAB_HOME")" ""
	wait_until bash -c "! grep -qs 'homedir.${LAB_HOME}[/]' /proc/[0-9]*/cmdline"
}

run_tests "$@"
