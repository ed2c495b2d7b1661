# shellcheck shell=sh disable=SC2154
# build_aside VERSION FLAVOUR SOURCE_TREE KERNEL: builds the modules in a DKMS tree of their own, so
# that those in use stay as they are. The result appears whole or not at all, as
# /var/lib/gpu-stack/modules/VERSION-FLAVOUR/KERNEL. gpu-doctor carries a copy of this function.
build_aside() (
	built=/var/lib/gpu-stack/modules/$1-$2 log=/var/log/gpu-stack-build-$4.log
	# Ubuntu's DKMS would otherwise ask for a Secure Boot password.
	export SHIM_NOTRIGGER=y DEBIAN_FRONTEND=noninteractive
	rm -rf "$built"/.tree.*
	mkdir -p "$built" && tree=$(mktemp -d "$built/.tree.XXXXXX") || exit 1
	trap 'rm -rf "$tree"' EXIT
	# DKMS ignores a failure to copy a module, as on a full disk, so the copies are read.
	if with_build_timeout dkms build --dkmstree "$tree" --sourcetree "$3" -m nvidia -v "$1" -k "$4" \
		</dev/null >"$log" 2>&1 &&
		modinfo "$tree/nvidia/$1/$4"/*/module/*.ko* >/dev/null 2>>"$log" &&
		mv -T "$tree/nvidia/$1/$4" "$built/$4"; then
		rm -f "$log"
		exit 0
	fi
	cat "$tree/nvidia/$1/build/make.log" >>"$log" 2>/dev/null
	grep -E -m 3 'error: |No space left|gave up after' "$log" >&2
	echo "gpu-stack: ERROR: NVIDIA $1 did not build for kernel $4. The log is $log" >&2
	exit 1
)
