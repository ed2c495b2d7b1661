# shellcheck shell=sh disable=SC2154,SC2120
# {{> scripts/parts/initramfs.sh}}
# advise OPTION...: a gpu-doctor of an earlier release lacks these options, and then nothing is printed.
advise() {
	with_timeout --quiet /usr/bin/gpu-doctor check --quiet "$@" >&2 || true
}

announce_reboot() {
	# An image that is being built has nothing to reboot.
	[ -d /run/udev ] || return 0
	loaded=proprietary
	! grep -qs 'Open Kernel Module' /proc/driver/nvidia/version || loaded=open
	if [ "$loaded" = '{{flavour}}' ] && grep -qsF ' {{version}} ' /proc/driver/nvidia/version; then
		return 0
	fi
	echo 'gpu-stack: reboot to start NVIDIA driver {{version}}.'
	# {{#if format = deb}}
	echo '*** System restart required ***' >/run/reboot-required
	grep -qsx '{{package}}' /run/reboot-required.pkgs || echo '{{package}}' >>/run/reboot-required.pkgs
	# {{else}}
	! command -v zypper >/dev/null || touch /run/reboot-needed
	# {{/if}}
}

# prepare_next_boot [--if-needed]: does its work the first time that this driver has its modules.
prepare_next_boot() {
	if [ ! -e /var/lib/gpu-stack/modules-built ]; then
		refresh_initramfs "$@"
		announce_reboot
		mkdir -p /var/lib/gpu-stack
		echo '{{version}} {{flavour}}' >/var/lib/gpu-stack/modules-built
	fi
	[ ! -d /sys/firmware/efi ] || advise --secure-boot
}
