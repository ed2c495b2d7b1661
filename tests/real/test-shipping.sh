#!/bin/bash
# gpu-stack's own packages and tarball, built from the last commit in roots that hold nothing else.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/client.sh
source "$TOP/tests/lib/client.sh"
# shellcheck source=../lib/downloads.sh
source "$TOP/tests/lib/downloads.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"
# shellcheck source=../lib/sync.sh
source "$TOP/tests/lib/sync.sh"

bootstrap_bare() {
	mmdebstrap --quiet --mode=root --variant=apt --skip=chroot/mount/sys --dpkgopt=force-unsafe-io \
		--include=git,make "$1" tree "deb $(debian_mirror) $1 main"
	printf '#!/bin/sh\nexit 101\n' >tree/usr/sbin/policy-rc.d
	chmod +x tree/usr/sbin/policy-rc.d
}

# bare_root NAME SUITE: like root_create, with only apt, git and make.
bare_root() {
	ROOT_NAME=$1 root_create apt
	echo "$(cached "bare-$2" bootstrap_bare "$2")/tree" >"$ROOT/layers"
	root_bind "$SHARED" /mnt/shared
}

set_up() {
	((EUID == 0)) || skip "throwaway roots need root"
	make -C "$TOP" dist
	cp "$TOP/build/gpu-stack-$(present_version).tar.gz" .
	git clone --quiet --bare --no-local "$TOP" gpu-stack.git
	"$TOP/tests/fixtures/stand-ins.py" downloads cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz
	make_nvidia
}

# Leaves the root with the unpacked tarball in /src and its declared build dependencies.
prepare_source() {
	bare_root builder "$1"
	in_root sh -ec 'mkdir /src; tar -C /src --strip-components=1 -xf /mnt/shared/gpu-stack-*.tar.gz
		apt-get -qq update; apt-get -qq --no-install-recommends build-dep /src'
}

# The server ends when the test's folder is deleted, and the file "serving" with it.
serve_as_ada() {
	touch "$ROOT/host/sys/serving"
	in_background serve.log in_root su - ada -c 'gpu-stack serve --repo repo --listen 127.0.0.1:8080 &
		while [ -e /sys/serving ]; do sleep 1; done'
	wait_until grep http:// serve.log
}

# An ordinary user syncs and serves in the current root, and real apt and dnf install from there.
# They all share the network of the stand-in for NVIDIA's hosts, which has only loopback.
expect_user_publishes() {
	local manager url=http://127.0.0.1:8080
	in_root apt-get -qq install passwd
	in_root useradd --create-home ada
	serve_nvidia "$SHARED/nvidia"
	local ROOT_INIT=("${ISOLATED[@]}")
	write_lab_file 'drivers: [535.261.03]' 'stacks: [{cuda: 12.1, with: {cudnn: 9}}]' 'files: [/mnt/shared/downloads/]'
	in_root su - ada -c 'cat >lab.yaml && gpu-stack sync --repo repo --accept-license lab.yaml &&
		gpu-stack verify --repo repo' <lab.yaml
	serve_as_ada
	mkdir nothing
	for manager in apt dnf; do
		ROOT_NAME=$manager client_root "$manager" nothing "$GTX_1080"
		in_root sh -ec "curl -fsSO $url/setup.sh; sh setup.sh $url"
		client_install gpu-stack-{8.0,12.1}
		expect_driver 535.261.03
		expect_contains "$(client_packages)" gpu-stack-12.1-cudnn9 gpu-stack-8.0-cudnn5
	done
}

# debian_package SUITE [HARDENING-CHECK-OPTION...]
debian_package() {
	prepare_source "$1"
	# shellcheck disable=SC2016
	in_root sh -ec 'cd /src; dpkg-buildpackage --no-sign
		apt-get -qq --no-install-recommends install lintian autopkgtest devscripts
		lintian --fail-on error,warning /gpu-stack_*.changes
		hardening-check --nocfprotection "$@" debian/gpu-*/usr/bin/gpu-doctor debian/gpu-*/usr/bin/gpu-stack
		autopkgtest /gpu-stack_*.changes -- null' sh "${@:2}"
	mkdir debs
	cp "$ROOT"/changes/gpu-stack_*.deb debs

	bare_root user "$1"
	root_bind debs /mnt/debs
	in_root sh -ec 'apt-get -qq update; apt-get -qq --no-install-recommends install /mnt/debs/*.deb'
	in_root test -s /etc/ssl/certs/ca-certificates.crt
	expect_user_publishes
}

test_the_deb_of_debian_12_serves_apt_and_dnf() {
	debian_package bookworm
}

test_the_deb_of_debian_13_serves_apt_and_dnf() {
	# Branch protection is for Arm.
	debian_package trixie --nobranchprotection
}

test_the_tarball_installs_and_builds_as_an_rpm() {
	prepare_source bookworm
	# shellcheck disable=SC2016
	in_root sh -ec 'apt-get -qq --no-install-recommends install gpg gpg-agent rpm
		make -C /src -j "$(nproc)" install DESTDIR=/staged PREFIX=/opt/gpu
		test -x /staged/opt/gpu/bin/gpu-stack
		test ! -e /opt/gpu
		make -C /src uninstall DESTDIR=/staged PREFIX=/opt/gpu
		test -z "$(find /staged ! -type d)"
		make -C /src install
		rm -r /src
		rpmbuild --quiet -tb --nodeps /mnt/shared/gpu-stack-*.tar.gz'
	expect_contains "$(in_root sh -c 'rpm -qlp ~/rpmbuild/RPMS/x86_64/gpu-stack-1*')" /usr/bin/gpu-stack
	expect_user_publishes
}

# The suite makes throwaway roots of its own, so this root is a plain copy and may mount. It
# also makes user namespaces, which the kernel allows only if the root is the mount on /.
test_a_fresh_debian_runs_the_readme_commands() {
	cp -a "$(cached bare-bookworm bootstrap_bare bookworm)/tree" fresh
	cp -a "$SHARED/gpu-stack.git" fresh/srv
	# shellcheck disable=SC2016
	unshare --mount --pid --fork --kill-child sh -ec 'mount --bind fresh fresh; cd fresh
		mount -t proc proc proc; mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
		mount --move . /
		exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root chroot . sh -ec "$1"' sh \
		'git clone file:///srv/gpu-stack.git /root/gpu-stack; cd /root/gpu-stack; make demo; make test' |
		tee log
	grep -Eq '^[0-9]+ passed, 0 failed' log
	# A clone has none of NVIDIA's listings, and nothing else may be skipped.
	grep -F '# SKIP' log >skipped
	expect_no_match -vF GPU_STACK_SAMPLES skipped
}

run_tests "$@"
