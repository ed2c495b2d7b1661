# shellcheck shell=sh disable=SC2154
if [ ! -e /usr/lib/gpu-stack/select-graphics ]; then
	rm -f /etc/ld.so.conf.d/00-gpu-stack-graphics.conf /usr/share/X11/xorg.conf.d/10-gpu-stack.conf
	rmdir /usr/share/X11/xorg.conf.d /usr/share/X11 2>/dev/null || true
	# ldconfig makes the soname links that NVIDIA's manifest lacks, and no package owns those.
	[ ! -d '{{private}}' ] || find '{{private}}' -depth '(' -xtype l -o -type d -empty ')' -delete
fi
# {{> scripts/ldconfig/after-remove.sh}}
