#!/bin/sh
# Warns of a kernel that has lost its prebuilt modules, or has come without them as under plain dpkg or
# rpm. It never fails, since the kernel's install would fail with it.

# The package manager's hook and a move bring the modules themselves, and report afterwards.
if [ -n "${GPU_STACK_BRINGS_MODULES:-}${GPU_STACK_MOVING:-}" ] || [ -e /run/gpu-stack-kernels ]; then
	exit 0
fi
newest=$(printf '%s\n' /lib/modules/*/kernel | sort -V | tail -n 1)
newest=${newest%/kernel}
[ ! -d "$newest" ] || [ -e "$newest/updates/gpu-stack/nvidia.ko" ] ||
	echo "gpu-stack: WARNING: kernel ${newest##*/} has no NVIDIA module. Before booting it, run:" \
		"sudo gpu-doctor driver {{version}}" >&2
