#!/bin/bash
# One repository for x86-64 and Arm: its indexes, own packages, release numbers and history.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/as-is.sh
source "$TOP/tests/lib/as-is.sh"
# shellcheck source=../lib/advisories.sh
source "$TOP/tests/lib/advisories.sh"
# shellcheck source=../lib/architectures.sh
source "$TOP/tests/lib/architectures.sh"
source "$TOP/tests/lib/release.sh"

readonly DRIVER=gpu-stack-driver-535 CUDNN=gpu-stack-12.4-cudnn9
readonly BOTH_DRIVERS="x86_64 535.261.03-1, aarch64 535.261.03-1"

# ./x86 has a driver. ./drivers has its Arm namesake too, from snapshot 2 on, and ./stacks a toolkit for each.
set_up() {
	both_make_downloads
	both_add x86 driver
	cp -a x86 drivers
	both_add drivers arm_driver
	cp -a drivers stacks
	both_add stacks cuda arm_cuda
}

# own_file REPO PACKAGE ARCHITECTURE PATH: prints a file of its deb.
own_file() {
	local deb
	deb=$(gpu-stack list --json --repo "$1" | jq -er --arg name "$2" --arg wanted "$3" \
		'.packages[] | select(.name == $name and .architecture == $wanted).deb.path')
	dpkg-deb --fsys-tarfile "$1/public/$deb" | tar -xO ".$4"
}

# paste_hint: runs the first gpu-stack command that $output quotes.
paste_hint() {
	# shellcheck disable=SC2016
	expect_status 0 sh -c "$(grep -o -m 1 '`gpu-stack [^`]*`' <<<"$output" | tr -d '`')"
}

test_arm_arrives_without_touching_x86_64() {
	local index=deb/dists/stable/main/binary-amd64/Packages.gz
	cp -a "$SHARED/x86" repo
	expect_equal "$(jq .format repo/records/repository.json) $(served_by repo)" "2 x86_64"
	expect_lacks "$(gpu-stack list --repo repo)" x86_64
	repo_serve repo
	expect_equal "$(apt_fetches amd64 "$URL" repo/public/gpu-stack.asc $DRIVER)" ${DRIVER}_535.261.03-1_amd64.deb

	both_add repo arm_driver arm_cuda
	expect_contains "$output" "+ $DRIVER:arm64 535.261.03-1" "apt install gpu-stack-12.4        # on aarch64; or: yum"
	expect_equal "$(jq .format repo/records/repository.json) $(served_by repo)" "5 x86_64 aarch64"
	cmp {"$SHARED/x86",repo}/public/$index
	expect_equal "$(apt_fetches amd64 "$URL" repo/public/gpu-stack.asc $DRIVER)" ${DRIVER}_535.261.03-1_amd64.deb
	expect_equal "$(apt_fetches arm64 "$URL" repo/public/gpu-stack.asc $DRIVER gpu-doctor)" \
		"gpu-doctor_$(present_version)-1_arm64.deb ${DRIVER}_535.261.03-1_arm64.deb"
	grep -E 'binary-arm64/by-hash/.* 200' repo.log
	gpu-stack list --repo repo | grep -E "^$DRIVER +535.261.03-1 +aarch64 "

	own_file repo gpu-doctor aarch64 /usr/bin/gpu-doctor >doctor
	expect_contains "$(readelf -h doctor)" AArch64
	expect_contains "$(own_file repo gpu-stack-catalog aarch64 /usr/share/gpu-stack/catalog)" "stack 12.4 "
	expect_lacks "$(own_file repo gpu-stack-catalog aarch64 /usr/share/gpu-stack/catalog)" compat32
	expect_equal "$(gpu-stack list --json --repo repo |
		jq -r --arg name $DRIVER '[.packages[] | select(.name == $name).downloads[].name] | join(" ")')" \
		"${BOTH_DOWNLOADS[driver]} ${BOTH_DOWNLOADS[arm_driver]}"
	both_add repo driver arm_driver
	expect_contains "$output" "Nothing changed"
	gpu-stack verify --repo repo
}

