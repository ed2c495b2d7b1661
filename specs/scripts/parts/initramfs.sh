# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# refresh_image IMAGE KERNEL: a failure leaves the image as it was. gpu-doctor carries a copy of this
# function.
refresh_image() {
	if command -v update-initramfs >/dev/null; then
		set -- "$1" update-initramfs -u -k "$2"
		(shift && with_build_timeout "$@" </dev/null) && return
	elif command -v dracut >/dev/null; then
		# Older dracut writes in place, and deletes the image when /boot fills up.
		with_build_timeout dracut --force --quiet "$1.new" "$2" </dev/null && mv -f "$1.new" "$1" && return
		set -- "$1" dracut --force "$1" "$2"
	else
		return 0
	fi
	rm -f "$1.new"
	(image=$1 && shift && echo "gpu-stack: $image is out of date. Before rebooting, run: $*" >&2)
	return 1
}

# nouveau loads from the initramfs, so the blacklist counts only once it is in there.
refresh_initramfs() {
	for image in /boot/initrd.img-* /boot/initramfs-*.img /boot/initrd-*; do
		kernel=${image#/boot/*-}
		kernel=${kernel%.img}
		[ ! -f "$image" ] || [ ! -d "/lib/modules/$kernel" ] || refresh_image "$image" "$kernel" || true
	done
}
