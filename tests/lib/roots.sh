# shellcheck shell=bash
# Throwaway Debian roots in which the real package managers run. Source it after harness.sh.
#
#   root_create apt|dnf|zypper [SUITE]   a new root in ./root, or wherever $ROOT_NAME says; sets $ROOT
#   root_bind FOLDER PATH                shows FOLDER at PATH, read-only, from now on
#   in_root COMMAND...                   runs there; what it changes stays for the next command
#
# $ROOT/host/sys is the root's /sys, and files under $ROOT/host/proc cover those of /proc.
# A folder $ROOT/disks/NAME is mounted at /NAME: over what the root has there if it holds the folders
# `changes` and `work`, and otherwise in its place. The array ROOT_INIT may hold a command that starts
# each COMMAND, as the root's first process.
#
# With ROOT_ARCHITECTURE=arm64, root_create makes an Arm root for apt or dnf, whose programs run under
# QEMU. Its first making takes minutes, so it is for tests/real.
#
# Under tests/run-on-tarball.sh, $ROOT_IMAGE names a distribution's image that takes Debian's place.
# $ROOT_IGNORE then has the refusals to override in every command.

readonly ROOT_PACKAGES=(curl gnupg kmod dkms gcc g++ make libc6-dev pkg-config rpm dnf)
# An emulated root does without these, which are slow to set up.
readonly NATIVE_ROOT_PACKAGES=(ca-certificates initramfs-tools tcsh zypper)
# What a distribution's own rpms would provide, besides its libraries.
readonly RPM_BASE_PROVIDES=(
	/bin/sh /bin/bash /sbin/ldconfig /usr/sbin/update-alternatives /usr/sbin/useradd bash coreutils
	glibc glibc-devel kmod dkms gcc gcc-c++ make patch kernel-devel kernel-default-devel python3
	dnf zypper gnupg2 epel-release libc.so.6
)
readonly QUICKEN=$TOP/tests/helpers/roots/quicken.sh
TEST_FILE=$(cd "$(dirname -- "$0")" && pwd)/${0##*/}

debian_mirror() {
	local mirror
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
	[[ -n $mirror ]] || fail "apt knows no Debian mirror: run apt-get update"
	echo "$mirror"
}

# Tells what is cached for $ROOT_ARCHITECTURE from what is cached for x86-64.
root_suffix() {
	echo "${ROOT_ARCHITECTURE:+-$ROOT_ARCHITECTURE}"
}

# What `uname -m` says in a root of $ROOT_ARCHITECTURE.
root_machine() {
	if [[ ${ROOT_ARCHITECTURE:-} ]]; then echo aarch64; else echo x86_64; fi
}

# Installing this package would register it for the whole machine.
unpack_qemu() {
	apt-get -qq -o APT::Sandbox::User=root download qemu-user-static
	dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards '*/qemu-aarch64*'
	rm ./*.deb
}

# Prints the words, one a line, that let a command start the programs of $ROOT_ARCHITECTURE.
root_emulator() {
	[[ ${ROOT_ARCHITECTURE:-} ]] || return 0
	echo "$TOP/tests/helpers/emulate-arm.sh"
	cached qemu-user unpack_qemu
}

bootstrap_debian() {
	local suite=$1 architecture=${ROOT_ARCHITECTURE:-amd64} packages emulator kernel
	mapfile -t emulator < <(root_emulator)
	packages=("${ROOT_PACKAGES[@]}" "linux-headers-$architecture")
	if ((${#emulator[@]})); then
		# A user namespace can mount /proc only for a PID namespace of its own.
		emulator+=(unshare --pid --fork --kill-child)
	else
		packages+=("${NATIVE_ROOT_PACKAGES[@]}")
	fi
	"${emulator[@]}" mmdebstrap --quiet --mode=root --variant=apt --skip=chroot/mount/sys,check/qemu \
		--architectures="$architecture" --dpkgopt=force-unsafe-io --include="${packages[*]}" \
		"$suite" tree "deb $(debian_mirror) $suite main"
	if ((${#emulator[@]})); then
		# mmdebstrap leaves /dev empty in a user namespace, where it cannot make device nodes.
		cp -a --remove-destination /dev/{fd,std{in,out,err},full,null,ptmx,random,tty,urandom,zero} tree/dev
		mkdir -p tree/dev/{pts,shm}
	fi
	# Reading Debian's index costs seconds, so it is off until root_enable_debian.
	mv tree/etc/apt/sources.list tree/etc/apt/debian.list
	printf '#!/bin/sh\nexit 101\n' >tree/usr/sbin/policy-rc.d
	chmod +x tree/usr/sbin/policy-rc.d
	# The headers' kernel is to look installed, without its 400 MB of modules.
	kernel=$(ls tree/lib/modules)
	mkdir -p "tree/lib/modules/$kernel/kernel"
	touch "tree/boot/vmlinuz-$kernel" "tree/lib/modules/$kernel/"{kernel/stand-in,modules.{order,builtin,builtin.modinfo}}
}

# root_provide NAME CAPABILITY...: installs an empty rpm that stands in for a distribution's.
root_provide() {
	root_install_rpm "$1" "$(printf 'Provides: %s\n' "${@:2}")"
}

# root_install_rpm NAME TAGS [LINE...]: installs an rpm without files. The lines end its spec.
root_install_rpm() {
	printf '%s\n' "Name: $1" 'Version: 1' 'Release: 1' 'Summary: stand-in' 'License: none' "$2" \
		'%description' '%files' "${@:3}" | in_root sh -ec 'cat >/tmp/stand-in.spec
		OMP_NUM_THREADS=1 rpmbuild --quiet -bb --define "_topdir /tmp/stand-in" /tmp/stand-in.spec
		rpm --quiet -i /tmp/stand-in/RPMS/*/*.rpm
		rm -r /tmp/stand-in /tmp/stand-in.spec'
}

# The layer that turns a Debian root into an rpm host with only the named package manager.
make_rpm_layer() {
	local manager=$1 suite=$2 libraries
	root_create apt "$suite"
	# shellcheck disable=SC2016
	in_root sh -ec '
		mkdir -p /etc/rpm /etc/yum.repos.d /etc/zypp/repos.d /etc/pki/rpm-gpg /usr/lib64 \
			/usr/lib/systemd/system /usr/share/icons
		echo "%_dbpath /var/lib/rpm" | tee /etc/rpm/macros >/root/.rpmmacros
		# rpm 4.20 would give scripts namespaces of their own, which takes a capability that roots lack.
		echo "%__transaction_unshare %{nil}" >>/etc/rpm/macros
		echo /usr/lib64 >/etc/ld.so.conf.d/lib64.conf
		ln -s /usr/bin/update-alternatives /usr/sbin/update-alternatives
		rm -f /usr/bin/apt /usr/bin/apt-* /usr/bin/dpkg /usr/bin/dpkg-* /usr/bin/deb-systemd-*
		rm -f /etc/os-release /etc/debian_version /usr/bin/lsb_release
		rm -r /etc/apt
		if [ "$1" = dnf ]; then
			rm -f /usr/bin/zypper
			mkdir -p /etc/dnf/vars
			echo 9 >/etc/dnf/vars/releasever
			printf "%s\n" ID=rocky "ID_LIKE=\"rhel centos fedora\"" VERSION_ID=9.4 \
				"NAME=\"Rocky Linux\"" "PRETTY_NAME=\"Rocky Linux 9.4\"" PLATFORM_ID=platform:el9
		else
			rm -f /usr/bin/dnf /usr/bin/dnf-* /usr/bin/yum
			printf "%s\n" ID=opensuse-leap "ID_LIKE=\"suse opensuse\"" VERSION_ID=15.6 \
				"NAME=\"openSUSE Leap\"" "PRETTY_NAME=\"openSUSE Leap 15.6\""
		fi >/etc/os-release' sh "$manager"
	mapfile -t libraries < <(in_root ldconfig -p | awk '/=>/ { print $1 "()(64bit)" }' | sort -u)
	root_provide base "${RPM_BASE_PROVIDES[@]}" "${libraries[@]}" 'system-release(releasever) = 9' \
		system-release
}

# Also sets $ROOT_KERNEL, the one kernel that is installed, with its headers.
root_create() {
	local manager=$1 suite=${2:-bookworm} name base layers layer
	name=debian-$suite$(root_suffix)
	((EUID == 0)) || skip "throwaway roots need root"
	if [[ -n ${ROOT_IMAGE:-} ]]; then
		base=$ROOT_IMAGE
		[[ $manager == "$(<"$base/manager")" ]] || skip "the image has $(<"$base/manager"), not $manager"
		[[ $suite == bookworm ]] || skip "this needs Debian $suite, not an image"
	else
		base=$(cached "$name" bootstrap_debian "$suite")
	fi
	layers=$base/tree
	if [[ $manager != apt && -z ${ROOT_IMAGE:-} ]]; then
		layer=$(ROOT_NAME=root cached "$name-$manager" make_rpm_layer "$manager" "$suite")
		layers=$layer/root/changes:$layers
	fi
	ROOT=$PWD/${ROOT_NAME:-root}
	# shellcheck disable=SC2034
	ROOT_KERNEL=$(ls "$base/tree/lib/modules")
	mkdir "$ROOT" "$ROOT"/{changes,work,merged,host,host/sys,host/proc}
	echo "$layers" >"$ROOT/layers"
	: >"$ROOT/binds"
	root_emulator >"$ROOT/emulator"
}

# Only tests/e2e takes short cuts. tests/real and the benchmarks get roots as Debian installs them.
is_quick_suite() {
	[[ $TEST_FILE == "$TOP"/tests/e2e/* && -z ${ROOT_IMAGE:-}${ROOT_ARCHITECTURE:-} ]]
}

make_quick_layer() {
	root_create "$1" "$2"
	in_root sh -s "$1" <"$QUICKEN"
}

# root_quicken MANAGER [SUITE]: in tests/e2e, spares a new root the work that no test looks at.
root_quicken() {
	local suite=${2:-bookworm} sum layer
	is_quick_suite || return 0
	sum=$(cksum <"$QUICKEN")
	layer=$(ROOT_NAME=root cached "debian-$suite-$1-quick-${sum% *}" make_quick_layer "$1" "$suite")
	sed -i "s|^|$layer/root/changes:|" "$ROOT/layers"
}

root_bind() {
	printf '%s\t%s\n' "$(realpath "$1")" "$2" >>"${ROOT:?}/binds"
}

# Makes the root like an image without a kernel, in which no module is built.
root_drop_kernel() {
	in_root sh -c 'rm -r /lib/modules/* /boot/vmlinuz-*'
}

# Lets apt in the root install from Debian.
root_enable_debian() {
	[[ -z ${ROOT_IMAGE:-} ]] || skip "this needs Debian's packages, not an image"
	in_root sh -ec 'cp /etc/apt/debian.list /etc/apt/sources.list && apt-get -qq update'
}

# enter_root ROOT COUNT INIT... COMMAND...: INIT is COUNT words long.
# Runs in new namespaces, so the mounts and every process end with the command.
enter_root() {
	local root=$1 merged=$1/merged init=("${@:3:$2}") layers disk source target file markers=()
	shift "$(($2 + 2))"
	[[ ! -e $root/emulator ]] || mapfile -t -O "${#init[@]}" init <"$root/emulator"
	# add_mount SOURCE PATH TYPE OPTIONS: prints a line of fstab. This runs thousands of times, so
	# one program makes all the mounts.
	add_mount() {
		local fields=("$1" "$merged$2" "$3" "$4")
		echo "${fields[@]// /\\040}"
	}
	# add_overlay LAYERS FOLDER PATH
	add_overlay() {
		# "volatile" spares every sync, at the price of a marker that blocks the next mount.
		markers+=("${2:?}/work/work/incompat")
		add_mount root "$3" overlay "lowerdir=$1,upperdir=$2/changes,workdir=$2/work,volatile"
	}
	read -r layers <"$root/layers"
	shopt -s globstar
	{
		add_overlay "$layers" "$root" ''
		for disk in "$root"/disks/*; do
			target=/${disk##*/}
			if [[ -d $disk/changes ]]; then
				add_overlay "${layers//:/$target:}$target" "$disk" "$target"
			elif [[ -d $disk ]]; then
				add_mount "$disk" "$target" none bind
			fi
		done
		add_mount proc /proc proc ro
		[[ ! -d $root/host/proc/driver ]] || add_mount "$root/host/proc/driver" /proc/driver none bind
		for file in "$root"/host/proc/**; do
			target=${file#"$root/host"}
			[[ $target == /proc/driver/* || ! -f $file || ! -f $target ]] || add_mount "$file" "$target" none bind
		done
		add_mount "$root/host/sys" /sys none bind,ro
		while IFS=$'\t' read -r source target; do
			add_mount "$source" "$target" none bind,ro,X-mount.mkdir
		done <"$root/binds"
		add_mount devpts /dev/pts devpts newinstance,ptmxmode=666
	} >"$root/fstab"
	rm -rf "${markers[@]}"
	mount --all --fstab "$root/fstab"

	# The root's /dev is a handful of nodes. These capabilities would reach the machine.
	exec "${init[@]}" \
		setpriv --bounding-set=-sys_module,-sys_boot,-sys_admin,-sys_time,-sys_rawio,-net_admin \
		env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LC_CTYPE=C.UTF-8 \
		${ROOT_IGNORE:+"GPU_STACK_IGNORE=$ROOT_IGNORE"} DEBIAN_FRONTEND=noninteractive chroot "$merged" "$@"
}

in_root() {
	local init=(${ROOT_INIT[@]+"${ROOT_INIT[@]}"})
	LC_ALL=C unshare --mount --pid --ipc --uts --fork --kill-child \
		bash -euc "$(declare -f enter_root)"'; enter_root "$@"' in_root \
		"${ROOT:?}" "${#init[@]}" "${init[@]}" "$@"
}
