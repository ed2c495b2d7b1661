#!/bin/bash
# An install is refused, before it changes anything, where a file system lacks room or write access.
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/doctor.sh
source "$TOP/tests/lib/doctor.sh"
# shellcheck source=../lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"
# shellcheck source=../lib/release.sh
source "$TOP/tests/lib/release.sh"

readonly MIB=1048576 DRIVER=535.261.03

set_up() {
	publish_quick_drivers repo "$DRIVER"
	publish_downloads repo cuda_8.0.27_linux.run cudnn-8.0-linux-x64-v5.1.tgz
	cp -a repo later
	publish_downloads later cuda_8.0.61_375.26_linux.run \
		"fabricmanager-linux-x86_64-$DRIVER-archive.tar.xz"
}

# disk PATH OPTIONS [COMMAND]: from now on gpu-doctor finds a new tmpfs there in ./host, in which
# COMMAND has run.
disk() {
	unshare --mount true || skip "needs to mount a small file system"
	mkdir -p "host$1"
	echo "mount -t tmpfs -o $2 small host$1; (cd host$1; ${3:-true})" >>mounts
}

no_disks() {
	: >mounts
}

# $AS may hold a command that runs it as another user.
gpu-doctor() {
	if [[ -s mounts ]]; then
		unshare --mount sh -ec ". ./mounts; exec ${AS:-} gpu-doctor \"\$@\"" sh "$@"
	else
		command gpu-doctor "$@"
	fi
}

# guard STATUS LINE...
guard() {
	expect_status "$1" gpu-doctor guard --root host < <(printf '%s\n' "${@:2}")
}

# listed VERSION NAME MIB [FILES]: a line of a catalog.
listed() {
	echo "package $1 gpu-stack-$2 $(($3 * MIB)) 1000 ${4:-10}"
}

make_server() {
	make_host host ubuntu 20.04 "$NODE_KERNEL" "$A100"
	host_catalog host "driver $DRIVER proprietary" "stack 11.2 11.2.1" "stack 11.2 11.2.2" \
		"addon 11.2 cudnn 8.1.1" \
		"$(listed 11.2.1 11.2-runtime 30)" "$(listed 11.2.1 11.2-dev 20)" \
		"$(listed 11.2.2 11.2-runtime 40)" "$(listed 11.2.2 11.2-dev 20 500)" \
		"$(listed 8.1.1 11.2-cudnn8 8)" "$(listed 8.1.1 11.2-cudnn8-dev 2)" \
		"$(listed "$DRIVER" driver-535 50)" "$(listed "$DRIVER" driver-535-dkms 20)"
	mkdir -p host/{etc,tmp,var/tmp,usr/{bin,lib,local,share,src}}
}

test_sizes_come_from_the_catalog() {
	make_server
	disk /usr/local size=69m
	expect_check 1 refuse:disk-space --toolkit 11.2
	expect_finding disk-space "/usr/local has 69 MiB free, and this takes 70 MiB."
	expect_clean --toolkit 11.2.1
	expect_clean --driver 535

	echo "== what is unpacked already does not count again"
	host_file host /usr/share/doc/gpu-stack-11.2-cudnn8-dev/copyright
	expect_clean --stack 11.2

	echo "== without sizes there is an estimate, which only warns"
	host_catalog host "stack 11.2 11.2.2" "package 11.2.2 gpu-stack-11.2-runtime -1 1" \
		"package 11.2.2 gpu-stack-11.2-dev 99999999999999999999 1" "package 11.2.2 short"
	expect_check 0 warn:disk-space --toolkit 11.2
	expect_finding disk-space "about 4000 MiB"
}

test_needs_on_one_file_system_add_up() {
	make_server
	disk /usr size=100m "cp -a $PWD/usr/. ."
	cp -a host/usr usr
	expect_clean --toolkit 11.2
	expect_clean --driver 535
	expect_check 1 refuse:disk-space --stack 11.2
	expect_finding disk-space /usr/local /usr/lib /usr/src "takes 130 MiB"
	disk /usr/local size=70m
	expect_clean --stack 11.2
}

