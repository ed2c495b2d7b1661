# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/guard.sh}}
# A move has been checked as a whole.
[ -e /var/lib/gpu-stack/move/journal ] || guard --package '{{package}}={{version}}'
