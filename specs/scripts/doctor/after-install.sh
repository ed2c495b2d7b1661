# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
# dpkg also comes here, by a trigger, whenever the catalog, a driver or a toolkit has changed.
# With prebuilt modules the holds take several queries of apt, and while this list of kernels exists,
# apt-confirm is going to write them. It leaves that to a gpu-doctor that runs apt itself.
if [ "$action" != triggered ] || [ ! -e /run/gpu-stack-kernels ] || [ -n "${GPU_STACK_MOVING:-}" ] ||
	! grep -qs . /usr/share/gpu-stack/installed/gpu-stack-driver-*-prebuilt; then
	with_timeout /usr/bin/gpu-doctor driver --refresh || true
fi
# {{> scripts/parts/cdi.sh}}
# On a host with another packager's driver, the file is the administrator's.
[ ! -e /usr/lib/gpu-stack/start-devices ] || refresh_cdi
if [ "$action" = configure ] && [ -d /run/systemd/system ]; then
	with_timeout --quiet systemctl --no-block start gpu-stack-cdi.path || true
fi
