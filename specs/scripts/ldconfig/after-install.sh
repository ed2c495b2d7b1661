# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/timeout.sh}}
with_timeout /sbin/ldconfig || [ $? -eq 124 ]
