#!/bin/bash
# The distributions' own judges of packages: piuparts, lintian and rpmlint.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

set_up() {
	publish_downloads repo NVIDIA-Linux-x86_64-535.261.03.run cuda_9.2.148_535.261.03_linux.run \
		cudnn-9.2-linux-x64-v7.6.5.32.tgz fabricmanager-linux-x86_64-535.261.03-archive.tar.xz
}

# expect_only_known LIST: stdin has one error tag a line, and LIST explains each that may occur.
expect_only_known() {
	grep '^[a-z]' "$TOP/tests/real/$1" >known
	nonempty | sort -u | expect_no_match -vxFf known
}

test_lintian() {
	lintian --no-cfg --fail-on none --tag-display-limit 0 "$SHARED"/repo/public/deb/pool/**/*.deb >report
	cat report
	grep -q '^E: ' report
	awk '$1 == "E:" { print $3 }' report | expect_only_known lintian-known.txt
}

test_rpmlint() {
	export HOME=$PWD
	echo "%_dbpath $PWD/database" >.rpmmacros
	rpm --import "$SHARED/repo/public/gpu-stack.asc"
	rpmlint "$SHARED"/repo/public/rpm/**/*.rpm >report || true
	cat report
	grep -q 'packages and 0 specfiles checked' report
	awk '$2 == "E:" { print $3 }' report | expect_only_known rpmlint-known.txt
}

test_piuparts() {
	root_create apt
	# DKMS's signing key and depmod's indexes are not ours to remove.
	unshare --mount --pid --fork --mount-proc piuparts --existing-chroot "$(<"$ROOT/layers")" \
		--tmpdir "$PWD" --distribution bookworm --mirror "$(debian_mirror) main" --no-eatmydata \
		--bindmount "$SHARED/repo/public" --install-remove-install --no-upgrade-test \
		--extra-repo "deb [trusted=yes] file://$SHARED/repo/public/deb stable main" \
		--ignore-regex '/var/lib/dkms/mok\..*' --ignore-regex '(/usr)?/lib/modules/[^/]*/modules\..*' \
		--apt gpu-stack-9.2{,-tools,-docs} gpu-stack-driver-535-{graphics,docs,fabricmanager}
}

shopt -s globstar
run_tests "$@"
