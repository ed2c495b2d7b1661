# shellcheck shell=sh
# {{> scripts/parts/timeout.sh}}
# depmod reads every module of a kernel, which takes seconds, and up to three scripts of one transaction
# need it. This file, followed by a kernel, is there from before its modules change until depmod has run.
depmod_due=/var/lib/gpu-stack/depmod-due-

run_depmod() {
	with_build_timeout depmod -a "$1" && rm -f "$depmod_due$1"
}

# index_modules KERNEL: has modprobe find its prebuilt modules.
index_modules() {
	if [ -e "$depmod_due$1" ] || ! modinfo -k "$1" -n nvidia 2>/dev/null | grep -q /updates/gpu-stack/; then
		run_depmod "$1"
	fi
}
