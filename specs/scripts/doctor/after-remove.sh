# shellcheck shell=sh
# {{> scripts/parts/timeout.sh}}
if [ ! -e /usr/bin/gpu-doctor ]; then
	rm -f /etc/apt/preferences.d/gpu-stack /var/lib/gpu-stack/driver /var/lib/gpu-stack/last-test \
		/var/lib/gpu-stack/last-test.stamp /etc/apt/preferences.d/00-gpu-stack-kernels \
		/var/lib/gpu-stack/waiting-kernels /run/cdi/gpu-stack.json
	rm -rf /var/lib/gpu-stack/move /var/lib/gpu-stack/previous /var/lib/gpu-stack/failed-updates \
		/var/lib/gpu-stack/fetched-modules /var/lib/gpu-stack/depmod-due-* \
		/usr/lib/.gpu-stack-reserve /run/gpu-stack.lock /etc/modprobe.d/gpu-stack-move.conf
	rmdir /var/lib/gpu-stack 2>/dev/null || true
	[ ! -d /run/systemd/system ] || with_timeout --quiet systemctl --no-block stop gpu-stack-cdi.path || true
fi
