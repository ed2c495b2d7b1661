#!/bin/sh
# A quick update-initramfs or dracut. Its image lists the kernel's NVIDIA modules and the blacklist.
# Like theirs, it is written beside the old one, and so needs room in /boot.
set -eu
kernels='' image='' folder=/boot
while [ $# -gt 0 ]; do
	case $1 in
	-k | --kver) kernels=$2 && shift ;;
	-b) folder=$2 && shift ;;
	--regenerate-all) kernels=all ;;
	-*) ;;
	/*) image=$1 ;;
	*) kernels=$1 ;;
	esac
	shift
done
case $kernels in '' | all) kernels=$(ls /lib/modules) ;; esac

contents() {
	for module in "/lib/modules/$1"/*/nvidia*.ko "/lib/modules/$1"/updates/*/nvidia*.ko \
		"/lib/modules/$1"/kernel/drivers/*/nvidia*.ko; do
		[ ! -e "$module" ] || grep -aoHE '(version|license)=[A-Z0-9.]+' "$module" || true
	done
	grep -hs '^blacklist nouveau' /lib/modprobe.d/*.conf || true
	printf '%262144s\n' end
}

for kernel in $kernels; do
	case ${0##*/} in
	dracut) target=${image:-/boot/initramfs-$kernel.img} ;;
	*) target=$folder/initrd.img-$kernel ;;
	esac
	if ! contents "$kernel" >"$target.new"; then
		rm -f "$target.new"
		echo "${0##*/}: failed for $target: No space left on device" >&2
		exit 1
	fi
	mv "$target.new" "$target"
done
