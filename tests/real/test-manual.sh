#!/bin/bash
# Runs the commands of each page of the manual as they are written, as an ordinary user with sudo.
# shellcheck disable=SC2016
# shellcheck source=../lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=../lib/as-is.sh
source "$TOP/tests/lib/as-is.sh"
# shellcheck source=../lib/cards.sh
source "$TOP/tests/lib/cards.sh"
# shellcheck source=../lib/real.sh
source "$TOP/tests/lib/real.sh"
# shellcheck source=../lib/manual-pages.sh
source "$TOP/tests/lib/manual-pages.sh"
# shellcheck source=../lib/manual-lab.sh
source "$TOP/tests/lib/manual-lab.sh"
# shellcheck source=../lib/downloads.sh
source "$TOP/tests/lib/downloads.sh"
# shellcheck source=../lib/sync.sh
source "$TOP/tests/lib/sync.sh"
# shellcheck source=../lib/advisories.sh
source "$TOP/tests/lib/advisories.sh"

# How the commands begin that are not run.
readonly LEFT_OUT=(
	# They need a GPU.
	'gpu-doctor test' './app'
	# It needs a GPU and an image. test-containers.sh and test-containers-gpu.sh run its like.
	'podman run --rm --device'
	# They reboot nodes, which test-rolling-upgrade.sh acts out. test_first_steps adds --check.
	'ansible-playbook -i inventory specs/ansible/upgrade-driver.yml' 'ansible-playbook -i hosts'
	# They need a real boot, and UEFI firmware.
	'sudo reboot' 'sudo mokutil'
	# It writes to the kernel's log, which test-doctor-kernel-log.sh does in a machine of its own.
	'echo gpu-doctor: reset of GPU'
	# EPEL is on the internet.
	'sudo '{yum,dnf}' install epel-release' 'dnf -y install epel-release'
	# So are the sources of Caffe and Torch7.
	'git clone' 'cmake -DUSE_CUDNN' 'make -j"$(nproc)" && make runtest'
	'./install.sh' '. install/bin/torch-activate' 'th -e'
	# It fetches NVIDIA's files, and its figures need an idle machine.
	'make bench'
)

set_up() {
	"$TOP/tests/fixtures/stand-ins.py" Downloads cuda_8.0.27_linux.run cuda_9.2.148_396.37_linux.run \
		cudnn-8.0-linux-x64-v{5.1,6.0}.tgz "$(driver_file 535.261.03)"
	repo_create published
	cp -a published empty
	gpu-stack build --repo published --accept-license Downloads
	make_nvidia
	cp -a empty current
	gpu-stack build --repo current --accept-license nvidia/*/compute/{*/redist,redist/nccl} \
		"$(find nvidia -name "$(driver_file 580.82.07)")"
	cp -a {published,current}/licences empty
}

# runnable_commands PAGE [HEADING]
runnable_commands() {
	local block heading command beginning
	page_commands "$1" | while IFS=$'\t' read -r block heading command; do
		[[ $heading == "${2:-$heading}" ]] || continue
		for beginning in "${LEFT_OUT[@]}"; do
			[[ $command != "$beginning"* ]] || continue 2
		done
		printf '%s\t%s\t%s\n' "$block" "$heading" "$command"
	done
}

