# shellcheck shell=bash
# What node.sh installs on, and what it compares our packages with. Source it after real-export.sh.
# shellcheck disable=SC2016,SC2154

# The higher presets take minutes to compress, and decode at about the same speed.
readonly PLAIN_XZ_PRESET=0

# root/changes is a layer with Debian's kernel and its initramfs, and without compiler or DKMS. The debs
# of those wait in apt's cache, and mirror/ has Debian's whole index, so nothing needs the network.
make_bare_node() {
	root_create apt "$SUITE"
	root_enable_debian
	in_root sh -ec '
		apt-get -qq purge --autoremove dkms make "^cpp" "^binutils" "^linux-headers-" libc6-dev pkg-config rpm dnf zypper
		apt-get -qq install "linux-image-$0" zstd
		update-initramfs -u
		apt-get clean
		apt-get -qq --download-only install dkms g++ "linux-headers-$0" linux-headers-amd64' "$ROOT_KERNEL"
	# A later kernel's headers would have DKMS compile twice.
	[[ $(in_root apt-cache depends linux-headers-amd64) == *"linux-headers-$ROOT_KERNEL"* ]] ||
		fail "Debian has a later kernel than $ROOT_KERNEL: delete $CACHE/debian-$SUITE*"
	mkdir mirror
	in_root sh -c '/usr/lib/apt/apt-helper cat-file /var/lib/apt/lists/*_Packages*' | xz -0 >mirror/Packages.xz
	in_root sh -ec 'echo "deb [trusted=yes] file:/srv/debian ./" >/etc/apt/sources.list
		rm -r /var/lib/apt/lists/* /var/cache/apt/*.bin'
}

# bare_node REPO: a root like that with a T4, which sees REPO at /srv/gpu.
bare_node() {
	local node layers
	node=$(ROOT_NAME=root cached "bare-node-$ROOT_KERNEL" make_bare_node)
	client_root apt "$1" "$TESLA_T4"
	root_bind "$node/mirror" /srv/debian
	layers=$node/root/changes:$(<"$ROOT/layers")
	echo "$layers" >"$ROOT/layers"
	in_root test -s "/boot/initrd.img-$ROOT_KERNEL"
}

# unpack_plain POOL NAME PACKAGE...: the folder NAME gets NVIDIA's files from those debs of ours.
unpack_plain() {
	local package
	mkdir -p "$2"
	for package in "${@:3}"; do
		dpkg-deb --fsys-tarfile "$1/${package}_"*_amd64.deb | tar -x -C "$2" --exclude='*gpu-stack*'
	done
}

# pack_plain NAME DEPENDS TRIGGER POSTINST: compresses as the array $compression says.
pack_plain() {
	mkdir "$1/DEBIAN"
	printf '%s\n' "Package: $1" "Version: $version" 'Architecture: amd64' 'Maintainer: none' "Depends: $2" \
		'Description: the same files without gpu-stack' >"$1/DEBIAN/control"
	echo "activate-noawait $3" >"$1/DEBIAN/triggers"
	printf '%s\n' '#!/bin/sh -e' "$4" >"$1/DEBIAN/postinst"
	chmod +x "$1/DEBIAN/postinst"
	dpkg-deb "${compression[@]}" --build "$1" "$1.deb"
	rm -r "${1:?}"
}

# make_plain_debs plain|floor POOL: their scripts do the least that Debian asks for, and leave the rest to its
# triggers. The floor's are not compressed, and have the modules built already.
make_plain_debs() {
	local compression=(-Zxz "-z$PLAIN_XZ_PRESET")
	echo 'blacklist nouveau' | install -D -m 644 /dev/stdin plain-modules/lib/modprobe.d/plain.conf
	if [[ $1 == floor ]]; then
		compression=(-Znone)
		dpkg-deb --fsys-tarfile "$2"/gpu-stack-driver-535-kmod-*_amd64.deb | tar -x -C plain-modules --wildcards '*.ko'
		pack_plain plain-modules kmod ldconfig "depmod -a $ROOT_KERNEL"
	else
		unpack_plain "$2" plain-modules gpu-stack-driver-535-dkms
		sed -i '/^# Added by gpu-stack/,$d' "plain-modules/usr/src/nvidia-$version/dkms.conf"
		pack_plain plain-modules dkms update-initramfs "/usr/lib/dkms/common.postinst nvidia $version"
	fi

	unpack_plain "$2" plain-driver gpu-stack-driver-535
	pack_plain plain-driver plain-modules ldconfig true

	unpack_plain "$2" plain-toolkit gpu-stack-13.0-{runtime,dev}
	echo /usr/local/cuda-13.0/lib64 | install -D -m 644 /dev/stdin plain-toolkit/etc/ld.so.conf.d/plain.conf
	pack_plain plain-toolkit g++ ldconfig 'update-alternatives --install /usr/local/cuda cuda /usr/local/cuda-13.0 130'
	dpkg-scanpackages --hash sha256 . >Packages
}

# plain_repository plain|floor REPO: prints a flat apt repository with the files of REPO's packages as such debs.
plain_repository() {
	cached "$1-debs-$version-$ROOT_KERNEL-r$STAND_INS_REVISION" make_plain_debs "$1" "$PWD/$2/public/deb/pool/main"
}
