# shellcheck shell=sh disable=SC2154
# build_aside VERSION FLAVOUR SOURCE_TREE KERNEL [FOLDER OPTION...]: builds the modules in a DKMS tree of their own, so
# that those in use stay as they are. The result appears whole or not at all, as
# /var/lib/gpu-stack/modules/VERSION-FLAVOUR/KERNEL. An export gives another FOLDER, and options for DKMS.
# gpu-doctor carries a copy of this function.
build_aside() (
	built=/var/lib/gpu-stack/modules/$1-$2 log=/var/log/gpu-stack-build-$4.log
	version=$1 sources=$3 kernel=$4
	shift 4
	if [ $# -gt 0 ]; then
		built=$1 log=/var/log/gpu-stack-export-$kernel.log
		shift
	fi
	# Ubuntu's DKMS would otherwise ask for a Secure Boot password.
	export SHIM_NOTRIGGER=y DEBIAN_FRONTEND=noninteractive
	rm -rf "$built"/.tree.*
	mkdir -p "$built" && tree=$(mktemp -d "$built/.tree.XXXXXX") || exit 1
	trap 'rm -rf "$tree"' EXIT
	# DKMS ignores a failure to copy a module, as on a full disk, so the copies are read.
	if with_build_timeout dkms build --dkmstree "$tree" --sourcetree "$sources" -m nvidia -v "$version" \
		-k "$kernel" "$@" </dev/null >"$log" 2>&1 &&
		modinfo "$tree/nvidia/$version/$kernel"/*/module/*.ko* >/dev/null 2>>"$log" &&
		mv -T "$tree/nvidia/$version/$kernel" "$built/$kernel"; then
		rm -f "$log"
		exit 0
	fi
	cat "$tree/nvidia/$version/build/make.log" >>"$log" 2>/dev/null
	grep -E -m 3 'error: |No space left|gave up after' "$log" >&2
	echo "gpu-stack: ERROR: NVIDIA $version did not build for kernel $kernel. The log is $log" >&2
	exit 1
)
