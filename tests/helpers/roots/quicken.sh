#!/bin/sh
# Usage: quicken.sh MANAGER
# Runs in a throwaway root, and takes out work that costs the tests time and that none looks at.
set -eu

# Python would search dnf's modules for garbage again and again.
[ "$1" != dnf ] ||
	sed -i --follow-symlinks 's/from dnf.cli import main/import gc; gc.disable(); &; gc.freeze()/' /usr/bin/dnf

# These plugins talk to daemons and to parts of the kernel that a root lacks.
mkdir -p /etc/rpm
printf '%%__transaction_%s %%{nil}\n' audit dbus_announce fsverity ima selinux syslog systemd_inhibit \
	>/etc/rpm/macros.quick

# Each root makes its own key for signing modules, and a short one is found ten times as fast.
cat >/usr/sbin/openssl <<-'END'
	#!/bin/sh
	for word; do
		shift
		[ "$word" != rsa:2048 ] || word=rsa:1024
		set -- "$@" "$word"
	done
	exec /usr/bin/openssl "$@"
END
chmod +x /usr/sbin/openssl

if [ "$1" = apt ]; then
	# No package here asks questions, and nobody reads the planner's log, which is compressed with xz.
	rm /etc/apt/apt.conf.d/70debconf
	echo 'Dir::Log::Planner "";' >/etc/apt/apt.conf.d/70quick
	# dpkg reads all the lists of files each time, and most lines are headers and documents.
	sed -Ei '\#^/usr/(src/[^/]+/(arch|include)|include|share/(doc|locale|man|perl|zoneinfo))/#d' /var/lib/dpkg/info/*.list
fi

# With its auxiliary cache, ldconfig opens only the libraries that are new.
ldconfig
