# shellcheck shell=bash
# Fake hosts for `gpu-doctor --root`. Every function takes the host's folder first and adds to what
# is there. host_pci_bus and host_gpu touch only sys/, so they also give a throwaway root its cards.

# shellcheck disable=SC2034
readonly GEFORCE_8800=0191 TESLA_M2070=06d2 TESLA_K80=102d GTX_750_TI=1380 GTX_1080=1b80 \
	TESLA_P4=1bb3 TESLA_V100=1db1 TESLA_T4=1eb8 A100=20b0 H100=2330 RTX_5090=2b85 \
	GH200=2342 GB200=2941 GB300=31c2 GB10=2e12

# The doctor reports libraries that other users cannot read.
umask 022

# Set this to aarch64 for an Arm host.
export HOST_ARCHITECTURE=x86_64

# need_folder PATH: most are there already, and mkdir is a process.
need_folder() {
	[[ -d $1 ]] || mkdir -p "$1"
}

# host_elf HOST PATH: a bare ELF header.
host_elf() {
	local machine=76
	[[ $HOST_ARCHITECTURE == x86_64 ]] || machine=267
	need_folder "${1:?}${2%/*}"
	{
		printf '\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0%b\0' "\\0$machine"
		printf '\0%.0s' {1..44}
	} >"$1$2"
}

