# shellcheck shell=bash
# A distribution of stand-in kernels, as debs and as rpms. Source it after client.sh.
#
#   kernels_build NUMBER...     for set_up: each has an image, headers, meta-packages and a `hello`
#   kernels_offer NUMBER...     adds them to the distribution in ./distro
#   kernels_use NUMBER...       the root drops its own kernel, and uses ./distro with those on offer
#   kernel_release NUMBER       its `uname -r` under $MANAGER
#
# Under apt, kernel 1.2 is a later build of kernel 1, with the same release.
# shellcheck disable=SC2016

kernel_release() {
	case $MANAGER in
	apt) echo "6.1.0-${1%.*}-lab" ;;
	dnf) echo "5.14.0-$1.el9.x86_64" ;;
	zypper) echo "6.4.0-$1-default" ;;
	esac
}

lay_out_image() {
	mkdir -p "tree/lib/modules/$1/kernel" tree/boot
	touch "tree/boot/vmlinuz-$1" "tree/lib/modules/$1/"{kernel/stand-in,modules.{order,builtin,builtin.modinfo}}
}

lay_out_headers() {
	mkdir -p "tree/$1/include"
	echo clean: >"tree/$1/Makefile"
	touch "tree/$1/include/stand-in"
}

# pack_deb NAME VERSION [FIELD...]: packs ./tree.
pack_deb() {
	mkdir -p tree/DEBIAN
	printf '%s\n' "Package: $1" "Version: $2" 'Architecture: amd64' 'Maintainer: none' \
		'Description: stand-in' "${@:3}" >tree/DEBIAN/control
	dpkg-deb -Znone --build tree "$1_$2.deb" >/dev/null
	rm -r tree
}

build_kernel_debs() {
	local release version=6.1.$1-1
	release=$(MANAGER=apt kernel_release "$1")
	lay_out_image "$release"
	mkdir tree/DEBIAN
	printf '%s\n' '#!/bin/sh -e' "depmod $release" \
		"run-parts --exit-on-error --regex 'dkms|gpu-stack' --arg=$release /etc/kernel/postinst.d" >tree/DEBIAN/postinst
	chmod +x tree/DEBIAN/postinst
	pack_deb "linux-image-$release" "$version"
	lay_out_headers "lib/modules/$release/build"
	pack_deb "linux-headers-$release" "$version"
	# As in Ubuntu, the meta-packages need each other, and any build of their kernel.
	pack_deb linux-image-lab "$version" 'Source: linux-meta' "Depends: linux-image-$release"
	pack_deb linux-headers-lab "$version" 'Source: linux-meta' "Depends: linux-headers-$release"
	pack_deb linux-lab "$version" 'Source: linux-meta' \
		"Depends: linux-image-lab (= $version), linux-headers-lab (= $version)"
	pack_deb hello "$1"
}

# pack_rpm NAME VERSION-RELEASE TAGS [LINE...]: packs the files of ./tree. The lines end its spec.
pack_rpm() {
	mkdir -p tree
	printf '%s\n' "Name: $1" "Version: ${2%-*}" "Release: ${2##*-}" 'Summary: stand-in' 'License: none' \
		"$3" '%description' '%install' "cp -a $PWD/tree/. %{buildroot}" '%files' \
		"$(find tree -type f -printf '/%P\n')" "${@:4}" >spec
	# Its idle threads would spin.
	OMP_NUM_THREADS=1 rpmbuild --quiet -bb spec --define "_topdir $PWD/top" --define "_rpmdir $PWD" \
		--define '_rpmfilename %%{name}-%%{version}-%%{release}.rpm' --define '__os_install_post %{nil}' \
		--define '_wrong_version_format_terminate_build 0' 2>rpmbuild.log || fail "$(<rpmbuild.log)"
	rm -r tree spec top rpmbuild.log
}

build_kernel_rpms() {
	local release version=5.14.0-$1.el9 keep='Provides: installonlypkg(kernel)'
	release=$(MANAGER=dnf kernel_release "$1")
	lay_out_image "$release"
	pack_rpm kernel-core "$version" "$keep"$'\n'"Provides: kernel-uname-r = $release" '%posttrans' "depmod $release" \
		"[ ! -d /usr/src/kernels/$release ] || ln -sfn /usr/src/kernels/$release /lib/modules/$release/build" \
		"[ ! -e /usr/sbin/dkms ] || dkms autoinstall -k $release >/dev/null 2>&1 || true"
	lay_out_headers "usr/src/kernels/$release"
	pack_rpm kernel-devel "$version" "$keep" '%posttrans' \
		"[ ! -d /lib/modules/$release ] || ln -sfn /usr/src/kernels/$release /lib/modules/$release/build"
	pack_rpm kernel "$version" "$keep"$'\n'"Requires: kernel-core = $version"
	pack_rpm hello "$1-1" ''
}

build_suse_rpms() {
	local release version=6.4.0-$1.1
	release=$(MANAGER=zypper kernel_release "$1")
	lay_out_image "$release"
	pack_rpm kernel-default "$version" '' '%posttrans' "depmod $release"
	lay_out_headers "lib/modules/$release/build"
	pack_rpm kernel-default-devel "$version" "Provides: kernel-default-devel = 6.4.0-$1"
	pack_rpm hello "$1-1" ''
}

kernels_build() {
	local number
	for number; do
		mkdir -p "$SHARED/kernels/$number"/{apt,dnf,zypper}
		(cd "$SHARED/kernels/$number/apt" && build_kernel_debs "$number")
		(cd "$SHARED/kernels/$number/dnf" && build_kernel_rpms "$number")
		(cd "$SHARED/kernels/$number/zypper" && build_suse_rpms "$number")
	done
}

kernels_offer() {
	local number
	mkdir -p distro
	for number; do
		cp "$SHARED/kernels/$number/$MANAGER"/* distro
	done
	if [[ $MANAGER == apt ]]; then
		(cd distro && dpkg-scanpackages --multiversion . >Packages 2>/dev/null)
	else
		# dnf and zypper go by the index's time, in seconds.
		OFFERS=$((${OFFERS:-0} + 1))
		createrepo_c --quiet --revision "$((EPOCHSECONDS + OFFERS))" --set-timestamp-to-revision distro
	fi
}

kernels_use() {
	kernels_offer "$@"
	root_bind distro /srv/distro
	root_once "$(ls distro)" subscribe_to_kernels
}

subscribe_to_kernels() {
	in_root sh -ec 'rm -rf /lib/modules/* /boot/vmlinuz-*
		case $1 in
		apt) echo "deb [trusted=yes] file:/srv/distro ./" >/etc/apt/sources.list.d/distro.list ;;
		dnf) entry=/etc/yum.repos.d/distro.repo ;;
		zypper) entry=/etc/zypp/repos.d/distro.repo ;;
		esac
		[ "$1" = apt ] || printf "%s\n" "[distro]" name=distro baseurl=file:///srv/distro gpgcheck=0 >"$entry"' \
		sh "$MANAGER"
	client_refresh
}

# Prints the package that brings the newest kernel on offer.
kernel_package() {
	case $MANAGER in
	apt) echo linux-image-lab ;;
	dnf) echo kernel ;;
	zypper) echo kernel-default ;;
	esac
}
