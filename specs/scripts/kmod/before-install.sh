# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/guard.sh}}
# A move has been checked as a whole.
[ -e /var/lib/gpu-stack/move/journal ] || guard --package '{{package}}={{version}}'
# {{> scripts/parts/depmod.sh}}
# rpm may fill an empty root in any order, and there the index is missing anyway.
{ mkdir -p "${depmod_due%/*}" && touch "$depmod_due"'{{kernel}}'; } || true
