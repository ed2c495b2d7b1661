#!/bin/bash
# What the repository does with exported kernel modules: refusals, signatures, keys and the timer's job.
# shellcheck disable=SC2016
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/prebuilt.sh
source "$TOP/tests/lib/prebuilt.sh"
# shellcheck source=tests/lib/downloads.sh
source "$TOP/tests/lib/downloads.sh"
# shellcheck source=tests/lib/sync.sh
source "$TOP/tests/lib/sync.sh"

readonly VERSION=535.261.03 KMOD=gpu-stack-driver-535-kmod-debian-6.1.0.1.lab-6.1.1.1
MANAGER=apt
PATH=$PATH:/usr/sbin:/sbin

set_up() {
	publish_quick_drivers repo "$VERSION" 470.256.02
}

module_packages() {
	gpu-stack list --repo repo --json | jq -r '.packages[] | "\(.name) \(.version)"' | matching -E 'kmod|prebuilt'
}

# published_module: leaves nvidia.ko of the newest deb in ./module.ko.
published_module() {
	local deb
	deb=$(gpu-stack list --repo repo --json | jq -r '.packages[] | select(.name | test("kmod")) | .deb.path')
	dpkg-deb --fsys-tarfile "repo/public/$deb" | tar -xO --wildcards '*/nvidia.ko' >module.ko
}

# refused MESSAGE COMMAND: the command spoils ./export, and is run in it.
refused() {
	rm -rf export
	lay_out_export export "$VERSION" 1
	(cd export && eval "$2")
	tar -C export -czf modules.tar.gz .
	expect_status 1 gpu-stack build --repo repo modules.tar.gz
	expect_contains "$output" modules.tar.gz
	expect_contains "$output" "$1"
	cmp repo/public/manifest "$SHARED/repo/public/manifest"
}

test_an_export_that_is_not_what_it_says_is_refused() {
	local said=gpu-stack-modules.txt
	cp -a "$SHARED/repo" repo
	refused "nvidia-uvm.ko: it is for kernel 6.1.0-2-lab, but" "write_module modules/nvidia-uvm.ko $VERSION 6.1.0-2-lab NVIDIA"
	refused "it is for kernel 6.1.0-1-lab, but $said says 6.1.0-1" "sed -i 's/-lab\$//' $said"
	refused "it is for driver 535.1, but" "write_module modules/nvidia.ko 535.1 6.1.0-1-lab NVIDIA"
	refused "it is for the flavour proprietary, but" "sed -i s/=proprietary/=open/ $said"
	refused "built from gpu-stack-driver-550=550.1 with kernel-modules, which the channel" "lay_out_export . 550.1 1"
	refused "470.256.02 with open-kernel-modules, which the channel" "lay_out_export . 470.256.02 1 open"
	refused "cut short" "truncate -s -1 modules/nvidia.ko"
	refused "not a kernel module" "cp /bin/true modules/nvidia.ko"
	refused "no file modules/nvidia-uvm.ko" "rm modules/nvidia-uvm.ko"
	refused "no file modules/nvidia.ko" "rm modules/nvidia.ko; sed -i 's/=nvidia /=/' $said"
	refused "does not list modules/other.ko" "cp modules/nvidia.ko modules/other.ko"
	refused "no valid line 'kernel='" "sed -i \"/^kernel=/s,\\\$,/../';reboot;',\" $said"
	refused "no valid line 'distribution='" "sed -i /^distribution=/d $said"
	refused "repeats an earlier key" "echo driver=470.256.02 >>$said"
	refused "needs a newer gpu-stack" "sed -i s/^format=1/format=2/ $said"
	test ! -e repo/keys/modules.pem
}

test_a_module_with_damaged_headers_is_taken_or_refused_by_name() {
	local round size refusals=0
	RANDOM=17
	for round in {1..60}; do
		lay_out_export export "$VERSION" 1
		size=$(stat -c %s export/modules/nvidia.ko)
		for _ in 1 2 3 4; do
			printf '\377' | dd of=export/modules/nvidia.ko bs=1 "seek=$((RANDOM % size))" conv=notrunc status=none
		done
		tar -C export -cf modules.tar .
		capture gpu-stack inspect modules.tar
		((exit_status != 0)) || continue
		expect_equal "$exit_status in round $round" "1 in round $round"
		expect_contains "$output" "modules/nvidia.ko: it is "
		refusals=$((refusals + 1))
	done
	((refusals > 20)) || fail "only $refusals were refused"
}