# follow PAGE [HEADING]: each block gets a new login shell of $AS, or else of the reader. $THEN is code
# for the last one's end. Where the page offers a choice, $ONLY is a text in the commands to take.
follow() {
	local blocks
	rm -f blocks/*
	runnable_commands "$@" | grep -F "${ONLY:-}" | write_blocks blocks || fail "no command to run in: $*"
	blocks=(blocks/*)
	echo "${THEN:-}" >>"${blocks[-1]}"
	in_lab "${AS:-reader}" sh -ec 'for block; do "/mnt/$block"; done' sh "${blocks[@]}"
}

# new_host [MANAGER [REPOSITORY]]: has a GTX 1080, and knows nothing of the repository yet.
new_host() {
	lab_create "${1:-apt}" "${2:-$SHARED/published}" "$GTX_1080"
	root_bind "$SHARED/Downloads" /home/reader/Downloads
}

# new_client MANAGER [PACKAGE...]
new_client() {
	new_host "$1"
	in_root sh "$SETUP"
	(($# == 1)) || client_install "${@:2}"
}

expect_installed() {
	local name
	for name; do
		expect_contains "$(client_packages "$name ")" "$name"
	done
}

test_every_command_is_followed_or_left_out() {
	local tests=$TOP/tests/real/test-manual.sh page heading
	for page in $(manual_pages); do
		if grep -Eq "follow $page$" "$tests"; then
			continue
		fi
		# This list may be empty, since some pages have no commands.
		while read -r heading; do
			grep -Fq "follow $page \"$heading\"" "$tests" || fail "no test follows $page, $heading"
		done < <(runnable_commands "$page" | cut -f 2)
	done
}

test_prebuilt_modules() {
	new_client apt
	follow docs/kernel-modules.md "Prebuilt modules"
	expect_contains "$(in_root ls /srv/gpu/public/deb/pool/main)" -kmod-debian-
}

test_as_is() {
	new_host
	make_deb container-toolkit/tool.deb nvidia-container-toolkit 1.17.8-1
	root_bind container-toolkit /home/reader/container-toolkit
	expect_status 0 follow docs/packages.md "Other packagers' packages"
	expect_contains "$output" "(as is, deb only)"
}

test_all_that_is_left_out_is_in_the_manual() {
	local page beginning
	for page in $(manual_pages); do
		page_commands "$page"
	done >commands
	for beginning in "${LEFT_OUT[@]}"; do
		grep -Fq $'\t'"$beginning" commands || fail "no command begins with: $beginning"
	done
}

test_no_command_hides_in_a_block_without_a_language() {
	local page
	for page in $(manual_pages); do
		# test-shipping.sh runs the README's two make commands on a fresh Debian.
		page_unlabelled_lines "$page" | matching -Ev '^make (demo|test) ' |
			expect_no_match -H --label="$page, in a block that is not marked sh or console" \
				-E '^\$ |(^|[;&{] )(sudo|gpu-stack|gpu-doctor|make|curl|sh) '
	done
}

test_readme() {
	new_host apt "$SHARED/empty"
	lab_serve_nvidia "$SHARED/nvidia" README.md
	follow README.md
	expect_installed gpu-stack-12.9{,-cudnn9}
}

test_bulletins_from_a_folder() {
	new_host
	make_bulletin product-security 9001 2025-10-09 CVE-2025-23282:7:535.274.02
	root_bind product-security /home/reader/product-security
	follow docs/fleet.md "Importing bulletins"
	expect_status 1 as_reader 'gpu-stack audit --repo /srv/gpu'
	expect_contains "$output" CVE-2025-23282
}

test_bill_of_materials() {
	new_host
	follow docs/packages.md "A bill of materials"
	expect_contains "$(as_reader 'cat gpu.cdx.json')" NVIDIA-Linux-x86_64-535.261.03.run
}

test_arm() {
	new_host apt "$SHARED/empty"
	fixtures <<-'EOF'
		from nvidia_site import *
		for name in "x86_64", "aarch64":
		    with architectures.using(name):
		        add_driver("nvidia", "580.82.07")
		        add_cuda("nvidia", "12.9.0")
		        add_library("nvidia", "cudnn", "cudnn", "9.14.0.64", "12")
		add_driver("nvidia", "470.256.02")
		add_cuda("nvidia", "11.8.0")
	EOF
	lab_serve_nvidia nvidia docs/sync.md "Arm servers"
	as_reader 'gpu-stack sync --repo /srv/gpu --accept-license lab.yaml'
	expect_contains "$(in_root ls /srv/gpu/public/deb/pool/main)" gpu-stack-12.9-cudnn9_9.14.0-1_{amd64,arm64}.deb
}

test_sync() {
	new_host apt "$SHARED/empty"
	lab_serve_nvidia "$SHARED/nvidia" docs/sync.md
	follow docs/sync.md "The lab's file"
	follow docs/sync.md "New releases"
	expect_contains "$(as_reader 'gpu-stack list --repo /srv/gpu')" gpu-stack-12.9-cutensor2
}

# other_host FOLDER MANAGER [DEVICE...]: goes on in that folder, on a new host that sees the mirror's
# repository as it is now. Call it in a subshell.
other_host() {
	mkdir "$1"
	in_root tar -C /srv -c gpu | tar -xC "$1" --no-same-owner
	cd "$1" || return
	lab_create "$2" gpu "${@:3}"
	lab_serve_http
}

# The mirror is also the Ubuntu client and the fleet's one node. NVIDIA's newest driver is 580.82.07,
# until a bulletin and its fix come out.
test_first_steps() {
	local playbook
	new_host apt "$SHARED/empty"
	git -C "$TOP" archive --prefix=gpu-stack/ HEAD | in_root runuser -u reader -- tar -xC /home/reader
	as_reader 'echo cd gpu-stack >>.profile'
	lab_prefetch build-dep /home/reader/gpu-stack
	follow docs/first-repository.md "Install gpu-stack"
	expect_installed gpu-stack
	in_root sh -ec 'rm /usr/local/bin/gpu-stack /etc/apt/sources.list; sed -i "/^cd /d" /home/reader/.profile'

	cp -a "$SHARED/nvidia" .
	make_bulletin product-security 9000 2025-01-01 CVE-2025-1000:5:580.65.06
	offer_bulletins nvidia product-security
	LAB=/srv/gpu/lab.yaml lab_serve_nvidia nvidia docs/first-repository.md
	expect_status 0 follow docs/first-repository.md "Say what the lab needs"
	expect_contains "$output" gpu-stack-{12.9,13.0}-nccl2-dev gpu-stack-driver-580-graphics
	with_systemctl follow docs/first-repository.md "Serve it"

	expect_status 0 follow docs/first-repository.md "Ubuntu 24.04"
	expect_contains "$output" "release 12.9"
	expect_installed gpu-stack-12.9{,-cudnn9}
	expect_driver 580.82.07
	lab_boot 580.82.07
	(
		other_host rocky dnf "$H100"
		follow docs/first-repository.md "Rocky 9"
		expect_installed gpu-stack-13.0{,-cudnn9}
		expect_driver 580.82.07 open
	)
	(
		other_host node apt "$H100"
		follow docs/first-repository.md "A node with only the driver"
		expect_driver 580.82.07 open
		expect_equal "$(client_packages 'gpu-stack-[0-9]')" ""
		lab_boot 580.82.07
		follow docs/containers.md "The CDI file"
		expect_contains "$(in_root cat /run/cdi/gpu-stack.json)" nvidia.com/gpu libcuda.so.580.82.07
	)
	(
		other_host image apt
		AS=root follow docs/first-repository.md "An image"
		expect_installed gpu-stack-12.9
		expect_driver 580.82.07 open
	)

	make_bulletin product-security 9001 2025-10-09 CVE-2025-23282:7:580.95.05
	offer_bulletins nvidia product-security
	with_systemctl follow docs/first-repository.md "Follow NVIDIA"
	lab_serve_ssh
	as_reader 'echo node1 >hosts'
	expect_status 0 follow docs/first-repository.md "See what is affected"
	expect_contains "$output" "there is something to fix" CVE-2025-23282 "Hosts: node1"
	release add_driver "'580.95.05'"
	follow docs/first-repository.md "Fetch the fix"
	follow docs/first-repository.md "Try it on one node"
	expect_driver 580.95.05
	lab_boot 580.95.05
	playbook=$(page_commands docs/first-repository.md | cut -f 3 | grep ^ansible-playbook)
	as_reader "$playbook --check"
	# Without --check, the playbook would write the report.
	as_reader 'gpu-doctor check --json >reports/node1.json || true'
	follow docs/first-repository.md "Roll it out"

	as_reader 'sudo useradd colleague && echo COLLEAGUE=colleague >>.profile'
	expect_status 0 follow docs/first-repository.md "Hand over to a colleague"
	expect_contains "$output" "tried on node1"
	as_reader 'sudo -u colleague sed -i "/cuda: 13.0/,+1d" /srv/gpu/lab.yaml'
	expect_status 0 as_reader 'sudo -u colleague gpu-stack sync --repo /srv/gpu --channel testing /srv/gpu/lab.yaml'
	expect_contains "$output" "This takes away from testing" 13.0
}

test_ubuntu() {
	new_host
	lab_serve_http
	follow docs/ubuntu-16.04.md
	expect_installed gpu-stack-8.0
}

test_centos() {
	new_host dnf
	lab_serve_http
	follow docs/centos-7.md
	expect_installed gpu-stack-9.2
}

test_clients() {
	new_host
	lab_serve_http
	follow docs/clients.md "Setting up clients"
	expect_installed gpu-stack-8.0
}

test_guard() {
	lab_create apt "$SHARED/published"
	in_root sh "$SETUP"
	follow docs/clients.md "Overriding a refusal"
	expect_contains "$(in_root cat /var/log/gpu-stack-overrides.log)" no-gpu
}

test_choosing_the_driver() {
	new_client apt gpu-stack-{8.0,9.2}
	follow docs/choosing-the-driver.md
}

test_driver() {
	new_client apt gpu-stack-8.0
	in_root dkms remove nvidia/535.261.03 --all
	follow docs/kernel-modules.md "DKMS"
	follow docs/kernel-modules.md "Secure Boot"
	follow docs/driver.md
	expect_driver 535.261.03
}

toolkits() {
	new_client "$1" gpu-stack-{8.0,9.2}-toolkit
	# Debian's Lmod does not look where EL's does.
	[[ $1 == apt ]] || in_root tee -a /etc/lmod/modulespath <<</etc/modulefiles
	follow docs/toolkits.md "The default"
	THEN='command -v nvcc' expect_status 0 follow docs/toolkits.md "Choosing for one shell or job"
	expect_contains "$output" /usr/local/cuda-8.0/bin/nvcc
	ONLY="sudo $1 " follow docs/toolkits.md "cuDNN majors"
	expect_installed gpu-stack-8.0-cudnn5-dev
}
for_each_manager toolkits apt dnf

# CMake accepts no stand-in for nvcc.
test_building_a_first_project() {
	local cuda
	cuda=$(real_cuda13_folder)
	repo_create repo
	gpu-stack build --repo repo --accept-license "$cuda/toolkit"
	new_host apt repo
	in_root sh "$SETUP"
	client_install gpu-stack-13.0-toolkit
	follow docs/building-on-the-stack.md "A first project"
	as_reader 'ls my-project/app my-project/build/app'
}

test_building_the_samples() {
	new_client apt
	lab_prefetch install gpu-stack-8.0-samples
	follow docs/building-on-the-stack.md "NVIDIA's samples"
	as_reader 'test -w samples/1_Utilities/deviceQuery/Makefile'
}

test_building_frameworks() {
	new_client apt
	expect_status 0 follow docs/building-on-the-stack.md "Which stack a framework needs"
	expect_contains "$output" "sudo apt install gpu-stack-8.0 gpu-stack-8.0-cudnn6"
	# The packages that Debian only recommends would double the download.
	in_root tee /etc/apt/apt.conf.d/no-recommends <<<'APT::Install-Recommends false;'
	lab_prefetch install gpu-stack-8.0-{caffe,torch7}-deps
	follow docs/building-on-the-stack.md "Caffe and Torch7"
	expect_installed gpu-stack-8.0-{caffe-deps,torch7-deps,cudnn5-dev}
}

test_migrate() {
	new_client apt
	host_runfile_driver files 340.29
	host_runfile_toolkit files 8.0.27
	host_file files /usr/bin/nvidia-installer '#!/bin/sh' 'rm /usr/lib/x86_64-linux-gnu/libcuda.so.*'
	chmod +x files/usr/bin/nvidia-installer
	tar -C files -c . | in_root tar -x --keep-directory-symlink
	in_root gpu-doctor migrate --apply
	follow docs/migrate.md "Going back"
	in_root test -e /usr/lib/x86_64-linux-gnu/libcuda.so.340.29
	follow docs/migrate.md "Replacing an existing install"
	expect_installed gpu-stack-8.0
}

test_other_packagers() {
	new_client apt
	in_root bash -s driver 367.57 <"$TOP/tests/helpers/foreign/install.sh"
	ONLY=migrate follow docs/migrate.md "Replacing an existing install"
	expect_status 0 in_root gpu-doctor driver --recover
	expect_contains "$output" "is installed and held"
	follow docs/migrate.md "Going back"
	expect_installed libnvidia-compute-367
}

test_downloads() {
	new_host
	"$TOP/tests/fixtures/stand-ins.py" driver "$(driver_file 460.67)"
	root_bind driver /mnt/driver
	as_reader 'cp /mnt/driver/* .'
	expect_status 0 follow docs/downloads.md
	expect_contains "$output" '"runfile installer": ['
}

test_serving() {
	new_host
	follow docs/serving.md "gpu-stack serve"
}

test_history() {
	new_host
	follow docs/history.md
}

test_repair() {
	new_host
	follow docs/troubleshooting.md "Damaged files"
}

test_keys() {
	local key
	new_host
	follow docs/keys.md "Keys and the trust model"
	follow docs/keys.md "Rotate"

	# The lab's key has a signing subkey, which the page's export is to leave out.
	key=$(as_reader 'gpg -q --batch --passphrase "" --quick-generate-key lab rsa2048 sign never
		gpg --with-colons --list-keys lab' | awk -F : '$1 == "fpr" { print $10 }')
	as_reader "gpg -q --batch --passphrase '' --quick-add-key $key rsa2048 sign
		echo FINGERPRINT=$key >>.profile"
	follow docs/keys.md "Use the lab's own key"
	expect_contains "$(as_reader 'gpu-stack key --repo /srv/gpu')" "$key"
}

test_dates() {
	new_host
	follow docs/troubleshooting.md "A wrong clock"
}

test_replicas() {
	new_host
	lab_reader_owns /srv/replica /srv/buckets
	as_reader 'rclone config create s3 alias remote=/srv/buckets'
	follow docs/replicas.md "A replica"
	follow docs/replicas.md "Object stores"
	follow docs/replicas.md "After a restore"
	as_reader 'gpu-stack verify --repo /srv/replica
		gpu-stack mirror --repo copy --key /srv/gpu/public/gpu-stack.asc /srv/buckets/lab-packages/gpu'
}

test_air_gap() {
	new_host
	lab_reader_owns /srv/site
	follow docs/replicas.md "Crossing an air gap"
	follow docs/replicas.md "For a few machines"
	follow docs/replicas.md "For a site"
	follow docs/replicas.md "Updates"
	expect_installed gpu-stack-8.0
	as_reader 'gpu-stack mirror --repo /srv/site --key /srv/gpu/public/gpu-stack.asc update.tar'
}

test_doctor_check() {
	publish_downloads repo cuda_8.0.27_linux.run "$(driver_file 367.27)"
	new_host apt repo
	in_root sh "$SETUP"
	in_root sh -ec 'rm -r /etc/os-release /lib/modules/* /boot/vmlinuz-*'
	host_distro ubuntu ubuntu 16.04
	host_kernel ubuntu 4.4.0-31-generic
	host_gcc ubuntu 4.8.4
	rm ubuntu/var/lib/dpkg/status
	tar -cC ubuntu . | in_root tar -x --keep-directory-symlink
	ROOT_KERNEL=4.4.0-31-generic lab_look_booted
	expect_status 1 follow docs/doctor.md "May this be installed?"
	expect_same "$(tail -n +2 <<<"$output")" "$(page_transcript docs/doctor.md)"
}

test_doctor_reports() {
	new_client apt gpu-stack-8.0
	lab_look_booted
	lab_reader_owns /var/lib/node_exporter
	follow docs/doctor-reports.md
	expect_contains "$(in_root cat /var/lib/node_exporter/gpu.prom)" "gpu_doctor_reboot_needed 1"
}

# Without a GPU they get as far as status 4. An option that does not exist would give 2.
test_testing_gpus_has_only_real_options() {
	local command
	new_client apt gpu-stack-9.2-toolkit
	page_commands docs/testing-gpus.md | cut -f 3 | grep . >commands
	while read -r command; do
		expect_status 4 as_reader "$command"
	done <commands
}

test_fleet() {
	new_client apt gpu-stack-8.0
	lab_serve_ssh
	as_reader 'printf "%s\n" node1 node2 >hosts'
	follow docs/first-repository.md "See what is affected"
	expect_status 0 follow docs/fleet.md "The table of hosts"
	expect_equal "$(grep -c '^node[12] .* 535.261.03 ' <<<"$output")" 2
	expect_contains "$(as_reader 'cat planned.yaml')" "- cuda: 12.9  # node1"
}

test_many_hosts_ansible() {
	lab_create apt "$SHARED/current" "$H100"
	lab_look_booted
	lab_serve_https
	lab_serve_ssh
	root_bind "$TOP/specs" /home/reader/specs
	as_reader 'echo node1 >inventory'
	expect_status 0 follow docs/many-hosts.md "Ansible"
	expect_contains "$output" "node1: reboot needed"
	expect_installed gpu-stack-{12.9,13.0}
}

test_many_hosts_kickstart() {
	new_host dnf "$SHARED/current"
	lab_serve_https
	AS=root follow docs/many-hosts.md "Kickstart"
	expect_driver 580.82.07
}

test_dockerfile() {
	lab_create apt "$SHARED/current"
	lab_serve_https
	AS=root THEN='nvcc --version' expect_status 0 follow docs/containers.md "Building an image with CUDA"
	expect_contains "$output" "release 12.9"
	expect_equal "$(client_packages gpu-stack-driver)" ""
}

test_many_hosts_slurm() {
	new_client apt gpu-stack-8.0
	lab_look_booted
	lab_serve_slurm
	AS=root THEN='sinfo --list-reasons --format "%n: %E"' expect_status 0 follow docs/many-hosts.md "Slurm"
	expect_contains "$output" "node1: GPU driver: reboot needed"
}

run_tests "$@"
