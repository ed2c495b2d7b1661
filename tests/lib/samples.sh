# shellcheck shell=bash
# NVIDIA's real manifests and file lists are no part of the project. The tests that read them look
# in the folder that GPU_STACK_SAMPLES names. Source this file after harness.sh.

DEFAULT_SAMPLES=../shared/reference/samples
NO_SAMPLES="needs NVIDIA's real listings: set GPU_STACK_SAMPLES, or put them in $DEFAULT_SAMPLES"

# Tests run in folders of their own, where a relative name would lead nowhere.
if [[ ${GPU_STACK_SAMPLES:-} == [^/]* ]]; then
	GPU_STACK_SAMPLES=$PWD/$GPU_STACK_SAMPLES
fi

# Succeeds, and exports GPU_STACK_SAMPLES, if the samples are there. A value that names no folder
# ends the test as a failure.
have_samples() {
	if [[ ! -v GPU_STACK_SAMPLES ]]; then
		[[ -d $TOP/$DEFAULT_SAMPLES ]] || return 1
		GPU_STACK_SAMPLES=$TOP/$DEFAULT_SAMPLES
	fi
	[[ -d $GPU_STACK_SAMPLES ]] || fail "GPU_STACK_SAMPLES is '$GPU_STACK_SAMPLES', which is not a folder"
	export GPU_STACK_SAMPLES
}

# Skips the test unless the samples are there.
need_samples() {
	have_samples || skip "$NO_SAMPLES"
}
