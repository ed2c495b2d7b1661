# shellcheck shell=bash disable=SC2119,SC2154
# Helpers for the tests of `gpu-stack sync`. Source it after downloads.sh.
#
# The server and every `sync` run in a network namespace that has nothing else in it, so that no
# test can reach NVIDIA's hosts, whatever it leaves out of `mirrors`.

# serve_nvidia FOLDER: logs to server.log, and takes its faults from ./faults.
serve_nvidia() {
	local as_root=()
	((EUID == 0)) || as_root=(--map-root-user)
	: >faults
	start_server server.log unshare "${as_root[@]}" --net sh -ec 'ip link set lo up; exec "$@"' sh \
		"$TOP/tests/helpers/sync/nvidia-server.py" "$1" faults
	ISOLATED=(env --unset={http,https,all,no}_proxy --unset={HTTPS,ALL,NO}_PROXY nsenter --target "$BACKGROUND_PID" --net)
	((EUID == 0)) || ISOLATED+=(--user --preserve-credentials)
	NVIDIA=$URL
}

# make_nvidia: for set_up. $SHARED/nvidia then has some releases of each kind of product.
make_nvidia() {
	fixtures <<-'EOF'
		from nvidia_site import *
		for label in "11.8.0", "12.1.1", "12.9.0", "12.10.0", "13.0.2":
		    add_cuda("nvidia", label)
		for version in "8.9.7.29", "9.1.1.17", "9.10.2.21":
		    add_library("nvidia", "cudnn", "cudnn", version, "11", "12")
		add_library("nvidia", "cudnn", "cudnn", "9.14.0.64", "12", "13")
		add_library("nvidia", "cutensor", "libcutensor", "2.3.1.0", "12", "13")
		add_nccl("nvidia", "2.27.7", "12.4", "12.9", "13.0")
		for version in "535.261.03", "580.82.07":
		    add_driver("nvidia", version)
		add_tesla_driver("nvidia", "535.274.02")
	EOF
}

# start_nvidia: serves a copy of that, which the test may add to.
start_nvidia() {
	cp -a "$SHARED/nvidia" nvidia
	serve_nvidia nvidia
}

# release_for ARCHITECTURES [FUNCTION ARGUMENTS]...: adds to the copy with functions of nvidia_site.py.
release_for() {
	local calls
	printf -v calls "nvidia_site.%s('nvidia', %s); " "${@:2}"
	fixtures "$1" <<-EOF
		for name in sys.argv[1].split():
		    with architectures.using(name): $calls
	EOF
}

release() {
	release_for x86_64 "$@"
}

release_arm() {
	release_for aarch64 "$@"
}

# write_lab_file LINE...: lab.yaml, with the server as the mirror of everything.
write_lab_file() {
	printf '%s\n' "$@" "mirrors: {\"https://\": \"$NVIDIA/\"}" >"${LAB:-lab.yaml}"
}

# run_sync REPO [OPTION...]: a new REPO is a copy, since importing a key takes longer.
run_sync() {
	[[ -e $1 || -e $SHARED/empty ]] || repo_create "$SHARED/empty"
	[[ -e $1 ]] || cp -a "$SHARED/empty" "$1"
	"${ISOLATED[@]:?}" gpu-stack sync --accept-license --repo "$@" "${LAB:-lab.yaml}"
}

# sync_to REPO [OPTION...]: succeeds, and leaves what it printed in $output.
sync_to() {
	expect_status 0 run_sync "$@"
}

# offered REPO [OPTION...]: the channel's catalog, as "driver 580.95.05; stack 12.9 12.9.1; ...".
offered() {
	local path
	path=$(gpu-stack list --json --repo "$@" | grep -o 'deb/pool/[^"]*/gpu-stack-catalog_[^"]*')
	dpkg-deb --fsys-tarfile "$1/public/$path" | tar -xO ./usr/share/gpu-stack/catalog |
		awk '$1 == "driver" { print $1, $2 } $1 ~ /^(stack|addon)$/' | sort -uV | paste -sd ';' | sed 's/;/; /g'
}

# forget_requests, and then requests: what the server was asked for in between.
forget_requests() {
	REQUESTS_BEFORE=$(wc -l <server.log)
}

requests() {
	tail -n "+$((REQUESTS_BEFORE + 1))" server.log
}

# package_files REPO REGEX: the paths in the debs whose names match.
package_files() {
	published "$1" deb "$2" | nonempty | xargs -n 1 dpkg-deb -c | awk '{ print substr($6, 2) }'
}
