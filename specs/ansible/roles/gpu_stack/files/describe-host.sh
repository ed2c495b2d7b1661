#!/bin/sh
# Prints what the role needs to know of a host, as JSON. It changes nothing, and works on a host that
# has nothing of gpu-stack yet.
set -u
PATH=$PATH:/usr/sbin:/sbin

has() {
	command -v "$1" >/dev/null 2>&1
}

quoted() {
	tr -d '\000-\011\013-\037' | sed 's/[\\"]/\\&/g; s/.*/"&"/'
}

# Prints the last line of its input as a string.
string() {
	{ echo && cat; } | tail -n 1 | quoted
}

boolean() {
	if "$@" >/dev/null 2>&1; then echo true; else echo false; fi
}

# setting FILE KEY
setting() {
	sed -n "s/^[[:space:]]*$2[[:space:]]*=[[:space:]]*//p" "$1" 2>/dev/null | string
}

# Debian can have dnf installed, and Fedora apt, so the distribution decides before the programs do.
package_manager() {
	# shellcheck disable=SC1091
	case " $([ ! -r /etc/os-release ] || { . /etc/os-release && echo "${ID:-} ${ID_LIKE:-}"; }) " in
	*suse* | *" sles "*) echo zypper ;;
	*" rhel "* | *" fedora "* | *" centos "*) echo yum ;;
	*) if has apt-get; then echo apt; elif has zypper; then echo zypper; else echo yum; fi ;;
	esac
}

packages() {
	if [ "$manager" = apt ]; then
		dpkg-query -W -f '${Package} ${Status}\n' | sed -n 's/ .* ok installed$//p'
	else
		rpm -qa --qf '%{NAME}\n'
	fi
}

source_address() {
	sed -n 's|^deb .* \([^ ]*\)/deb stable main$|\1|p; s|^baseurl=\(.*\)/rpm/*$|\1|p' \
		/etc/apt/sources.list.d/gpu-stack.list /etc/yum.repos.d/gpu-stack.repo \
		/etc/zypp/repos.d/gpu-stack.repo 2>/dev/null
}

# offered KIND: the drivers' releases or the stacks' series in the host's catalog, oldest first.
offered() {
	sed -n "s/^$1 \([0-9.]*\) .*/\1/p" /usr/share/gpu-stack/catalog 2>/dev/null |
		sort -uV | quoted | paste -s -d , -
}

can_install_driver() {
	gpu-doctor driver --help | grep -q -e --install
}

is_slurm_node() {
	has slurmd || grep -qsx slurmd /proc/[0-9]*/comm
}

changed_since_boot() {
	[ "$(stat -c %Y "$1")" -gt "$(sed -n 's/^btime //p' /proc/stat)" ]
}

describe() {
	manager=$(package_manager)
	choice=/var/lib/gpu-stack/driver
	report=$(! has gpu-doctor || gpu-doctor check --json)
	upgrade=$(cat /var/lib/gpu-stack/upgrade.json 2>/dev/null)
	cat <<-END
		{
		"manager": "$manager",
		"packages": [$(packages | quoted | paste -s -d , -)],
		"source": $(source_address | string),
		"offered_drivers": [$(offered driver)],
		"offered_series": [$(offered stack)],
		"setup_checksum": $(sha1sum /var/cache/gpu-stack/setup.sh 2>/dev/null | cut -c -40 | string),
		"modules": $(setting /etc/gpu-stack/doctor.conf modules),
		"gpus": $(setting /etc/gpu-stack/doctor.conf gpus),
		"choice": {
			"version": $(setting "$choice" version),
			"module": $(setting "$choice" module),
			"follow": $(boolean grep -qx follow=yes "$choice")
		},
		"can_install_driver": $(boolean can_install_driver),
		"options_await_reboot": $(boolean changed_since_boot /etc/modprobe.d/nvidia-site.conf),
		"is_slurm_node": $(boolean is_slurm_node),
		"unfinished_upgrade": ${upgrade:-"{}"},
		"report": ${report:-"{}"}
		}
	END
}

# The script itself arrives on standard input.
describe </dev/null
