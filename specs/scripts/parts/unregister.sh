# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# {{> scripts/parts/outgoing.sh}}
# unregister VERSION: takes the modules off the disk. One that is loaded stays loaded.
unregister() {
	if [ -d "/var/lib/dkms/nvidia/$1" ]; then
		with_build_timeout dkms remove -m nvidia -v "$1" --all </dev/null >/dev/null ||
			echo "gpu-stack: DKMS could not remove nvidia $1; see \"dkms status\"." >&2
	fi
	drop_unused_sources
	rm -f /var/lib/gpu-stack/modules-built /var/log/gpu-stack-build-*.log
	rmdir /lib/modules/*/updates/dkms /lib/modules/*/updates /var/lib/gpu-stack 2>/dev/null || true
}