test_arm_alone_is_reproducible_and_serves_nothing_else() {
	SOURCE_DATE_EPOCH=$(date +%s)
	export SOURCE_DATE_EPOCH
	both_add waiting arm_cudnn
	expect_equal "$(served_by waiting)" aarch64
	both_add arm arm_driver arm_cuda
	expect_contains "$output" "apt install gpu-stack-12.4        # or: yum"
	expect_equal "$(served_by arm)" aarch64
	expect_equal "$(find arm/public -name '*amd64*' -o -name '*x86_64*')" ""
	both_add both arm_cuda driver arm_driver
	diff -r -x '*_amd64.deb' {arm,both}/public/deb/pool
	diff -r -x '*.x86_64.rpm' {arm,both}/public/rpm/packages
	gpu-stack verify --repo arm
}

test_each_architecture_counts_its_own_releases() {
	cp -a "$SHARED/x86" repo
	gpu-stack remove --repo repo $DRIVER
	gpu-stack prune --repo repo --keep 1
	both_add repo driver arm_driver
	expect_equal "$(offers_of $DRIVER repo)" "x86_64 535.261.03-2, aarch64 535.261.03-1"
	for _ in 1 2; do
		gpu-stack remove --repo repo $DRIVER:arm64
		gpu-stack prune --repo repo --keep 1
		both_add repo arm_driver
	done
	expect_equal "$(offers_of $DRIVER repo)" "x86_64 535.261.03-2, aarch64 535.261.03-3"
	expect_contains "$(<repo/public/lineage.txt)" "release $DRIVER 535.261.03 2" "release $DRIVER:arm64 535.261.03 3"

	gpu-stack key --repo repo import "$(shared_key second)"
	gpu-stack key --repo repo retire
	expect_equal "$(offers_of $DRIVER repo)" "x86_64 535.261.03-3, aarch64 535.261.03-4"
	gpu-stack verify --repo repo
}

test_remove_takes_every_architecture_unless_one_is_named() {
	local name
	cp -a "$SHARED/drivers" repo
	for name in $DRIVER:arm64 $DRIVER:aarch64=535.261.03 $DRIVER-dkms.aarch64=535.261.03-1; do
		expect_status 0 gpu-stack remove --repo repo --dry-run "$name"
		expect_contains "$output" "takes away from stable: $DRIVER:arm64 535.261.03."
	done
	expect_status 0 gpu-stack remove --repo repo --dry-run $DRIVER.x86_64
	expect_contains "$output" "takes away from stable: $DRIVER 535.261.03."
	expect_untouched repo/public "has no" gpu-stack remove --repo repo $DRIVER:ppc64el
	expect_untouched repo/public "cannot do without" gpu-stack remove --repo repo gpu-doctor:arm64

	expect_status 0 gpu-stack remove --repo repo $DRIVER
	expect_contains "$output" "$DRIVER means the packages for x86_64 and aarch64" "write $DRIVER:amd64"
	expect_equal "$(offers_of $DRIVER repo)" ""
	expect_equal "$(served_by repo)" "x86_64 aarch64"
	gpu-stack remove --repo repo --undo $DRIVER:amd64
	expect_equal "$(offers_of $DRIVER repo)" "x86_64 535.261.03-1"
	gpu-stack remove --repo repo --undo $DRIVER
	expect_equal "$(offers_of $DRIVER repo)" "$BOTH_DRIVERS"
}

test_a_hint_and_a_stack_name_reach_one_architecture() {
	cp -a "$SHARED/stacks" repo
	gpu-stack remove --repo repo gpu-stack-driver-550
	both_add repo cuda
	paste_hint
	expect_equal "$(offers_of gpu-stack-driver-550 repo)" "x86_64 550.54.15-1"
	gpu-stack remove --repo repo gpu-stack-12.4:amd64
	expect_equal "$(offers_of gpu-stack-12.4-dev repo)" "aarch64 12.4.1-1"
}

test_arm_clients_still_update_after_a_rollback_to_before_arm() {
	cp -a "$SHARED/stacks" repo
	gpu-stack rollback --repo repo 1
	expect_equal "$(packages_for aarch64 repo | cut -d ' ' -f 1 | xargs)" "gpu-doctor gpu-stack-catalog gpu-stack-release"
	expect_equal "$(apt_fetches arm64 "file:$PWD/repo/public" repo/public/gpu-stack.asc gpu-stack-catalog)" \
		"gpu-stack-catalog_$(present_version)-3_arm64.deb"
	expect_equal "$(served_by repo --snapshot 1)" x86_64

	gpu-stack remove --repo repo --undo gpu-stack-12.4
	expect_equal "$(offers_of gpu-stack-12.4-dev repo)" "x86_64 12.4.1-1, aarch64 12.4.1-1"
	gpu-stack prune --repo repo --keep 1
	gpu-stack verify --repo repo
}

