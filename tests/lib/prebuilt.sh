# shellcheck shell=bash
# Hosts with prebuilt modules. Source it after harness.sh.
#
#   root_drop_compiler                  takes gcc, make, dkms and all headers out of a new root
#   expect_no_compiler
#   write_export FILE VERSION KERNEL    an export of stand-in modules, as $MANAGER's distribution makes
#   expect_prebuilt VERSION RELEASE...  that driver, with prebuilt modules for just those kernels
# shellcheck disable=SC2016,SC2034

# shellcheck source=tests/lib/client.sh
[[ $(type -t client_root) ]] || source "$TOP/tests/lib/client.sh"
# shellcheck source=tests/lib/kernels.sh
source "$TOP/tests/lib/kernels.sh"

readonly MODULE_CERTIFICATE=/usr/share/gpu-stack/gpu-stack-modules.der

make_layer_without_compiler() {
	local provided
	root_create "$MANAGER" "${SUITE:-bookworm}"
	if [[ $MANAGER == apt ]]; then
		in_root apt-get -qq purge dkms make '^cpp' '^linux-headers-' >/dev/null
		return
	fi
	mapfile -t provided < <(in_root rpm -q --provides base | grep -Ev '^(base|dkms|gcc|make|kernel-)')
	in_root rpm -e base
	root_provide base "${provided[@]}"
	in_root sh -ec 'cd /usr/bin; rm -f cc c++ gcc* g++* ./*-gcc* ./*-g++* make
		rm -rf /usr/sbin/dkms /usr/src/linux-headers-* /lib/modules/*/build /lib/modules/*/source'
}

root_drop_compiler() {
	local layer layers
	[[ -z ${ROOT_IMAGE:-} ]] || skip "this needs Debian's packages, not an image"
	layer=$(ROOT_NAME=root cached "debian-${SUITE:-bookworm}-$MANAGER-without-compiler" make_layer_without_compiler)
	layers=$layer/root/changes:$(<"$ROOT/layers")
	echo "$layers" >"$ROOT/layers"
}

expect_no_compiler() {
	expect_equal "$(in_root sh -c 'for tool in gcc cc make dkms; do command -v "$tool" || true; done')" ""
	expect_equal "$(client_packages '(gcc|gcc-[0-9]+|make|dkms|linux-headers-[^ ]*|kernel-devel) ')" ""
	[[ $MANAGER == apt ]] || expect_status 1 in_root rpm -q --whatprovides gcc
}

# write_module FILE VERSION RELEASE LICENCE
write_module() {
	echo ".section .modinfo; .asciz \"version=$2\", \"vermagic=$3 SMP\", \"license=$4\"" | as -o "$1"
}

# lay_out_export FOLDER VERSION KERNEL [open]: KERNEL is a number of kernels.sh, or RELEASE=VERSION.
lay_out_export() {
	local release=${3%=*} of_deb=${3#*=} module licence=NVIDIA origin
	[[ $3 == *=* ]] || release=$(kernel_release "$3") of_deb=6.1.$3-1
	[[ -z ${4:-} ]] || licence='Dual MIT/GPL'
	case $MANAGER in
	apt) origin=(distribution=debian packages=deb "kernel-version=$of_deb") ;;
	dnf) origin=(distribution=rocky packages=rpm kernel-version=) ;;
	zypper) origin=(distribution=opensuse-leap packages=rpm kernel-version=) ;;
	esac
	mkdir -p "$1/modules"
	for module in nvidia nvidia-uvm; do
		write_module "$1/modules/$module.ko" "$2" "$release" "$licence"
	done
	printf '%s\n' format=1 "driver=$2" "flavour=${4:-proprietary}" "kernel=$release" "${origin[@]}" \
		'modules=nvidia nvidia-uvm' >"$1/gpu-stack-modules.txt"
}

write_export() {
	lay_out_export "$1.files" "${@:2}"
	tar -C "$1.files" -czf "$1" .
	rm -r "${1:?}.files"
}

# publish_modules VERSION KERNEL [open]: into ./repo.
publish_modules() {
	write_export "modules-$1-$2${3:-}.tar.gz" "$@"
	gpu-stack build --repo repo "modules-$1-$2${3:-}.tar.gz"
}

# $FLAVOUR is -open for the open modules.
expect_prebuilt() {
	local name=gpu-stack-driver-${1%%.*} release
	expect_equal "$(client_packages 'gpu-stack-driver-[0-9]+(-open)?(-dkms|-prebuilt)? ')" \
		"$name $1"$'\n'"$name${FLAVOUR:-}-prebuilt $1"
	expect_equal "$(client_packages 'gpu-stack-driver-.*-kmod-' | wc -l)" "$(($# - 1))"
	for release in "${@:2}"; do
		expect_equal "$(in_root modinfo -k "$release" -F version nvidia nvidia-uvm | xargs)" "$1 $1"
		expect_equal "$(in_root find "/lib/modules/$release/" -name 'nvidia.ko*')" \
			"/lib/modules/$release/updates/gpu-stack/nvidia.ko"
	done
	client_is_clean
}

# set_modules auto|prebuilt|dkms
set_modules() {
	echo "modules = $1" | in_root tee -a /etc/gpu-stack/doctor.conf
}

boots_next() {
	capture in_root gpu-doctor check --json
	jq -r '.kernels[] | select(.boots_next) | "\(.release) \(.module_version)"' <<<"$output"
}
