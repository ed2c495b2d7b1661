#!/bin/bash
# What reads a published repository of two architectures: the gate, verify, copies, the page, sbom.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
source "$TOP/tests/lib/as-is.sh"
source "$TOP/tests/lib/downloads.sh"
source "$TOP/tests/lib/release.sh"

export RCLONE_CONFIG=/dev/null

readonly DRIVER=535.261.03

# "before" is for x86-64 alone. "both" goes on from it, and has stack 12.4 only for Arm.
set_up() {
	stand_ins x86 NVIDIA-Linux-x86_64-$DRIVER.run cuda_8.0.27_linux.run
	stand_ins arm NVIDIA-Linux-aarch64-$DRIVER.run cuda_12.4.1_550.54.15_linux_sbsa.run
	build_into before x86
	cp -a before both
	build_into both arm
	ARCH=all make_deb vendor/notes.deb notes 1.0-1
	ARCH=noarch make_rpm vendor/notes.rpm notes 1.0
	add_as_is both vendor
	cp both/public/gpu-stack.asc key.asc
}

# apt_gets DEB-ARCHITECTURE FOLDER PACKAGE: apt, as such a host's, checks the index and downloads the
# package. It prints the package's architecture and version.
apt_gets() {
	local home
	home=$(mktemp -d "$PWD/apt.XXXX")
	mkdir -p "$home"/{etc/apt/{apt.conf.d,preferences.d},var/{lib/apt/lists,cache/apt/archives}/partial}
	touch "$home/status"
	echo "deb [signed-by=$SHARED/key.asc] file:$PWD/$2/deb stable main" >"$home/etc/apt/sources.list"
	printf '%s "%s";\n' Dir "$home" Dir::State::status "$home/status" APT::Sandbox::User "$(id -un)" \
		APT::Architecture "$1" APT::Architectures "$1" >"$home/apt.conf"
	APT_CONFIG=$home/apt.conf apt-get -qq update --error-on=any
	(cd "$home" && APT_CONFIG=$home/apt.conf apt-get -qq download "$3")
	# shellcheck disable=SC2016
	dpkg-deb -W --showformat '${Architecture} ${Version}\n' "$home"/*.deb
}

expect_serves_both() {
	expect_equal "$(apt_gets amd64 "$1" gpu-stack-driver-535)" "amd64 $DRIVER-1"
	expect_equal "$(apt_gets arm64 "$1" gpu-stack-driver-535)" "arm64 $DRIVER-1"
}

mirror() {
	gpu-stack mirror --repo replica --key "$SHARED/key.asc" "$@"
}

# bundle OPTION...: of "both", unpacked as ./gpu-repo. What it printed is in $output.
bundle() {
	rm -rf gpu-repo
	expect_status 0 gpu-stack bundle --repo "$SHARED/both" "$@" bundle.tar
	tar -xf bundle.tar
}

# extend_driver KEY...: a lab's recipe adds the package "tool", with these keys, to each driver.
extend_driver() {
	mkdir -p specs
	printf '%s\n' "extends: driver" packages: "  tool:" \
		"    "{"name: tool","summary: tool","description: tool","keep-empty: yes"} "${@/#/    }" >specs/driver.yaml
}

test_a_need_must_be_met_on_the_same_architecture() {
	local format
	cp -a "$SHARED/both" repo
	for format in deb rpm; do
		extend_driver "depends: [{value: gpu-stack-8.0, when: format = $format}]"
		expect_untouched repo/public "on aarch64, the $format tool $DRIVER-2 cannot be installed" \
			gpu-stack build --repo repo --specs specs --accept-license "$SHARED"/arm/NVIDIA-*
		expect_lacks "$output" "on x86_64, the"
	done
}

test_a_link_may_lead_only_into_its_own_architectures_folder() {
	cp -a "$SHARED/both" repo
	extend_driver "files: [{to: /opt/libm.so, link: /usr/lib/x86_64-linux-gnu/libm.so.6}]"
	expect_status 1 gpu-stack build --repo repo --specs specs --accept-license "$SHARED"/arm/NVIDIA-*
	expect_contains "$output" "on aarch64, the deb tool $DRIVER-2 has the link /opt/libm.so"
	expect_lacks "$output" "on x86_64, the"
	extend_driver 'files: [{to: /opt/libm.so, link: "/usr/lib/{{triplet}}/libm.so.6"}]'
	gpu-stack build --repo repo --specs specs --accept-license "$SHARED"/arm/NVIDIA-*
}

test_a_package_for_all_is_judged_on_each_architecture() {
	cp -a "$SHARED/both" repo
	ARCH=all FILE=/usr/local/cuda-12.4/bin/nvcc make_deb all.deb tool 1.0-1
	expect_untouched repo/public "on aarch64, the debs" gpu-stack build --repo repo --as-is all.deb
	expect_contains "$output" "both have /usr/local/cuda-12.4/bin/nvcc"
	expect_lacks "$output" "on x86_64, the"
	FILE=/usr/local/cuda-12.4/bin/nvcc make_deb amd64.deb tool 1.0-1
	add_as_is repo amd64.deb
}

test_an_architecture_without_a_driver_is_told_its_own_download() {
	cp -a "$SHARED/before" repo
	build_into repo "$SHARED"/arm/cuda_*
	expect_status 0 gpu-stack remove --repo repo --dry-run gpu-stack-driver-550
	expect_contains "$output" "on aarch64, the repository has no driver" "NVIDIA-Linux-aarch64-*.run"
}

test_a_repair_brings_back_every_index_and_refills_the_store() {
	cp -a "$SHARED/both" repo
	find repo/public/snapshots -type f \( -name '*.gz' -o -path '*/by-hash/*' \) -exec truncate -s 3 {} +
	rm -r repo/records/entries repo/store/packs
	expect_status 1 gpu-stack verify --repo repo
	expect_contains "$output" binary-arm64/Packages.gz
	gpu-stack verify --repo repo --repair "$SHARED"/{x86,arm}
	gpu-stack verify --repo repo
	diff -r repo/public/snapshots "$SHARED/both/public/snapshots"

	rm repo/public/deb/pool/main/*_arm64.deb repo/public/rpm/packages/*.aarch64.rpm
	gpu-stack verify --repo repo --repair
	diff -r repo/public/snapshots "$SHARED/both/public/snapshots"
	expect_serves_both repo/public
}

test_a_replica_and_a_pushed_copy_gain_the_architecture() {
	local state
	for state in before both; do
		mirror "$SHARED/$state/public"
		gpu-stack push --repo replica "$PWD/bucket"
	done
	gpu-stack verify --repo replica
	expect_serves_both replica/public
	expect_serves_both bucket
}

test_the_first_release_mirrors_both() {
	with_release mirror "$SHARED/before/public"
	with_release mirror "$SHARED/both/public"
	expect_serves_both replica/public
}

# The origin lost an Arm release, and has since given its number to other content.
test_rejoin_counts_releases_for_each_architecture() {
	cp -a "$SHARED/before" origin
	mirror "$SHARED/both/public"
	extend_driver "when: architecture = aarch64"
	build_into origin --specs specs "$SHARED"/arm/NVIDIA-*
	expect_status 1 mirror origin/public
	expect_status 0 gpu-stack rejoin --repo origin replica/public
	expect_contains "$output" "only the copy has these packages" "gpu-stack-12.4:arm64"
	mirror origin/public
	expect_equal "$(apt_gets arm64 replica/public gpu-stack-driver-535)" "arm64 $DRIVER-2"
	expect_equal "$(apt_gets amd64 replica/public gpu-stack-driver-535)" "amd64 $DRIVER-1"
}

test_a_bundle_has_both_and_says_what_each_needs() {
	bundle
	expect_serves_both gpu-repo
	expect_contains "$(<gpu-repo/NEEDS.txt)" "serves x86_64 and aarch64" "libc6-i386 [x86_64 only]" " dkms,"
	mirror "$SHARED/before/public"
	bundle --since 1
	expect_no_match "gpu-stack-driver.*amd64" <(tar -tf bundle.tar)
	mirror bundle.tar
	expect_serves_both replica/public
}

test_a_bundle_of_a_stack_that_one_architecture_lacks() {
	bundle --stack 12.4
	expect_contains "$output" "stable has no stack 12.4 for x86_64"
	expect_serves_both gpu-repo
	expect_equal "$(apt_gets arm64 gpu-repo gpu-stack-12.4)" "arm64 12.4.1-1"
	expect_no_match -F "gpu-stack-8.0" <(tar -tf bundle.tar)
	expect_status 1 gpu-stack bundle --repo "$SHARED/both" --stack 9.0 other.tar
	expect_contains "$output" "it has: 8.0, 12.4"
	expect_status 1 gpu-stack bundle --repo "$SHARED/both" --stack 8.0 --architecture arm64 other.tar
	expect_contains "$output" 'no stack "8.0" for aarch64; it has: 12.4'
}

test_a_bundle_for_one_architecture() {
	bundle --architecture arm64
	expect_no_match -E 'amd64|x86_64' <(tar -tf bundle.tar) gpu-repo/{NEEDS.txt,index.html}
	expect_equal "$(apt_gets arm64 gpu-repo notes)" "all 1.0-1"
	expect_contains "$(<gpu-repo/index.html)" "It serves aarch64 machines"
	mirror "$SHARED/both/public"
	expect_status 0 mirror bundle.tar
	expect_contains "$output" "nothing for x86_64"
	gpu-stack verify --repo replica
	expect_equal "$(apt_gets arm64 replica/public gpu-stack-12.4)" "arm64 12.4.1-1"
	mirror "$SHARED/both/public"
	expect_serves_both replica/public

	expect_status 1 gpu-stack bundle --repo "$SHARED/before" --architecture aarch64 other.tar
	expect_contains "$output" "stable has nothing for aarch64; it serves x86_64"
	expect_status 2 gpu-stack bundle --repo "$SHARED/both" --architecture ppc64le other.tar
	expect_contains "$output" "takes x86_64 or aarch64"
}

# page_section ID
page_section() {
	sed -n "/<section id=\"$1\">/,/<\/section>/p" "$SHARED/both/public/index.html" | nonempty
}

test_a_bundle_takes_only_one_architecture_by_name() {
	expect_status 2 gpu-stack bundle --repo "$SHARED/both" --architecture x86_64 --architecture aarch64 out.tar
	expect_contains "$output" "give --architecture once"
}

test_the_page_says_what_each_architecture_gets() {
	expect_contains "$(page_section stable)" "stable for x86_64" gpu-stack-8.0 $DRIVER notes
	expect_lacks "$(page_section stable)" gpu-stack-12.4
	expect_contains "$(page_section stable-aarch64)" "stable for aarch64" gpu-stack-12.4 $DRIVER notes
	expect_lacks "$(page_section stable-aarch64)" gpu-stack-8.0
	expect_contains "$(page_section install)" "8.0 only for x86_64, 12.4 only for aarch64"
	expect_no_match -E 'x86|aarch64|only for' "$SHARED/before/public/index.html"
}

test_the_page_suggests_a_stack_that_every_machine_can_install() {
	cp -a "$SHARED/both" repo
	stand_ins more cuda_12.4.1_550.54.15_linux.run cuda_13.0.2_580.95.05_linux.run
	build_into repo more
	expect_equal "$(grep -o 'class="stack">[0-9.]*' repo/public/index.html | sort -u)" 'class="stack">12.4'
}

test_the_bill_of_materials_tells_namesakes_apart() {
	gpu-stack sbom --repo "$SHARED/both" >sbom.json
	expect_equal "$(jq -r '.components[]["bom-ref"]' sbom.json | nonempty | sort | uniq -d)" ""
	expect_equal "$(jq -r '.components[] | select(.name == "gpu-stack-driver-535")
		| "\(.purl | sub(".*arch="; "")) \(.pedigree.ancestors[-1].name | split("-")[2])"' sbom.json | xargs)" \
		"amd64 x86_64 x86_64 x86_64 arm64 aarch64 aarch64 aarch64"
	expect_equal "$(jq -r '.components[] | select(.name == "notes").purl | sub(".*arch="; "")' sbom.json | xargs)" \
		"all noarch"
}

run_tests "$@"
