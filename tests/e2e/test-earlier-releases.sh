#!/bin/bash
# The present code takes over what an earlier release made: its repository, a replica, a bundle and
# the clients that were installed from it.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"
# shellcheck source=../lib/architectures.sh
source "$TOP/tests/lib/architectures.sh"

# The driver that a client would get if it made no choice.
readonly NEWEST=580.95.05

# The earlier release makes ./earlier, ./replica and ./bundle.tar. The present code then takes over
# a copy, ./present, and publishes a newer driver and another cuDNN there. ./with-arm is a second
# copy, which gets Arm downloads with them.
set_up() {
	local release
	release=$(built_release)
	"$release/tests/fixtures/stand-ins.py" old cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz
	"$release/tests/fixtures/quick-drivers.py" old "$FIRST" "$NEWEST"
	(
		PATH=$release/build:$PATH
		repo_create earlier
		gpu-stack build --repo earlier --accept-license old
		gpu-stack snapshot --repo earlier first
		cp earlier/public/gpu-stack.asc key.asc
		gpu-stack mirror --repo replica --key key.asc earlier/public
		gpu-stack bundle --repo earlier bundle.tar
	)
	rm -r old

	cp -a earlier present
	"$TOP/tests/fixtures/stand-ins.py" new cudnn-8.0-linux-x64-v6.0.tgz
	"$TOP/tests/fixtures/quick-drivers.py" new "$UPDATE"
	gpu-stack build --repo present --accept-license new

	cp -a earlier with-arm
	"$TOP/tests/fixtures/stand-ins.py" arm "NVIDIA-Linux-aarch64-"{"$FIRST","$UPDATE"}.run \
		cuda_12.4.1_550.54.15_linux_sbsa.run cudnn-linux-sbsa-9.1.0.70_cuda12-archive.tar.xz
	gpu-stack build --repo with-arm --accept-license new arm
}

test_a_repository_verifies_grows_and_rolls_back() {
	local before
	cp -a "$SHARED/earlier" repo
	before=$(find repo/public/{deb,rpm}/ -type f \( -name '*.deb' -o -name '*.rpm' \) -exec sha256sum {} +)

	gpu-stack verify --repo repo
	# A changed recipe has to be served from the old store alone.
	mkdir specs
	printf '%s\n' 'extends: toolkit' 'each-package: {maintainer: lab <lab@example.org>}' >specs/toolkit.yaml
	gpu-stack build --repo repo --accept-license --specs specs "$SHARED"/new/cudnn-*
	sha256sum --quiet --check <<<"$before"

	repo_serve repo
	root_create apt
	curl -fsS "$URL/setup.sh" | in_root sh -s -- "$URL"
	MANAGER=apt client_install gpu-stack-8.0-toolkit gpu-stack-8.0-cudnn5
	expect_equal "$(in_root find /usr/local/cuda/lib64/ -name 'libcudnn.so.?' -printf '%f\n' | sort | xargs)" \
		"libcudnn.so.5 libcudnn.so.6"
	# shellcheck disable=SC2016
	expect_contains "$(in_root dpkg-query -W -f '${Maintainer}' gpu-stack-8.0-dev)" lab@example.org

	gpu-stack rollback --repo repo first
	gpu-stack verify --repo repo
}

# Leaves ./repo with a testing channel that is ahead, a removal, and a key rotation half done.
make_history() {
	cp -a "$SHARED/earlier" repo
	gpu-stack key --repo repo import "$(shared_key second)"
	gpu-stack remove --repo repo gpu-stack-driver-580
	gpu-stack build --repo repo --channel testing --accept-license "$SHARED"/new/cudnn-*
}

# The packages of each of those snapshots, by number, name and channel.
list_history() {
	local option
	for option in --snapshot={1,2,3,4,first} --channel={stable,testing}; do
		repo_packages repo "$option" | nonempty
	done
}

test_every_snapshot_both_channels_and_the_keys_carry_over() {
	local snapshots=(repo/public/snapshots/{1,2,3,4}) before number
	with_release make_history
	expect_same "$(list_history)" "$(with_release list_history)"
	expect_same "$(repo_fingerprint repo)" "$(with_release repo_fingerprint repo)"
	before=$(tree_state "${snapshots[@]}")

	gpu-stack promote --repo repo
	expect_contains "$(repo_packages repo)" gpu-stack-8.0-cudnn{5,6}
	expect_lacks "$(repo_packages repo)" gpu-stack-driver-580
	gpu-stack remove --repo repo --undo gpu-stack-driver-580
	apt_accepts "file:$PWD/repo/public" "$SHARED/key.asc" gpu-stack-driver-580 gpu-stack-8.0-cudnn6

	echo "== a client that has only the earlier release's copy of the keys follows the rotation"
	dpkg-deb -x repo/public/deb/pool/main/gpu-stack-release_1.0.0-2_*.deb release
	gpu-stack key --repo repo retire
	expect_lacks "$(repo_fingerprint repo)" "$(repo_fingerprint "$SHARED/earlier")"
	apt_accepts "file:$PWD/repo/public" release/usr/share/gpu-stack/keys/gpu-stack.gpg gpu-stack-8.0-cudnn6

	expect_same "$(tree_state "${snapshots[@]}")" "$before"
	for number in 1 2 3 4 first; do
		APT_HOME=apt-$number apt_accepts "file:$PWD/repo/public/snapshots/$number" "$SHARED/key.asc" gpu-stack-8.0-cudnn5
	done
	gpu-stack verify --repo repo
}

