#!/bin/sh
# Fits the driver's graphics files to this host's libglvnd and X server. Run it again after
# installing either; dpkg does so by itself.
set -eu
# {{> scripts/parts/timeout.sh}}
private='{{private}}'

needs_own_gl() {
	# {{#if has_vendor_gl}}
	[ ! -e '{{libdir}}/libGLX.so.0' ]
	# {{else}}
	true # This driver is older than libglvnd.
	# {{/if}}
}

xorg_version=$(with_timeout sh -c 'Xorg -version 2>&1' | sed -n 's/^X.Org X Server //p')

# xorg_has VERSION. An X server that is installed later, or does not answer, is taken to be recent.
xorg_has() {
	printf '%s\n' "$1" "${xorg_version:-$1}" | sort -C -V
}

# The name sorts before the distribution's files, and the first folder that has a library wins.
{
	echo "# Written by $0"
	! needs_own_gl || echo "$private/gl"
	echo "$private/egl"
} >/etc/ld.so.conf.d/00-gpu-stack-graphics.conf
with_timeout /sbin/ldconfig || [ $? -eq 124 ]

# An X server does not start on a keyword that is newer than itself.
mkdir -p /usr/share/X11/xorg.conf.d
{
	echo "# Written by $0"
	if xorg_has 1.16; then
		printf 'Section "OutputClass"\n\tIdentifier "nvidia"\n'
		printf '\tMatchDriver "nvidia-drm|nvidia"\n\tDriver "nvidia"\n'
		# {{#if has_own_glx}}
		! xorg_has 1.20 || printf '\tModulePath "%s"\n' "$private/xorg"
		# {{/if}}
		echo EndSection
	fi
	# {{#if has_own_glx}}
	xorg_has 1.20 ||
		printf 'Section "Files"\n\tModulePath "%s"\n\tModulePath "%s"\nEndSection\n' \
			"$private/xorg" '{{xorg_modules}}'
	# {{/if}}
} >/usr/share/X11/xorg.conf.d/10-gpu-stack.conf