test_each_folder_of_a_first_driver_is_checked() {
	local folder modules=/lib/modules/$NODE_KERNEL
	make_server
	cp -a "host$modules" modules
	head -c 2M /dev/zero >"host/boot/initrd.img-$NODE_KERNEL"
	cp -a host/boot boot
	for folder in /usr/lib /usr/src /lib/firmware /var/lib/dkms /tmp; do
		disk "$folder" size=512k
		expect_check 1 refuse:disk-space --driver 535
		expect_finding disk-space "$folder has 0 MiB free"
		expect_clean --toolkit 11.2
		no_disks
	done
	disk "$modules" size=1m "cp -a $PWD/modules/. ."
	expect_check 1 refuse:disk-space --driver 535
	no_disks
	disk /boot size=3m "cp -a $PWD/boot/. ."
	expect_check 1 refuse:boot-space --driver 535
	expect_finding boot-space "2 MiB to rebuild /boot/initrd.img-$NODE_KERNEL"
	expect_clean --toolkit 11.2
	for folder in /usr/{lib,bin,src} /lib/firmware /etc /var/{log,tmp,lib/dpkg,lib/dkms} /tmp /boot \
		"$modules"; do
		mkdir -p "host$folder"
		echo "mount --bind -o ro host$folder host$folder" >mounts
		expect_check 1 refuse:no-write-access --driver 535
		expect_finding no-write-access "in $folder: the file system is read-only"
	done
}

test_a_driver_that_replaces_ours_needs_only_write_access() {
	make_server
	disk /usr/src size=1m
	host_file host /var/lib/gpu-stack/move/journal step=undo from=470.256.02 "to=$DRIVER"
	expect_clean --driver 535
	rm host/var/lib/gpu-stack/move/journal
	host_driver host 470.256.02
	expect_clean --driver 535
	disk /usr/src ro
	expect_check 1 refuse:no-write-access --driver 535
}

test_every_obstacle_to_writing_is_named() {
	make_server
	disk /usr/local ro
	expect_check 1 refuse:no-write-access --stack 11.2
	expect_finding no-write-access "/usr/local: the file system is read-only" "ignore = no-write-access"
	GPU_STACK_IGNORE=no-write-access expect_check 0 warn:no-write-access --stack 11.2
	no_disks
	disk /usr/local size=1g,nr_inodes=100
	expect_check 1 refuse:disk-space --toolkit 11.2
	expect_finding disk-space "99 inodes free, and this takes at least 530"
	no_disks
	host_link host /usr/local/cuda-11.2 /data/cuda
	expect_check 1 refuse:no-write-access --toolkit 11.2
	expect_finding no-write-access "/usr/local/cuda-11.2: it is a link that leads nowhere"
	host_file host /data/cuda
	expect_check 1 refuse:no-write-access --toolkit 11.2
	expect_finding no-write-access "/data/cuda: it is not a folder"
}

test_an_immutable_folder_is_refused() {
	local attribute
	make_server
	for attribute in i a; do
		no_disks
		disk /usr/local size=1g "chattr +$attribute ."
		unshare --mount sh -e ./mounts || skip "this kernel's tmpfs has no attributes"
		expect_check 1 refuse:no-write-access --toolkit 11.2
		expect_finding no-write-access "sudo chattr -i -a /usr/local"
	done
}

# In a user namespace root has no rights over another user's folder, as under root_squash.
test_root_may_be_denied_but_an_ordinary_user_is_not_refused() {
	unshare --map-root-user true || skip "needs a user namespace"
	make_server
	disk /usr/local size=1g,uid=1234,mode=755
	expect_clean --stack 11.2
	AS="unshare --map-root-user" expect_check 1 refuse:no-write-access --stack 11.2
	expect_finding no-write-access root_squash
	AS="unshare --map-user=1000" expect_clean --stack 11.2
	disk /usr/local ro
	AS="unshare --map-user=1000" expect_check 1 refuse:no-write-access --stack 11.2
}

