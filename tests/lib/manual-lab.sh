# shellcheck shell=bash
# The lab that the manual takes for granted, as one throwaway root that is the mirror and every node.
# Source it after client.sh.
#
#   lab_create MANAGER REPO [DEVICE...]   with a copy of REPO at /srv/gpu, and the user "reader"
#   lab_serve_http, lab_serve_https       the repository at http://mirror:8080 or https://mirror
#   lab_serve_ssh, lab_serve_slurm        for node1 and node2
#   lab_serve_nvidia FOLDER PAGE [HEADING]   as the mirror in the first lab's file there, saved as $LAB
#   in_lab USER COMMAND...                runs there, beside those servers
#   as_reader CODE                        the same, in the reader's login shell
#
# in_lab has a network of its own with only loopback, so that the manual's names and ports serve as
# they are written, and reach nothing else.

readonly LAB_PACKAGES=(
	sudo jq lmod rclone cmake nginx-light openssh-client openssh-server ansible-core python3-apt
	slurmctld munge pci.ids
)

make_lab_layer() {
	root_create apt
	root_enable_debian
	in_root apt-get -qq --no-install-recommends install "${LAB_PACKAGES[@]}"
	in_root sh -ec 'rm -r /etc/apt/sources.list /var/lib/apt/lists/* /etc/nginx/sites-enabled/default
		apt-get clean'
}

# The root may lack this build's libraries. `serve` leaves the shell free, as a second terminal would.
lab_install_gpu_stack() {
	mkdir -p program/lib
	cp "$TOP/build/gpu-stack" program
	ldd program/gpu-stack | awk '$3 ~ /^\// { print $3 }' | xargs cp -t program/lib
	root_bind program /opt/gpu-stack
	in_root install -m 755 /dev/stdin /usr/local/bin/gpu-stack <<-'END'
		#!/bin/sh
		export LD_LIBRARY_PATH=/opt/gpu-stack/lib
		[ "$1" = serve ] || exec /opt/gpu-stack/gpu-stack "$@"
		/opt/gpu-stack/gpu-stack "$@" >/dev/null &
		curl -fs --retry 20 --retry-delay 1 --retry-connrefused -o /dev/null http://mirror:8080/
	END
}

