# shellcheck shell=bash disable=SC2016,SC2154
# Asks gpu-doctor about the fake host in ./host. Source it after harness.sh.
# shellcheck source=tests/lib/hosts.sh
[[ $(type -t host_gpu) ]] || source "$TOP/tests/lib/hosts.sh"
# shellcheck source=tests/lib/without-cure.sh
source "$TOP/tests/lib/without-cure.sh"

unset GPU_STACK_IGNORE LD_LIBRARY_PATH CUDA_HOME CUDA_PATH CUDA_VISIBLE_DEVICES
PATH=$BUILD:/usr/sbin:/usr/bin:/sbin:/bin

# These checks run thousands of times, and gojq starts ten times as fast as jq. It sorts keys.

# expect_check STATUS "LEVEL:ID..." [OPTION...]: exactly these warnings and refusals, in any order.
# Leaves the report in $output. The calendar brings branch-end-of-life, so it counts only if named.
expect_check() {
	expect_status "$1" gpu-doctor check --root host --json "${@:3}"
	local found
	found=$(gojq -r --arg wanted "$2" '
		([.findings[] | select(.level != "info") | "\(.level):\(.id)"
			| select(. != "warn:branch-end-of-life" or inside($wanted))] | unique) as $found
		| if $found == ($wanted | [scan("\\S+")] | sort) then "same" else $found | join(" ") end
		' <<<"$output")
	[[ $found == same ]] || fail "expected: $2" "     got: $found" "$(gojq .findings <<<"$output")"
	expect_no_unlisted_cure "$output"
}

expect_clean() {
	expect_check 0 "" "$@"
}

# expect_finding ID TEXT...: that finding's message or remedy has each TEXT.
expect_finding() {
	local said text
	said=$(gojq -r --arg id "$1" '.findings[] | select(.id == $id) | .message, .remedy' <<<"$output")
	for text in "${@:2}"; do
		expect_contains "$said" "$text"
	done
}

expect_fact() {
	expect_equal "$(gojq -r "$1" <<<"$output")" "$2"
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