test_a_toolkit_may_have_a_file_system_of_its_own() {
	make_server
	host_link host /usr/local/cuda-11.2 /data
	disk /data size=10m
	expect_check 1 refuse:disk-space --toolkit 11.2
	expect_finding disk-space "/data has 10 MiB free"
	disk /data size=70m
	echo "mount --bind -o ro host/usr/local host/usr/local" >>mounts
	expect_check 1 refuse:no-write-access --toolkit 11.2
	host_link host /usr/local/cuda /etc/alternatives/cuda
	expect_status 0 gpu-doctor check --root host --toolkit 11.2
}

test_an_upgrade_is_checked_for_what_it_unpacks() {
	local upgrade=({"remove gpu-stack-11.2-"{runtime,dev}" 11.2.1","install gpu-stack-11.2-"{runtime,dev}" 11.2.2"})
	make_server
	host_stack host 11.2.1
	disk /usr/local/cuda-11.2 size=39m
	guard 1 "${upgrade[@]}"
	expect_contains "$output" "this takes 40 MiB"
	guard 0 "install gpu-stack-11.2-cudnn8 8.1.1"
	disk /usr/local/cuda-11.2 size=40m
	disk /boot ro
	disk /usr/src ro
	guard 0 "${upgrade[@]}"

	disk /usr/local/cuda-11.2 ro
	guard 1 "${upgrade[@]}"
	guard 1 "install gpu-stack-11.2-cudnn8 8.1.1"
	guard 1 {remove,install}" gpu-stack-11.2-dev 11.2.1"
	expect_contains "$output" no-write-access
	guard 0 {remove,install}" gpu-stack-11.2 11.2.1" {remove,install}" gpu-stack-catalog 1" "install vim 9"
	guard 0 "remove gpu-stack-11.2-dev 11.2.1"
	expect_check 1 refuse:no-write-access --package gpu-stack-11.2-docs=11.2.1
	expect_clean --package gpu-stack-11.2-toolkit=11.2.1
	expect_status 2 gpu-doctor check --package gpu-stack-11.2-docs
	expect_status 2 gpu-doctor check --package gpu-stack-11.2-docs=11.2.1 --stack 11.2
}

# catalog_of REPO: the catalog that its clients get.
catalog_of() {
	local path
	path=$(gpu-stack list --repo "$1" --json |
		jq -r '.packages[] | select(.name == "gpu-stack-catalog").deb.path')
	dpkg-deb --fsys-tarfile "$1/public/$path" | tar -xO ./usr/share/gpu-stack/catalog
}

# expect_true_sizes REPO: the catalog has what dpkg and rpm say of each package, and no other line.
expect_true_sizes() {
	local name deb rpm version
	gpu-stack list --repo "$1" --json | jq -r --arg top "$1/public/" '.packages[]
		| select(.name | test("^gpu-stack-(driver|[0-9])"))
		| "\(.name) \($top + .deb.path) \($top + .rpm.path)"' | nonempty >packages
	while read -r name deb rpm; do
		version=$(dpkg-deb -f "$deb" Version)
		echo "package ${version%-*} $name $(($(dpkg-deb -f "$deb" Installed-Size) * 1024))" \
			"$(stat -c %s "$deb" "$rpm" | sort -n | tail -n 1)" "$(rpm -qlp --nosignature "$rpm" | wc -l)"
	done <packages | sort >expected
	catalog_of "$1" | grep '^package ' | sort | diff expected -
}

test_the_catalog_has_each_package_with_its_sizes() {
	expect_true_sizes "$SHARED/later"
	grep -q " gpu-stack-driver-535-fabricmanager " expected
}

test_an_earlier_repository_gets_the_sizes_once() {
	local release before
	release=$(built_release)
	"$TOP/tests/fixtures/stand-ins.py" downloads cuda_8.0.27_linux.run
	# With the release's own specs, its packages stay and only their records tell the sizes.
	mkdir specs
	cp -R "$release"/specs/{recipes,scripts,files,formats.yaml} specs
	with_release repo_create repo
	with_release gpu-stack build --repo repo --accept-license --specs specs downloads
	catalog_of repo >old
	expect_lacks "$(<old)" package
	gpu-stack build --repo repo downloads
	expect_true_sizes repo
	expect_contains "$(<packages)" gpu-stack-8.0-runtime_8.0.27-1_
	before=$(<repo/public/manifest)
	echo "# a comment, so that all is planned again" >>specs/formats.yaml
	gpu-stack build --repo repo downloads
	expect_same "$(<repo/public/manifest)" "$before"
	with_release gpu-stack mirror --repo replica --key repo/public/gpu-stack.asc repo/public
	with_release gpu-stack verify --repo replica

	make_host host ubuntu 16.04 4.4.0-21-generic
	host_catalog host "$(catalog_of repo)"
	expect_status 0 "$release/build/gpu-doctor" check --root host --toolkit 8.0
}