# host_file HOST PATH [LINE...]: without lines, a module is a word and a library a bare ELF header.
host_file() {
	local path=${1:?}$2
	need_folder "${path%/*}"
	: >"$path"
	if (($# > 2)); then
		printf '%s\n' "${@:3}" >"$path"
	elif [[ ${path##*/} == *.ko* ]]; then
		echo module >"$path"
	elif [[ ${path##*/} == lib*.so* ]]; then
		host_elf "$1" "$2"
	fi
}

# host_link HOST PATH TARGET
host_link() {
	local path=${1:?}$2
	need_folder "${path%/*}"
	ln -sfn "$3" "$path"
}

# host_pci HOST VENDOR DEVICE CLASS [DRIVER [BOOT_VGA]]: the next free address.
host_pci() {
	local devices=${1:?}/sys/bus/pci/devices number=0 folder
	while printf -v folder '%s/0000:%02x:00.0' "$devices" "$number" && [[ -e $folder ]]; do
		number=$((number + 1))
	done
	mkdir -p "$folder"
	echo "0x$2" >"$folder/vendor"
	echo "0x$3" >"$folder/device"
	echo "0x$4" >"$folder/class"
	[[ $4 != 03* ]] || echo "${6:-0}" >"$folder/boot_vga"
	if [[ -n ${5:-} ]]; then
		need_folder "$1/sys/bus/pci/drivers/$5"
		ln -s "../../drivers/$5" "$folder/driver"
	fi
}

# host_pci_bus HOST: a bus with a host bridge and, so far, no GPU.
host_pci_bus() {
	[[ -d $1/sys/bus/pci/devices/0000:00:00.0 ]] || host_pci "$1" 8086 1237 060000
}

# host_gpu HOST DEVICE [DRIVER [BOOT_VGA]]
host_gpu() {
	host_pci_bus "$1"
	host_pci "$1" 10de "$2" 030000 "${@:3}"
}

# host_distro HOST ID VERSION
host_distro() {
	local like=
	case $2 in
	ubuntu | debian) host_file "$1" /var/lib/dpkg/status ;;
	centos | rocky | almalinux) like="rhel fedora" ;;
	opensuse-leap | sles) like=suse ;;
	esac
	host_file "$1" /etc/os-release "ID=$2" "ID_LIKE=\"$like\"" "VERSION_ID=\"$3\"" \
		"PRETTY_NAME=\"${2^} $3\""
}

# host_kernel HOST RELEASE [no-headers]
host_kernel() {
	mkdir -p "${1:?}/lib/modules/$2/kernel"
	host_file "$1" "/boot/vmlinuz-$2"
	[[ ${3:-} == no-headers ]] || host_file "$1" "/lib/modules/$2/build/Makefile"
}

# host_boot HOST RELEASE: the host is up, on that kernel.
host_boot() {
	host_file "$1" /proc/sys/kernel/osrelease "$2"
	host_file "$1" /proc/sys/kernel/hostname "${1##*/}"
	mkdir -p "$1/run/udev"
	host_process "$1" 1 init
}

# host_process HOST PID NAME
host_process() {
	host_file "$1" "/proc/$2/comm" "$3"
}

# make_host HOST ID VERSION KERNEL [DEVICE...]: a booted machine with nothing of NVIDIA's installed.
make_host() {
	local device
	host_distro "$1" "$2" "$3"
	[[ $HOST_ARCHITECTURE == x86_64 ]] || host_elf "$1" /bin/sh
	host_kernel "$1" "$4"
	host_boot "$1" "$4"
	host_pci_bus "$1"
	for device in "${@:5}"; do
		host_gpu "$1" "$device"
	done
}

# host_catalog HOST LINE...: what the repository offers.
host_catalog() {
	host_file "$1" /usr/share/gpu-stack/catalog "${@:2}"
}

# host_deb HOST NAME VERSION [STATUS]
host_deb() {
	printf 'Package: %s\nStatus: %s\nVersion: %s\n\n' "$2" "${4:-install ok installed}" "$3" \
		>>"${1:?}/var/lib/dpkg/status"
}

# host_gcc HOST VERSION [NAME]: laid out as on Debian, and the system's gcc unless NAME is given.
host_gcc() {
	local name=${3:-gcc-${2%%.*}}
	host_file "$1" "/usr/bin/$name"
	mkdir -p "$1/usr/lib/gcc/$HOST_ARCHITECTURE-linux-gnu/$2"
	[[ -n ${3:-} ]] || host_link "$1" /usr/bin/gcc "$name"
}

# host_libraries HOST VERSION: the driver's libraries.
host_libraries() {
	local library
	rm -f "${1:?}/usr/lib/$HOST_ARCHITECTURE-linux-gnu"/lib{cuda,nvidia-ml,nvidia-ptxjitcompiler}.so.*
	for library in libcuda libnvidia-ml libnvidia-ptxjitcompiler; do
		host_file "$1" "/usr/lib/$HOST_ARCHITECTURE-linux-gnu/$library.so.$2"
		host_link "$1" "/usr/lib/$HOST_ARCHITECTURE-linux-gnu/$library.so.1" "$library.so.$2"
	done
	host_link "$1" "/usr/lib/$HOST_ARCHITECTURE-linux-gnu/libcuda.so" libcuda.so.1
}

# host_module HOST KERNEL VERSION: a compressed module, as DKMS installs it.
host_module() {
	host_file "$1" "/lib/modules/$2/updates/dkms/nvidia.ko.xz"
	host_link "$1" "/var/lib/dkms/nvidia/kernel-$2-$HOST_ARCHITECTURE" "$3/$2/$HOST_ARCHITECTURE"
}

# host_load HOST VERSION: the module is loaded, holds the free cards and has its device nodes.
host_load() {
	local folder vendor class number=0
	host_file "$1" /proc/driver/nvidia/version \
		"NVRM version: NVIDIA UNIX $HOST_ARCHITECTURE Kernel Module  $2  Thu Jun  9 18:53:27 PDT 2016" \
		"GCC version:  gcc version 4.8.4"
	host_file "$1" /dev/nvidiactl
	host_file "$1" /dev/nvidia-uvm
	need_folder "$1/sys/bus/pci/drivers/nvidia"
	for folder in "$1"/sys/bus/pci/devices/*; do
		[[ -d $folder ]] || continue
		read -r vendor <"$folder/vendor"
		read -r class <"$folder/class"
		if [[ $vendor$class == 0x10de0x0680* && ! -L $folder/driver ]]; then
			ln -s ../../drivers/nvidia-nvswitch "$folder/driver"
		fi
		[[ $vendor$class == 0x10de0x03* ]] || continue
		[[ -L $folder/driver ]] || ln -s ../../drivers/nvidia "$folder/driver"
		host_file "$1" "/dev/nvidia$number"
		number=$((number + 1))
	done
}

# host_driver HOST VERSION [FLAVOUR]: our driver packages, built for every kernel and not yet loaded.
host_driver() {
	local kernel
	host_file "$1" "/usr/share/gpu-stack/installed/gpu-stack-driver-${2%%.*}-dkms" \
		"driver $2 ${3:-proprietary}"
	host_file "$1" /etc/modprobe.d/gpu-stack.conf "blacklist nouveau"
	host_libraries "$1" "$2"
	for kernel in "$1"/lib/modules/*; do
		host_module "$1" "${kernel##*/}" "$2"
	done
}

# host_cuda_tree HOST VERSION: a toolkit's files, whoever put them there.
host_cuda_tree() {
	local series=${2%.*}
	local tree=/usr/local/cuda-$series
	host_file "$1" "$tree/bin/nvcc"
	host_file "$1" "$tree/lib64/libcudart.so.$2"
	host_link "$1" "$tree/lib64/libcudart.so.$series" "libcudart.so.$2"
	host_file "$1" "$tree/lib64/stubs/libcuda.so"
}

# host_cudnn HOST FOLDER VERSION
host_cudnn() {
	host_file "$1" "$2/libcudnn.so.$3"
	host_link "$1" "$2/libcudnn.so.${3%%.*}" "libcudnn.so.$3"
}

# host_stack HOST VERSION [CUDNN]: our toolkit packages. The first stack becomes the default.
host_stack() {
	local series=${2%.*}
	host_cuda_tree "$1" "$2"
	host_file "$1" "/usr/share/gpu-stack/installed/gpu-stack-$series-runtime" "stack $series $2"
	host_file "$1" /etc/ld.so.conf "include /etc/ld.so.conf.d/*.conf"
	host_file "$1" "/etc/ld.so.conf.d/gpu-stack-$series.conf" "/usr/local/cuda-$series/lib64"
	if [[ ! -L $1/usr/local/cuda ]]; then
		host_link "$1" /etc/alternatives/cuda "/usr/local/cuda-$series"
		host_link "$1" /usr/local/cuda /etc/alternatives/cuda
		host_file "$1" /etc/ld.so.conf.d/gpu-stack-00-default.conf /usr/local/cuda/lib64
	fi
	if [[ -n ${3:-} ]]; then
		host_cudnn "$1" "/usr/local/cuda-$series/lib64" "$3"
		host_file "$1" "/usr/share/gpu-stack/installed/gpu-stack-$series-cudnn${3%%.*}" \
			"addon $series cudnn $3"
	fi
}

# host_runfile_driver HOST VERSION
host_runfile_driver() {
	host_libraries "$1" "$2"
	host_file "$1" /usr/bin/nvidia-installer
	host_link "$1" /usr/bin/nvidia-uninstall nvidia-installer
	host_file "$1" /var/lib/nvidia/log "1.0-${2//./} ($2)" "NVIDIA Accelerated Graphics Driver"
}

# host_runfile_toolkit HOST VERSION
host_runfile_toolkit() {
	host_cuda_tree "$1" "$2"
	host_file "$1" "/usr/local/cuda-${2%.*}/bin/uninstall_cuda_${2%.*}.pl"
	host_link "$1" /usr/local/cuda "/usr/local/cuda-${2%.*}"
}
