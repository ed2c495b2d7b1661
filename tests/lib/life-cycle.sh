# shellcheck shell=bash
# One host's whole life with our packages, for any package manager. Source it after harness.sh.

# shellcheck source=tests/lib/client.sh
source "$TOP/tests/lib/client.sh"

readonly OLD_BRANCH=470.256.02 FIRST=535.104.05 UPDATE=535.261.03

# Two states of one repository. The later has a new release of everything, and updates.
publish_life_cycle() {
	publish_quick_drivers earlier "$OLD_BRANCH" "$FIRST"
	publish_downloads earlier cuda-linux.9.2.88-1.run cudnn-9.2-linux-x64-v7.6.5.32.tgz
	cp -a earlier later
	mkdir specs
	printf '%s\n' 'extends: common' 'each-package: {maintainer: Lab <root@localhost>}' >specs/common.yaml
	"$TOP/tests/fixtures/stand-ins.py" updates cuda-linux.9.2.148-1.run
	gpu-stack build --repo later --accept-license --specs specs downloads.*
	"$TOP/tests/fixtures/quick-drivers.py" updates "$UPDATE"
	gpu-stack build --repo later --accept-license --specs specs updates
}

# Every path that the root has gained or lost, but for what the package managers and DKMS keep.
root_paths() {
	in_root find / -xdev -regextype egrep \
		-regex '/(tmp|run|root|srv|var/(adm|cache|log|tmp|lib/(apt|dpkg|dnf|rpm|zypp)))' -prune -o \
		! -name 'mok.*' ! -name 'modules.*' ! -regex '/etc/[a-z]*-' -print | sort
}

builds() {
	in_root sh -c '[ ! -e /tmp/builds ] || cat /tmp/builds'
}

client_reinstall() {
	case $MANAGER in
	apt) client_run install --reinstall "$@" ;;
	dnf) client_run reinstall "$@" ;;
	zypper) client_run install --force "$@" ;;
	esac
}

# client_downgrade VERSION-RELEASE PACKAGE...
client_downgrade() {
	local packages=("${@:2}")
	case $MANAGER in
	apt) client_run install --allow-downgrades "${packages[@]/%/=$1}" ;;
	dnf) client_run downgrade "${packages[@]/%/-$1}" ;;
	zypper) client_run install --oldpackage "${packages[@]/%/=$1}" ;;
	esac
}

# expect_working DRIVER TOOLKIT [open]: nothing that a script makes has been undone by another.
expect_working() {
	local licence=NVIDIA names
	[[ -z ${3:-} ]] || licence=MIT
	expect_driver "$1" "${3:-}"
	mapfile -t names < <(client_packages gpu-stack- | cut -d ' ' -f 1 | nonempty)
	# shellcheck disable=SC2016
	expect_equal "$(in_root sh -lc 'set -e; kernel=$1; shift
		modinfo -k "$kernel" -F version nvidia
		modinfo -k "$kernel" -F license nvidia
		ls /usr/src /var/lib/dkms/nvidia | grep -E "^(nvidia-)?[0-9]"
		basename "$(readlink -f "$(/sbin/ldconfig -p | sed -n "s/.*libcuda.so.1 .*=> //p")")"
		nvcc --version | sed -n "s/.*, V//p"
		/sbin/ldconfig -p | sed -n "s/.*libcudnn.so.7 .*=> //p"
		ls /usr/share/X11/xorg.conf.d
		if command -v dpkg >/dev/null; then dpkg --verify "$@"; else rpm -V "$@"; fi' \
		sh "$ROOT_KERNEL" "${names[@]}" 2>&1)" \
		"$(printf '%s\n' "$1" "$licence" "nvidia-$1" "$1" "libcuda.so.$1" "$2" \
			/usr/local/cuda-9.2/lib64/libcudnn.so.7 10-gpu-stack.conf)"
	client_is_clean
}

# As after a power cut: the root's first process ends, and every other with it.
install_until_the_build_starts() {
	local manager=${MANAGER/apt/apt-get} yes=-y
	[[ $MANAGER != zypper ]] || yes=--non-interactive
	# shellcheck disable=SC2016
	in_root timeout 120 sh -ec 'touch /tmp/hang; "$@" &
		until [ -e /tmp/builds ]; do sleep 0.1; done' sh "$manager" "$yes" install "$@"
	in_root rm -f /tmp/hang /run/zypp.pid /var/cache/dnf/metadata_lock.pid /var/lib/dnf/rpmdb_lock.pid
}

resume_install() {
	if [[ $MANAGER == apt ]]; then
		in_root dpkg --configure -a
	else
		client_reinstall gpu-stack-driver-535-open-dkms gpu-stack-driver-535-graphics
	fi
	client_install "$@"
}

life_cycle() {
	local wanted=(gpu-stack-9.2 gpu-stack-driver-535-graphics) before names count
	client_create "$1" "$SHARED/earlier" "$TESLA_T4"
	in_root gpu-doctor driver 535 --module open
	# Debian 13's headers bring a real initramfs, which is slow to rebuild at every step.
	in_root rm -f "/boot/initrd.img-$ROOT_KERNEL"
	before=$(root_paths | nonempty)

	echo "== an interrupted install, resumed"
	install_until_the_build_starts "${wanted[@]}"
	expect_lacks "$(in_root dkms status)" installed
	resume_install "${wanted[@]}"
	expect_working "$FIRST" 9.2.88 open
	count=$(builds | nonempty | wc -l)

	echo "== reinstall"
	mapfile -t names < <(client_packages 'gpu-stack-(9|driver)' | cut -d ' ' -f 1 | nonempty)
	client_reinstall "${names[@]}"
	expect_working "$FIRST" 9.2.88 open

	echo "== a routine upgrade: the driver's next release but not its next version, and CUDA's"
	root_bind "$SHARED/later" /srv/gpu
	client_upgrade
	expect_working "$FIRST" 9.2.148 open
	if [[ $MANAGER == apt ]]; then
		expect_contains "$(in_root dpkg -s gpu-stack-driver-535-open-dkms)" "Version: $FIRST-2"
	else
		in_root rpm -q "gpu-stack-driver-535-open-dkms-$FIRST-2"
	fi
	expect_equal "$(builds | wc -l)" "$count"

	echo "== version upgrade"
	in_root gpu-doctor driver "$UPDATE" --module open
	expect_working "$UPDATE" 9.2.148 open

	echo "== downgrade"
	in_root gpu-doctor driver "$FIRST" --module open
	client_downgrade 9.2.88-2 gpu-stack-9.2{,-toolkit,-runtime,-dev}
	expect_working "$FIRST" 9.2.88 open

	echo "== the other module flavour"
	in_root gpu-doctor driver "$FIRST" --module proprietary
	expect_working "$FIRST" 9.2.88

	echo "== branch switch"
	# Debian 13's kernel is too new for the real 470.
	in_root env GPU_STACK_IGNORE=kernel-too-new gpu-doctor driver 470
	expect_working "$OLD_BRANCH" 9.2.88

	echo "== removal"
	mapfile -t names < <(client_packages 'gpu-stack-(9|driver)' | cut -d ' ' -f 1 | nonempty)
	[[ $MANAGER != apt ]] || names=('^gpu-stack-(9|driver).*')
	client_remove "${names[@]}"
	root_paths | diff <(echo "$before") -
	expect_lacks "$(in_root ldconfig -p)" libcud
}