# Shows the root's own folder read-only, until make_writable.
make_read_only() {
	mkdir -p "$ROOT/changes$1"
	cp "$ROOT/binds" binds
	root_bind "$ROOT/changes$1" "$1"
}

make_writable() {
	cp binds "$ROOT/binds"
}

a_read_only_folder_stops_the_install() {
	local toolkit=(gpu-stack-8.0-{runtime,dev}) reason="Nothing can be written in /usr/local"
	client_create "$1" "$SHARED/repo" "$GTX_1080"
	make_read_only /usr/local
	# zypper has no hook, so it would install the driver first. rpm may object before the package does.
	if [[ $1 == zypper ]]; then
		reason=/usr/local
		expect_refusal client_install gpu-stack-8.0-toolkit
	else
		expect_refusal client_install gpu-stack-8.0
	fi
	expect_contains "$output" "$reason"
	make_writable
	client_install "${toolkit[@]}"

	echo "== an add-on, and an upgrade"
	make_read_only /usr/local
	expect_refusal client_install gpu-stack-8.0-cudnn5
	expect_contains "$output" "$reason"
	root_bind "$SHARED/later" /srv/gpu
	client_refresh
	client_run "$([[ $1 == apt ]] && echo install || echo update)" gpu-stack-catalog
	expect_refusal client_upgrade
	expect_contains "$output" "$reason"
	make_writable
	root_bind "$SHARED/later" /srv/gpu
	client_upgrade
	expect_equal "$(client_packages gpu-stack-8.0-dev)" "gpu-stack-8.0-dev 8.0.61"
}
for_each_manager a_read_only_folder_stops_the_install apt dnf zypper

# root_disk PATH OPTIONS [COMMAND]: as disk, but in the root. Each command there finds a new one.
root_disk() {
	local folder=$ROOT/merged$1
	# shellcheck disable=SC2034
	ROOT_INIT=(sh -ec "mount -t tmpfs -o $2 small $folder; (cd $folder; ${3:-true}); exec \"\$@\"" sh)
}

a_full_disk_stops_the_install() {
	client_create "$1" "$SHARED/repo" "$GTX_1080"
	root_disk /usr/local size=4k
	expect_refusal client_install gpu-stack-8.0
	expect_contains "$output" "/usr/local has 0 MiB free"
}
for_each_manager a_full_disk_stops_the_install apt dnf

# rpm does not look at attributes, so only the packages can object.
test_the_packages_check_for_themselves_under_zypper() {
	disk /probe size=4k "chattr +i ."
	unshare --mount sh -e ./mounts || skip "this kernel's tmpfs has no attributes"
	client_create zypper "$SHARED/repo"
	root_disk /usr/local size=1g "chattr +i ."
	expect_refusal client_install gpu-stack-8.0-toolkit
	expect_contains "$output" "gpu-stack-8.0-runtime was not installed"

	root_disk /usr/local size=1g "mkdir -p cuda-8.0/lost+found"
	client_install gpu-stack-8.0-runtime
	root_disk /usr/local size=1g "mkdir cuda-8.0; chattr +i cuda-8.0"
	expect_refusal client_install gpu-stack-8.0-cudnn5
	expect_contains "$output" "sudo chattr -i -a /usr/local/cuda-8.0"
}

test_packages_install_beside_an_earlier_gpu_doctor() {
	local release
	release=$(built_release)
	client_create apt "$SHARED/repo"
	in_root sh -c 'cat >/usr/bin/gpu-doctor' <"$release/build/gpu-doctor"
	expect_status 0 client_install gpu-stack-8.0-toolkit
	expect_lacks "$output" --package
}

run_tests "$@"
