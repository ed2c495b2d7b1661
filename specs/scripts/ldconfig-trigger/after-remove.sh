# shellcheck shell=sh
# {{> scripts/ldconfig-trigger/after-install.sh}}
