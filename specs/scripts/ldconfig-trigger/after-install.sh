# shellcheck shell=sh
# {{#if format = deb}}
# No script of ours needs these libraries, so libc's one run at the end serves them all.
dpkg-trigger --no-await ldconfig
# {{else}}
# {{> scripts/ldconfig/after-install.sh}}
# {{/if}}