test_arm_comes_through_testing() {
	cp -a "$SHARED/x86" repo
	both_add repo --channel=testing arm_driver
	expect_equal "$(served_by repo)" x86_64
	both_add repo driver
	expect_equal "$(served_by repo) / $(offers_of $DRIVER repo)" "x86_64 aarch64 / x86_64 535.261.03-1"
	gpu-stack remove --repo repo $DRIVER
	gpu-stack promote --repo repo
	expect_equal "$(offers_of $DRIVER repo)" "aarch64 535.261.03-1"
	gpu-stack verify --repo repo
}

test_a_merge_pairs_an_add_on_with_its_own_architectures_toolkit() {
	cp -a "$SHARED/stacks" repo
	both_add repo --channel=testing arm_cudnn
	cp -a repo other
	gpu-stack remove --repo repo gpu-stack-12.4:arm64
	expect_untouched repo/public "$CUDNN:arm64=9.1.0: testing offers it, and stable took away its toolkit" \
		gpu-stack promote --repo repo

	gpu-stack remove --repo other gpu-stack-12.4:amd64
	gpu-stack promote --repo other
	expect_equal "$(offers_of $CUDNN other) / $(offers_of gpu-stack-12.4-dev other)" "aarch64 9.1.0-1 / aarch64 12.4.1-1"
}

test_redate_signs_both_architectures_again() {
	cp -a "$SHARED/x86" repo
	with_clock +400d gpu-stack build --repo repo --accept-license "$SHARED/downloads/${BOTH_DOWNLOADS[arm_driver]}"
	gpu-stack redate --repo repo
	expect_equal "$(offers_of $DRIVER repo)" "x86_64 535.261.03-1, aarch64 535.261.03-2"
	apt_fetches arm64 "file:$PWD/repo/public" repo/public/gpu-stack.asc $DRIVER
}

test_a_gpu_stack_without_a_doctor_keeps_the_published_one_or_refuses() {
	local before
	# Swapped letters leave the checksum in the header of the specs' tar as it is.
	mkdir bin
	LC_ALL=C sed 's|built/aarch64/gpu-doctor|built/aarch64/gpu-dcotor|' "$BUILD/gpu-stack" >bin/gpu-stack
	chmod +x bin/gpu-stack
	cp -a "$SHARED"/{x86,drivers} .
	expect_untouched x86/public "built without the gpu-doctor for aarch64" \
		bin/gpu-stack build --repo x86 --accept-license "$SHARED/downloads/${BOTH_DOWNLOADS[arm_driver]}"
	expect_contains "$output" ARCHITECTURES built/aarch64/gpu-doctor
	expect_equal "$(jq .format x86/records/repository.json)" 2

	before=$(offers_of gpu-doctor drivers)
	PATH=$PWD/bin:$PATH both_add drivers arm_driver2
	expect_contains "$output" "so gpu-doctor:arm64 $(present_version)-1 stays"
	expect_equal "$(offers_of gpu-doctor drivers)" "$before"
	rm drivers/public/deb/pool/main/gpu-doctor_*_arm64.deb
	expect_untouched drivers/public "lost files of gpu-doctor:arm64" bin/gpu-stack remove --repo drivers $DRIVER
	bin/gpu-stack verify --repo drivers --repair
	bin/gpu-stack key --repo drivers import "$(shared_key second)"
	expect_untouched drivers/public "must be signed again" bin/gpu-stack key --repo drivers retire

	echo "== the remedy, first with the wrong machine's program"
	mkdir -p specs/built/aarch64
	own_file drivers gpu-doctor x86_64 /usr/bin/gpu-doctor >specs/built/aarch64/gpu-doctor
	expect_untouched drivers/public "not a program for aarch64" bin/gpu-stack remove --repo drivers --specs specs $DRIVER
	own_file drivers gpu-doctor aarch64 /usr/bin/gpu-doctor >specs/built/aarch64/gpu-doctor
	PATH=$PWD/bin:$PATH both_add x86 --specs=specs arm_driver
	expect_equal "$(served_by x86)" "x86_64 aarch64"
}

