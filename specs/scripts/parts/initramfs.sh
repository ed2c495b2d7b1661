# shellcheck shell=sh disable=SC2154,SC2120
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

# has_no_gpu_driver IMAGE: fails in doubt, as when the listing shows no module at all.
has_no_gpu_driver() {
	lister=$(command -v lsinitramfs || command -v lsinitrd) &&
		listing=$(with_timeout --quiet "$lister" "$1" </dev/null) &&
		printf '%s\n' "$listing" | grep -q '\.ko' &&
		! printf '%s\n' "$listing" | grep -Eq '/(nouveau|nova[^/]*|nvidia(-current[^/]*|-uvm|-modeset|-drm)?)\.ko'
}

# refresh_initramfs [--if-needed]: nouveau loads from the initramfs, so the blacklist counts only once
# it is in there. An image that needs no blacklist is dated anew, since gpu-doctor goes by its time.
refresh_initramfs() {
	for image in /boot/initrd.img-* /boot/initramfs-*.img /boot/initrd-*; do
		kernel=${image#/boot/*-}
		kernel=${kernel%.img}
		if [ ! -f "$image" ] || [ ! -d "/lib/modules/$kernel" ]; then
			continue
		fi
		{ [ $# -gt 0 ] && has_no_gpu_driver "$image" && touch "$image"; } || refresh_image "$image" "$kernel" || true
	done
}
