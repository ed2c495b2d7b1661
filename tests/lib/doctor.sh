# shellcheck shell=bash disable=SC2154
# Asks gpu-doctor about the fake host in ./host. Source it after harness.sh.
# shellcheck source=tests/lib/hosts.sh
[[ $(type -t host_gpu) ]] || source "$TOP/tests/lib/hosts.sh"

unset GPU_STACK_IGNORE LD_LIBRARY_PATH CUDA_HOME CUDA_PATH
PATH=$BUILD:/usr/sbin:/usr/bin:/sbin:/bin

# expect_check STATUS "LEVEL:ID..." [OPTION...]: exactly these warnings and refusals, in any order.
# Leaves the report in $output.
expect_check() {
	expect_status "$1" gpu-doctor check --root host --json "${@:3}"
	local found
	found=$(jq -r --arg wanted "$2" '
		([.findings[] | select(.level != "info") | "\(.level):\(.id)"] | unique) as $found
		| if $found == ($wanted | [scan("\\S+")] | sort) then "same" else $found | join(" ") end
		' <<<"$output")
	[[ $found == same ]] || fail "expected: $2" "     got: $found" "$(jq .findings <<<"$output")"
}

expect_clean() {
	expect_check 0 "" "$@"
}

# expect_finding ID TEXT...: that finding's message or remedy has each TEXT.
expect_finding() {
	local said text
	said=$(jq -r --arg id "$1" '.findings[] | select(.id == $id) | .message, .remedy' <<<"$output")
	for text in "${@:2}"; do
		expect_contains "$said" "$text"
	done
}

expect_fact() {
	expect_equal "$(jq -r "$1" <<<"$output")" "$2"
}

# make_node [HOST]: a healthy Ubuntu 20.04 node with a V100, driver 460.56, CUDA 11.2 and cuDNN 8.1.
readonly NODE_KERNEL=5.4.0-54-generic
make_node() {
	local host=${1:-host}
	make_host "$host" ubuntu 20.04 "$NODE_KERNEL" "$TESLA_V100"
	host_driver "$host" 460.56
	host_load "$host" 460.56
	host_stack "$host" 11.2.2 8.1.1
}

# host_secure_boot HOST 0|1
host_secure_boot() {
	mkdir -p "${1:?}/sys/firmware/efi/efivars"
	printf '\6\0\0\0%b' "\\0$2" \
		>"$1/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
}

# make_certificate NAME [COMMON_NAME]: NAME.key, NAME.pem and NAME.der.
make_certificate() {
	openssl req -x509 -newkey rsa:1024 -nodes -subj "/O=Lab/CN=${2:-$1}" -keyout "$1.key" -out "$1.pem" 2>/dev/null
	openssl x509 -in "$1.pem" -outform DER -out "$1.der"
}

# host_key_list HOST VARIABLE NAME...: that EFI variable lists those certificates.
host_key_list() {
	local name
	{
		printf '\6\0\0\0'
		for name in "${@:3}"; do
			cert-to-efi-sig-list "$name.pem" "$name.esl"
			cat "$name.esl"
		done
	} >"${1:?}/sys/firmware/efi/efivars/$2-605dab50-e046-4300-abb6-3dd810dd8b23"
}

# sign_module FILE NAME [OPTION...]: appends the bytes that the kernel's sign-file would.
sign_module() {
	openssl cms -sign -binary -noattr -nocerts -md sha256 -outform DER -signer "$2.pem" -inkey "$2.key" \
		-in "$1" -out signature "${@:3}"
	cat signature >>"$1"
	perl -e 'print pack("C5x3N", 0, 0, 2, 0, 0, -s "signature"), "~Module signature appended~\n"' >>"$1"
}

# make_cluttered_host: ./host with one of every kind of file that gpu-doctor reads.
# shellcheck disable=SC2016
make_cluttered_host() {
	make_node host
	host_gpu host "$TESLA_K80" nouveau 1
	host_pci host 10de 1af1 068000
	host_kernel host 5.4.0-58-generic no-headers
	host_runfile_driver host 340.29
	host_runfile_toolkit host 6.5.14
	host_secure_boot host 1
	host_gcc host 11.2.0
	host_deb host nvidia-fabricmanager-460 460.39-1
	host_catalog host "driver 470.256.02 proprietary" "driver 535.261.03 open" \
		"gpus 535.261.03 1db1" "stack 11.2 11.2.2" "addon 11.2 cudnn 8.1.1"
	mkdir host/usr/share/gpu-stack/tables host/bin
	cp "$TOP"/specs/compat/{cuda,cudnn,driver,gpu-arch,distros}.tsv host/usr/share/gpu-stack/tables
	head -c 64 /bin/sh >host/bin/sh
	cp /etc/ld.so.cache host/etc
	gcc -c -x c -o "host/lib/modules/$NODE_KERNEL/updates/dkms/nvidia.ko" - \
		<<<'const char info[] __attribute__((section(".modinfo"))) = "version=460.56";'
	host_file host /proc/stat "cpu 1 2 3" "btime 1700000000"
	host_file host /proc/version "Linux version $NODE_KERNEL (gcc version 9.3.0)"
	host_file host /proc/self/mountinfo "1 0 8:1 / / rw - ext4"
	host_file host /proc/driver/nvidia/gpus/0000:01:00.0/information "Model: Tesla V100"
	host_file host /usr/share/misc/pci.ids "#" "10de  NVIDIA" $'\t102d  GK210GL [Tesla K80]'
	make_certificate shim
	make_certificate site
	sign_module "host/lib/modules/$NODE_KERNEL/updates/dkms/nvidia.ko" shim
	host_key_list host MokListRT site
	host_key_list host MokNew shim
	install -D shim.der host/var/lib/shim-signed/mok/MOK.der
	install -D site.pem host/etc/site.pem
	host_file host /etc/dkms/framework.conf mok_signing_key=/etc/site.key mok_certificate=/etc/site.pem
	host_file host /proc/keys "1 I------ 1 perm 1f030000 0 0 asymmetri Kernel key: 0a85: X509.rsa 0a85 []"
	host_file host /etc/default/grub GRUB_DEFAULT=saved
	host_file host /boot/grub/grubenv "saved_entry=$NODE_KERNEL"
	host_file host /etc/yum.repos.d/epel.repo "[epel]" enabled=1
	host_file host /etc/gpu-stack/doctor.conf "ignore = no-gpu, secure-boot"
	host_file host /usr/bin/Xorg
	host_file host /etc/X11/xorg.conf 'Section "Device"' 'Driver "nvidia"'
	host_file host /var/lib/gpu-stack/last-test "failed 340.29 1700000000 wrong sum"
	host_file host /etc/profile 'export CUDA_HOME=/usr/local/cuda-6.5' \
		'PATH="${CUDA_HOME}/bin:/usr/local/cuda11.2/bin${PATH:+:$PATH}"; setenv A_PATH /a'
}
