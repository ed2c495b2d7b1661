# shellcheck shell=sh
# {{> scripts/parts/timeout.sh}}
# dpkg also comes here, by a trigger, whenever the catalog, a driver or a toolkit has changed.
with_timeout /usr/bin/gpu-doctor driver --refresh || true