# expect_replica_of ORIGIN PACKAGE: ./replica has that origin's packages, and apt takes one of them.
expect_replica_of() {
	gpu-stack verify --repo replica
	expect_same "$(repo_packages replica)" "$(repo_packages "$SHARED/$1")"
	apt_accepts "file:$PWD/replica/public" "$SHARED/key.asc" "$2"
}

test_a_replica_verifies_and_follows_its_origin() {
	cp -a "$SHARED/replica" replica
	expect_replica_of earlier gpu-stack-8.0-cudnn5
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" "$SHARED/present/public"
	expect_replica_of present gpu-stack-8.0-cudnn6
}

test_a_bundle_is_imported_and_a_later_one_adds_to_it() {
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" "$SHARED/bundle.tar"
	expect_replica_of earlier gpu-stack-8.0-cudnn5
	gpu-stack bundle --repo "$SHARED/present" --since first later.tar
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" later.tar
	expect_replica_of present gpu-stack-8.0-cudnn6
}

runs_the_present_doctor() {
	strip -o present-doctor "$TOP/build/gpu-doctor"
	in_root cmp - /usr/bin/gpu-doctor <present-doctor
}

# It works on a copy of the client, since installing another would take as long again.
expect_no_warning_when_arm_comes() {
	cp -a "$ROOT" copy
	local ROOT=$PWD/copy
	root_bind "$SHARED/with-arm" /srv/gpu
	# The first upgrade runs under the earlier release's hooks, and the second under the present's.
	for _ in 1 2; do
		expect_status 0 client_upgrade
		echo "$output"
		expect_no_match -iE '^[EWN]: |warning|error|problem|inferior|skipping|arm64|aarch64' <<<"$output"
	done
	runs_the_present_doctor
	expect_lacks "$(in_root cat /usr/share/gpu-stack/catalog)" "stack 12.4"
	expect_driver "$FIRST"
	client_is_clean
	expect_status 0 in_root gpu-doctor check
}

a_client_upgrades_and_keeps_its_driver() {
	local packages
	client_create "$1" "$SHARED/earlier" "$TESLA_T4"
	expect_contains "$output" "Driver $NEWEST with open kernel modules is the choice"
	in_root gpu-doctor driver "$FIRST" --module proprietary
	client_install gpu-stack-8.0
	expect_driver "$FIRST"
	expect_status 1 runs_the_present_doctor
	expect_contains "$output" differ
	packages=$(client_packages 'gpu-stack-([0-9]|driver)')
	[[ $MANAGER == zypper ]] || expect_no_warning_when_arm_comes

	echo "== the first upgrade runs under the earlier release's holds, and the second under the present's"
	root_bind "$SHARED/present" /srv/gpu
	client_upgrade
	runs_the_present_doctor
	expect_same "$(client_packages 'gpu-(doctor|stack-release|stack-catalog) ' | cut -d ' ' -f 2 | uniq)" "$(present_version)"
	in_root grep "^driver $UPDATE " /usr/share/gpu-stack/catalog
	in_root gpu-doctor driver --refresh
	client_upgrade
	expect_same "$(client_packages 'gpu-stack-([0-9]|driver)')" "$packages"
	expect_driver "$FIRST"
	expect_equal "$(builds | wc -l)" 1
	client_is_clean
	expect_status 0 in_root gpu-doctor check

	echo "== with no driver installed, the stored choice alone decides"
	client_remove gpu-stack-8.0 gpu-stack-driver-535{,-dkms}
	expect_equal "$(client_packages gpu-stack-driver)" ""
	client_install gpu-stack-8.0
	expect_driver "$FIRST"

	echo "== only the holds kept the newer driver out"
	in_root gpu-doctor driver --follow
	client_upgrade
	expect_driver "$UPDATE"
	client_is_clean
}
for_each_manager a_client_upgrades_and_keeps_its_driver apt dnf zypper

test_arm_downloads_give_no_x86_64_package_a_new_release() {
	# A catalog has the sizes of signed files, which vary with the time of signing.
	local builds='.builds[] | select(.name | test(":|-catalog$") | not) | [.name, .version, .release, .fingerprint] | @tsv'
	expect_contains "$(packages_for aarch64 "$SHARED/with-arm")" "gpu-stack-driver-535 $FIRST-1" "gpu-stack-12.4-cudnn9 "
	expect_same "$(packages_for x86_64 "$SHARED/with-arm" | nonempty)" "$(packages_for x86_64 "$SHARED/present")"
	expect_same "$(jq -r "$builds" "$SHARED/with-arm/records/repository.json" | sort)" \
		"$(jq -r "$builds" "$SHARED/present/records/repository.json" | sort)"
	(cd "$SHARED/earlier/public" && sha256sum deb/pool/main/* rpm/packages/*) >sums
	(cd "$SHARED/with-arm/public" && sha256sum --quiet --check) <sums

	echo "== nor do they when they come on their own"
	cp -a "$SHARED/present" repo
	gpu-stack build --repo repo --accept-license "$SHARED/arm"
	cmp {"$SHARED/present",repo}/public/deb/dists/stable/main/binary-amd64/Packages.gz
	gpu-stack verify --repo repo
}

test_the_earlier_release_mirrors_a_repository_with_arm() {
	cp -a "$SHARED"/{replica,with-arm} .
	expect_status 1 with_release gpu-stack list --repo with-arm
	expect_contains "$output" "format 5"
	with_release gpu-stack mirror --repo replica --key "$SHARED/key.asc" with-arm/public
	gpu-stack verify --repo replica
	expect_equal "$(apt_fetches arm64 "file:$PWD/replica/public" "$SHARED/key.asc" gpu-stack-12.4)" \
		gpu-stack-12.4_12.4.1-1_arm64.deb
	expect_replica_of with-arm gpu-stack-8.0-cudnn6
}

run_tests "$@"