# The kernel's sign-file makes these same bytes.
test_the_signature_is_openssls_and_replaces_the_builders() {
	cp -a "$SHARED/repo" repo
	lay_out_export export "$VERSION" 1
	cp export/modules/nvidia.ko expected.ko
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=DKMS -keyout builder.pem -out builder.pem 2>/dev/null
	append_signature export/modules/nvidia.ko builder.pem
	tar -C export -cf modules.tar .
	gpu-stack build --repo repo modules.tar
	append_signature expected.ko repo/keys/modules.pem
	published_module
	cmp module.ko expected.ko

	openssl x509 -in repo/keys/modules.pem -outform DER | cmp - repo/public/gpu-stack-modules.der
	expect_equal "$(stat -c %a repo/keys/modules.pem)" 600
	expect_same "$(gpu-stack key --repo repo --json | jq -r .module_key)" \
		"$(sha1sum <repo/public/gpu-stack-modules.der | cut -c 1-40 | tr a-f A-F)"
	expect_no_match '\.ko$' <(rpm -qlp --nosignature repo/public/rpm/packages/*kmod*)
}

append_signature() {
	openssl cms -sign -binary -noattr -nocerts -md sha256 -outform DER -signer "$2" -in "$1" -out signature
	cat signature >>"$1"
	perl -e 'print pack("C5x3N", 0, 0, 2, 0, 0, -s "signature"), "~Module signature appended~\n"' >>"$1"
}

test_a_kernel_before_4_3_gets_the_older_signature() {
	cp -a "$SHARED/repo" repo
	openssl req -x509 -newkey rsa:2048 -nodes -subj /O=Lab/CN=site -keyout site.key -outform DER -out site.der 2>/dev/null
	gpu-stack key --repo repo modules site.key site.der
	lay_out_export export "$VERSION" 1
	sed -i 's/^kernel=.*/kernel=3.13.0-170-generic/; s/ nvidia-uvm//' export/gpu-stack-modules.txt
	rm export/modules/nvidia-uvm.ko
	write_module export/modules/nvidia.ko "$VERSION" 3.13.0-170-generic NVIDIA
	tar -C export -cf modules.tar .
	gpu-stack build --repo repo modules.tar
	published_module
	expect_equal "$(modinfo -F sig_id ./module.ko), $(modinfo -F signer ./module.ko), $(modinfo -F sig_hashalgo ./module.ko)" \
		"X509, Lab: site, sha256"
	expect_same "$(modinfo -F sig_key ./module.ko | xargs | tr -d ' ')" \
		"$(openssl x509 -inform DER -in site.der -noout -ext subjectKeyIdentifier | tail -n 1 | xargs)"
	tail -c 296 module.ko | head -c 256 >signature
	openssl dgst -sha256 -prverify site.key -signature signature export/modules/nvidia.ko
}

test_a_sites_key_is_checked_and_replaces_none_that_is_in_use() {
	local options
	cp -a "$SHARED/repo" repo
	for options in 'rsa:2048 -nodes' 'rsa:1024 -nodes' 'rsa:2048 -passout pass:secret' 'ed25519 -nodes'; do
		# shellcheck disable=SC2086
		openssl req -x509 -newkey $options -subj /CN=site -keyout - -out - >"${options// /}.pem" 2>/dev/null
	done
	expect_status 1 gpu-stack key --repo repo modules rsa:1024-nodes.pem
	expect_contains "$output" "2048 bits or more"
	expect_status 1 gpu-stack key --repo repo modules ed25519-nodes.pem
	expect_contains "$output" "must be RSA"
	expect_status 1 gpu-stack key --repo repo modules rsa:2048-passout*.pem
	expect_contains "$output" passphrase
	expect_status 1 gpu-stack key --repo repo modules rsa:2048-nodes.pem rsa:1024-nodes.pem
	expect_contains "$output" "not that key's"

	publish_modules "$VERSION" 1
	sed 's/$/\r/' rsa:2048-nodes.pem >site.pem
	expect_status 1 gpu-stack key --repo repo modules site.pem
	expect_contains "$output" "$KMOD"
	gpu-stack remove --repo repo "$KMOD"
	gpu-stack key --repo repo modules site.pem
	gpu-stack remove --repo repo --undo "$KMOD"
	expect_contains "$(module_packages)" "$KMOD $VERSION-2"
	published_module
	expect_equal "$(modinfo -F signer ./module.ko)" site
	expect_status 1 gpu-stack rollback --repo repo 2
	expect_contains "$output" "an earlier module key signed"
	gpu-stack verify --repo repo
}

test_a_lost_key_is_noticed_and_never_replaced_unasked() {
	cp -a "$SHARED/repo" repo
	publish_modules "$VERSION" 1
	mv repo/keys/modules.pem .
	expect_status 1 gpu-stack verify --repo repo
	expect_contains "$output" keys/modules.pem
	expect_status 1 publish_modules "$VERSION" 2
	expect_contains "$output" keys/modules.pem
	mv modules.pem repo/keys

	# Repair has no need to sign again.
	rm repo/public/gpu-stack-modules.der repo/public/deb/pool/main/*kmod*
	gpu-stack verify --repo repo --repair
	gpu-stack verify --repo repo
	published_module
}

test_modules_follow_their_driver_through_channels_and_copies() {
	local both
	cp -a "$SHARED/repo" repo
	write_export modules.tar.gz "$VERSION" 1
	gpu-stack build --repo repo --channel testing modules.tar.gz
	expect_equal "$(module_packages)" ""
	gpu-stack promote --repo repo
	both="$KMOD $VERSION-1"$'\n'"gpu-stack-driver-535-prebuilt $VERSION-1"
	expect_equal "$(module_packages)" "$both"
	publish_modules "$VERSION" 2
	expect_contains "$(module_packages)" "prebuilt $VERSION-1"
	gpu-stack rollback --repo repo

	gpu-stack remove --repo repo gpu-stack-driver-535
	expect_equal "$(module_packages)" ""
	gpu-stack build --repo repo modules.tar.gz
	gpu-stack remove --repo repo --undo gpu-stack-driver-535
	expect_equal "$(module_packages)" "$both"

	gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	cmp {repo,replica}/public/gpu-stack-modules.der
	gpu-stack verify --repo replica
	gpu-stack bundle --repo repo --channel stable bundle.tar
	tar -xOf bundle.tar --wildcards '*/gpu-stack-modules.der' | cmp - repo/public/gpu-stack-modules.der
}

test_sync_takes_a_folder_of_exports() {
	mkdir nvidia files
	serve_nvidia nvidia
	repo_create repo
	"$TOP/tests/fixtures/quick-drivers.py" files "$VERSION"
	write_export files/modules.tar.gz "$VERSION" 1
	printf '%s\n' 'files: [files/]' "mirrors: {\"https://\": $NVIDIA/}" >lab.yaml
	"${ISOLATED[@]}" gpu-stack sync --repo repo --accept-license lab.yaml
	expect_contains "$(module_packages)" "$KMOD $VERSION-1"
	write_export files/stray.tar.gz 550.1 1
	expect_status 1 "${ISOLATED[@]}" gpu-stack sync --repo repo lab.yaml
	expect_contains "$output" "stray.tar.gz was built from"
}

# Writes a podman that runs the command in a new throwaway root, for the image of that name.
stand_in_for_podman() {
	mkdir bin
	cat >bin/podman <<-'END'
		#!/bin/bash -eu
		source "$TOP/tests/lib/harness.sh"
		source "$TOP/tests/lib/prebuilt.sh"
		volumes=()
		while [[ $1 != -- ]]; do
			[[ $1 != --volume ]] || volumes+=("${2%%:*}")
			shift
		done
		MANAGER=$2 ROOT_NAME=container-$$
		[[ $MANAGER == apt ]] || fail "no such image: $2"
		root_create "$MANAGER"
		kernels_use >/dev/null
		root_bind "${volumes[0]}" /repository
		mkdir -p "$ROOT/disks" "$ROOT/changes/exports"
		ln -s "${volumes[1]}" "$ROOT/disks/exports"
		in_root "${@:3}"
	END
	chmod +x bin/podman
}

test_the_timers_job_publishes_what_is_missing() {
	local job=(env "TOP=$TOP" "PATH=$PWD/bin:$PATH" "$TOP/specs/server/export-modules.sh" repo modules.list)
	root_create apt
	cp -a "$SHARED/repo" repo
	kernels_build 1 2
	kernels_offer 1
	stand_in_for_podman
	printf '\xef\xbb\xbf# A comment\r\nnothing kernel 535 open\r\napt linux-headers-lab\r\n\r\n%s' \
		"apt linux-headers-lab $VERSION proprietary" >modules.list
	expect_status 1 "${job[@]}"
	expect_contains "$output" "modules.list:2: no modules were published"
	expect_contains "$output" "modules.list:3: expected IMAGE"
	expect_contains "$(module_packages)" "$KMOD $VERSION-1"

	sed -i 2,3d modules.list
	expect_status 0 "${job[@]}"
	expect_contains "$output" "has $KMOD $VERSION already"
	kernels_offer 2
	expect_status 0 "${job[@]}"
	expect_equal "$(module_packages | grep -c kmod)" 2
}

test_the_timers_job_names_each_architecture_of_a_mixed_list() {
	local job=(env "PATH=$PWD/bin:$PATH" "$TOP/specs/server/export-modules.sh" "$SHARED/repo" modules.list)
	mkdir bin
	printf '#!/bin/sh\necho "podman $3"\n' >bin/podman
	chmod +x bin/podman
	echo 'image headers 535 open' >modules.list
	expect_status 0 "${job[@]}"
	expect_lacks "$output" --arch

	printf '%s\n' 'image headers 535 open arm64' 'image headers 535 open arm64 amd64' >>modules.list
	expect_status 1 "${job[@]}"
	expect_equal "$(grep ^podman <<<"$output" | xargs)" "podman --arch=$(uname -m) podman --arch=arm64"
	expect_contains "$output" "modules.list:3: expected at most one architecture"
}

run_tests "$@"