lab_create() {
	local layer layers
	client_root "$1" "$2" "${@:3}"
	layer=$(cached "lab-$(cksum <<<"${LAB_PACKAGES[*]}" | cut -d ' ' -f 1)" make_lab_layer)
	# Right above Debian, since an rpm host's layer has to hide its apt.
	layers=$(<"$ROOT/layers")
	echo "${layers%"${layers##*:}"}$layer/root/changes:${layers##*:}" >"$ROOT/layers"
	: >"$ROOT/binds"
	mkdir blocks
	root_bind blocks /mnt/blocks
	root_bind "$2" /mnt/repository
	lab_install_gpu_stack
	# shellcheck disable=SC2016
	in_root sh -ec '
		echo "127.0.0.1 localhost mirror node1 node2" >/etc/hosts
		useradd --create-home --password "*" --shell /bin/bash reader
		echo "reader ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/reader
		echo "FINGERPRINT=$1" >>/home/reader/.profile
		cp -a /mnt/repository /srv/gpu
		chown -R reader: /srv/gpu
		install -d -m 1777 /dev/shm
		: >/etc/lab-servers
		if [ -d /etc/apt ]; then
			echo "APT::Get::Assume-Yes true;" >/etc/apt/apt.conf.d/yes
		else
			printf "[main]\nassumeyes=1\n" >/etc/dnf/dnf.conf
			ln -sf dnf /usr/bin/yum
		fi' sh "$(repo_fingerprint "$2")"
}

# Runs in new namespaces for the network and the host name.
enter_lab() {
	hostname node1
	ip link set lo up
	# With 127.0.0.1 alone, glibc tells Slurm that the host has no IPv4.
	ip address add 127.0.0.2/8 dev lo
	# shellcheck disable=SC2016
	in_root sh -ec '. /etc/lab-servers; cd "$(getent passwd "$1" | cut -d : -f 6)"; exec runuser -u "$@"' \
		sh "$1" -- "${@:2}"
}

in_lab() {
	ROOT=$ROOT unshare --net --uts \
		bash -euc "$(declare -f enter_lab in_root enter_root)"'; enter_lab "$@"' in_lab "$@" </dev/null
}

as_reader() {
	in_lab reader bash --login -ec "$1"
}

# lab_reader_owns FOLDER...
lab_reader_owns() {
	in_root install -d -o reader -g reader "$@"
}

# Without it, gpu-doctor takes the root for a chroot, where no driver need be loaded.
lab_look_booted() {
	in_root mkdir -p /run/udev
	host_file "$ROOT/host" /proc/sys/kernel/osrelease "$ROOT_KERNEL"
}

# lab_boot VERSION: as after a boot that loaded that driver. It needs cards.sh.
lab_boot() {
	lab_look_booted
	host_load "$ROOT/host" "$1"
	card_information "$ROOT/host" "$FIRST_CARD" 0
	tar -C "$ROOT/host" -c dev | in_root tar -x
}

# with_systemctl COMMAND...: only for that long, since the packages' scripts would call it too.
with_systemctl() {
	in_root install -m 755 /dev/stdin /usr/local/bin/systemctl <"$TOP/tests/helpers/manual/systemctl"
	"$@"
	in_root rm /usr/local/bin/systemctl
}

# lab_prefetch APT-ARGUMENT...: gets from Debian what that command will need inside the lab.
lab_prefetch() {
	root_enable_debian
	in_root apt-get -qq --download-only "$@"
}

# Servers end with each command, so in_lab starts them anew.
lab_add_server() {
	in_root tee -a /etc/lab-servers <<<"$1" >/dev/null
}

lab_serve_http() {
	lab_add_server '/usr/local/bin/gpu-stack serve --repo /srv/gpu'
}

lab_serve_https() {
	sed 's|10.0.0.0/8|127.0.0.1|' "$TOP/specs/server/nginx.conf" |
		in_root tee /etc/nginx/conf.d/gpu-stack.conf >/dev/null
	in_root sh -ec 'mkdir -p /etc/gpu-stack/tls; cd /etc/gpu-stack/tls
		openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mirror -addext subjectAltName=DNS:mirror \
			-keyout key.pem -out certificate.pem 2>/dev/null
		cp certificate.pem /usr/local/share/ca-certificates/mirror.crt
		update-ca-certificates'
	lab_add_server nginx
}

lab_serve_nvidia() {
	root_bind "$1" /mnt/nvidia
	root_bind "$TOP/tests/helpers/sync" /mnt/helpers
	lab_add_server 'NVIDIA_PORT=8081 /mnt/helpers/nvidia-server.py /mnt/nvidia /dev/null >/dev/null &
		curl -fs --retry 20 --retry-delay 1 --retry-connrefused -o /dev/null http://127.0.0.1:8081/'
	{
		sed -n "/^#* ${3:-}/,\$p" "$TOP/$2" |
			awk '/^```/ { done += inside; inside = !done && /^```yaml$/; next } inside'
		echo 'mirrors: {"https://": "http://127.0.0.1:8081/"}'
	} | in_root runuser -u reader -- tee "${LAB:-/home/reader/lab.yaml}" >/dev/null
}

lab_serve_ssh() {
	# shellcheck disable=SC2016
	as_reader 'mkdir -m 700 .ssh; cd .ssh
		ssh-keygen -q -t ed25519 -N "" -f id_ed25519
		cp id_ed25519.pub authorized_keys
		echo "node1,node2 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts'
	# PAM would write the login's uid to /proc, which is read-only.
	lab_add_server 'mkdir -p /run/sshd; /usr/sbin/sshd -o ListenAddress=127.0.0.1 -o UsePAM=no'
}

# Only the controller, which forgets the nodes' states between commands.
lab_serve_slurm() {
	in_root tee /etc/slurm/slurm.conf >/dev/null <<-'END'
		ClusterName=lab
		SlurmctldHost=node1
		StateSaveLocation=/var/lib/slurm/slurmctld
		NodeName=node[1-2]
		PartitionName=gpu Nodes=ALL
	END
	lab_add_server 'install -d -o munge /run/munge; runuser -u munge -- munged --force; slurmctld -c'
}
