# shellcheck shell=sh
# A driver that is being replaced keeps its modules until the new ones exist. DKMS cannot even list
# modules without their sources, so those wait in this folder.
outgoing=/usr/src/gpu-stack-outgoing

# A new kernel must not get an outgoing driver. sed leaves the file's other hard links alone.
stop_autoinstall() {
	for kept in "$outgoing"/*/dkms.conf; do
		# shellcheck disable=SC2016
		[ ! -e "$kept" ] || grep -qx AUTOINSTALL= "$kept" || sed -i '$a AUTOINSTALL=' "$kept"
	done
}

# keep_sources VERSION
keep_sources() {
	[ "$(readlink "/var/lib/dkms/nvidia/$1/source")" = "/usr/src/nvidia-$1" ] || return 0
	rm -rf "${outgoing:?}/$1"
	mkdir -p "$outgoing" && cp -al "/usr/src/nvidia-$1" "$outgoing/$1" &&
		ln -sfn "$outgoing/$1" "/var/lib/dkms/nvidia/$1/source" || return
	# Outside a move, nothing would undo this if the install were aborted.
	[ ! -e /var/lib/gpu-stack/move/journal ] || stop_autoinstall
}

drop_unused_sources() {
	for kept in "$outgoing"/*; do
		[ "$(readlink "/var/lib/dkms/nvidia/${kept##*/}/source")" = "$kept" ] || rm -rf "$kept"
	done
	rmdir "$outgoing" 2>/dev/null || true
}

# apt and zypper remove one driver before they unpack the next, and tell its scripts nothing of that.
is_asked_for_another_driver() {
	process=$PPID
	while [ "${process:-0}" -gt 1 ]; do
		case $(cat "/proc/$process/comm" 2>/dev/null) in
		apt | apt-get | aptitude | zypper | Zypp-main)
			tr '\0' ' ' <"/proc/$process/cmdline" |
				grep -Eq ' (install|in) (.* )?gpu-stack-driver-[0-9][^ ]*[^- ] '
			return
			;;
		esac
		process=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$process/status" 2>/dev/null)
	done
	return 1
}

# is_being_replaced PACKAGE: tells whether that module package leaves to make way for another.
is_being_replaced() {
	for record in /usr/share/gpu-stack/installed/gpu-stack-driver-*-dkms \
		/usr/share/gpu-stack/installed/gpu-stack-driver-*-prebuilt; do
		[ ! -e "$record" ] || [ "${record##*/}" = "$1" ] || return 0
	done
	grep -Eqsx 'step=(switch|undo)' /var/lib/gpu-stack/move/journal || is_asked_for_another_driver
}