test_as_is_packages_serve_their_own_architecture_or_all() {
	local url=file:$PWD/repo/public
	ARCH=all make_deb common/data.deb data 1.0-1
	ARCH=noarch make_rpm common/data.rpm data 1.0
	ARCH=arm64 make_deb arm/tool.deb tool 2.0-1 "Depends: arm-library"
	ARCH=aarch64 make_rpm arm/tool.rpm tool 2.0 "Requires: arm-library"
	make_deb x86/tool.deb tool 2.0-1
	make_rpm x86/tool.rpm tool 2.0
	add_as_is repo common arm
	expect_equal "$(served_by repo)" aarch64
	add_as_is repo x86
	expect_equal "$(as_is_packages repo)" "data 1.0-1 deb rpm, tool 2.0-1 deb rpm, tool 2.0-1 deb rpm"
	expect_equal "$(gpu-stack list --json --repo repo | jq -c '[.packages[] | select(.as_is) |
		[.architecture, .deb.needs[], .rpm.needs[], .downloads[].name] | join(" ")]')" \
		'["all data.deb data.rpm","x86_64 tool.deb tool.rpm","aarch64 arm-library arm-library tool.deb tool.rpm"]'
	expect_equal "$(apt_fetches arm64 "$url" repo/public/gpu-stack.asc data tool)" "data_1.0-1_all.deb tool_2.0-1_arm64.deb"
	expect_equal "$(apt_fetches amd64 "$url" repo/public/gpu-stack.asc data tool)" "data_1.0-1_all.deb tool_2.0-1_amd64.deb"

	ARCH=arm64 make_deb data.deb data 1.0-1
	expect_untouched repo/public "with other bytes" gpu-stack build --repo repo --as-is data.deb
	expect_untouched repo/public "is for all architectures" gpu-stack remove --repo repo data:arm64
	gpu-stack remove --repo repo tool.rpm:arm64 tool.deb:amd64
	expect_equal "$(as_is_packages repo)" "data 1.0-1 deb rpm, tool 2.0-1 rpm, tool 2.0-1 deb"
	gpu-stack verify --repo repo
}

test_an_advisory_names_each_architectures_own_packages() {
	local main="//package[@name='$DRIVER']"
	cp -a "$SHARED/x86" repo
	make_bulletin bulletins 9001 2025-10-09 CVE-2025-1001:7.8:535.247.01 CVE-2025-1002:7.8:535.274.02
	gpu-stack audit --repo repo --import bulletins
	both_add repo arm_driver2
	zcat "repo/public/rpm/$(xmllint --xpath "string(//*[@type='updateinfo']/*/@href)" repo/public/rpm/repodata/repomd.xml)" >info.xml
	expect_equal "$(xmllint --xpath "//update[id='NVIDIA-9001-535.247.01']${main}[@arch='aarch64']/filename/text()" info.xml)" \
		$DRIVER-535.274.02-1.aarch64.rpm
	expect_equal "$(xmllint --xpath "count(//update[id='NVIDIA-9001-535.247.01']$main)" info.xml)" 2
	expect_equal "$(xmllint --xpath "count(//update[id='NVIDIA-9001-535.274.02']//package[@arch='x86_64'])" info.xml)" 0
	expect_contains "$(<info.xml)" "driver 535.261.03  # on x86_64" "driver 535.274.02  # on aarch64"
	expect_contains "$(rpm -qp --nosignature --changelog repo/public/rpm/packages/$DRIVER-535.274.02-1.aarch64.rpm)" CVE-2025-1002
	expect_contains "$(own_file repo $DRIVER aarch64 /usr/share/doc/$DRIVER/changelog.Debian.gz | zcat |
		dpkg-parsechangelog -l -)" "Source: $DRIVER"$'\n' CVE-2025-1002
	expect_contains "$(own_file repo gpu-stack-catalog aarch64 /usr/share/gpu-stack/catalog)" CVE-2025-1002

	client_root dnf repo
	expect_status 0 client_run -q --forcearch aarch64 --repofrompath gpu,/srv/gpu/public/rpm --repo gpu \
		repoquery --advisory NVIDIA-9001-535.274.02 $DRIVER
	expect_equal "$output" "$DRIVER-0:535.274.02-1.aarch64"
}

run_tests "$@"
