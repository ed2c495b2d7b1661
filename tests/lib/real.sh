# shellcheck shell=bash
# NVIDIA's real files, from conda-forge and Debian's non-free, wrapped in the documented containers.
# Source it after harness.sh. Each real_* function prints a cached folder, which is only to be read.
# What comes from Debian is for $ROOT_ARCHITECTURE.

# shellcheck source=tests/lib/samples.sh
source "$TOP/tests/lib/samples.sh"
# shellcheck source=tests/lib/roots.sh
[[ $(type -t in_root) ]] || source "$TOP/tests/lib/roots.sh"

# Part of the name of each cached folder that has a stand-in driver in it. Raise it when the
# stand-ins change, so that those folders are made again.
STAND_INS_REVISION=2

# These three exit by themselves, since bash ignores `set -e` wherever a caller tests the result.
wrap_real() {
	PYTHONPATH=$TOP/tests/fixtures /usr/bin/python3 "$TOP/tests/fixtures/wrap-real.py" "$@" || exit
}

# fetch_conda PACKAGE...: leaves the installed files in env/, and the untouched archives in archives/.
fetch_conda() {
	command -v micromamba >/dev/null || fail "fetching from conda-forge needs micromamba"
	CONDA_PKGS_DIRS=$PWD/cache micromamba create -q -y -r "$PWD/micromamba" -p "$PWD/env" \
		-c conda-forge --no-deps "$@" || exit
	mkdir archives
	find cache -type f \( -name '*.conda' -o -name '*.tar.bz2' \) -exec mv -t archives {} +
	rm -rf cache micromamba
}

# debian_apt_get ARGUMENT...: apt-get for $ROOT_ARCHITECTURE, with its state in ./apt. The machine's
# lists stay as they are.
debian_apt_get() {
	local architecture=${ROOT_ARCHITECTURE:-amd64}
	apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
		-o "Dir::Etc::SourceList=$PWD/apt/sources.list" \
		-o "Dir::Etc::SourceParts=$PWD/apt/parts" -o "Dir::State::Lists=$PWD/apt/lists" \
		-o "Dir::Cache=$PWD/apt/cache" -o APT::Sandbox::User=root "$@" || exit
}

# fetch_indexes SUITE COMPONENTS [OPTION...]: leaves them in apt/lists.
fetch_indexes() {
	mkdir -p apt/{parts,lists/partial,cache}
	echo "deb $(debian_mirror) $1 $2" >apt/sources.list
	debian_apt_get "${@:3}" update
}

# fetch_non_free SUITE PACKAGE...: unpacks them in files/.
fetch_non_free() {
	local deb
	fetch_indexes "$1" "contrib non-free non-free-firmware"
	debian_apt_get download "${@:2}"
	for deb in *.deb; do
		dpkg-deb -x "$deb" files
	done
	rm -rf apt ./*.deb
}

# expect_identical ORIGINALS FOLDER [TEST...]: the root's FOLDER, which may be a glob, has the same
# bytes as those files below ORIGINALS that pass find's tests.
expect_identical() {
	(cd "$1" && find . -type f "${@:3}" -exec sha256sum {} +) | nonempty |
		in_root sh -c "cd $2 && sha256sum --check --quiet"
}

# archives/ has conda-forge's cudatoolkit 9.2 and its cuDNN 7.6.5.
real_conda92() {
	cached conda-9.2 fetch_conda cudatoolkit=9.2 cudnn=7.6.5.32=h5754881_1
}

# downloads/ has cuda_9.2.148_396.37_linux.run and cudnn-9.2-linux-x64-v7.6.5.32.tgz, and toolkit/
# and cudnn/ what is in them. The libraries are NVIDIA's; nvcc, headers and driver are stand-ins.
real_cuda92() {
	local conda
	conda=$(real_conda92) && cached "cuda-9.2-r$STAND_INS_REVISION" wrap_real cuda92 "$conda/env"
}

# debian_driver BRANCH SUITE: downloads/ has NVIDIA-Linux-*-BRANCH.*.run, and driver/ what is in
# it. Both sets of module sources, the firmware, libcuda, NVML, the PTX compiler and nvidia-smi are
# NVIDIA's.
debian_driver() {
	local debs
	debs=$(cached "debian-$1$(root_suffix)" fetch_non_free "$2" nvidia-kernel-dkms nvidia-open-kernel-dkms \
		firmware-nvidia-gsp libnvidia-ptxjitcompiler1 libcuda1 libnvidia-ml1 nvidia-smi) &&
		cached "driver-$1$(root_suffix)-r$STAND_INS_REVISION" wrap_real driver "$debs/files" "$(root_machine)"
}

# downloads/ has a runfile of CUDA 11.8, and toolkit/ the files in it that are NVIDIA's: the
# compiler's programs, libnvvm and libcudart.
real_cuda118() {
	local debs
	debs=$(cached "debian-cuda-11.8$(root_suffix)" fetch_non_free bookworm nvidia-cuda-toolkit \
		libcudart11.0 libnvvm4) &&
		cached "cuda-11.8$(root_suffix)-r$STAND_INS_REVISION" wrap_real cuda118 "$debs/files" "$(root_machine)"
}

real_driver535() {
	debian_driver 535 bookworm
}

real_driver550() {
	debian_driver 550 trixie
}

# env/ has conda-forge's parts of CUDA 13.0.
real_conda13() {
	cached conda-13.0 fetch_conda \
		{cuda-nvcc-{tools,impl,dev_linux-64},cuda-nvvm-{tools,impl}}=13.0 \
		{cuda-crt-{tools,dev_linux-64},cuda-cccl_linux-64,cuda-driver-dev_linux-64}=13.0 \
		{cuda-cudart{,-dev,-static}_linux-64,cuda-nvrtc{,-dev},cuda-cuobjdump}=13.0 \
		libcublas{,-dev}=13.1.0 libcufft{,-dev}=12.0 libcurand{,-dev}=10.4.0 \
		libcusolver{,-dev}=12.0.4 libcusparse{,-dev}=12.6 libnvjitlink{,-dev}=13.0
}

# toolkit/ is a CUDA 13.0 folder, all of it NVIDIA's but for version.json, the licence and nvcc.profile.
real_cuda13_folder() {
	local conda
	conda=$(real_conda13) && cached cuda-13.0-folder wrap_real cuda13-folder "$conda/env"
}

# downloads/ has eight components of that toolkit as NVIDIA ships them, each a tar.xz. Each is one
# block of xz -6, so no decoder can split it.
real_cuda13_archives() {
	local conda
	conda=$(real_conda13) && cached cuda-13.0-archives wrap_real cuda13-archives "$conda/env"
}

# archives/ has conda-forge's parts of CUDA 12.9, with cuDNN 9.10 and NCCL.
real_conda129() {
	cached conda-12.9 fetch_conda \
		{cuda-nvcc-{tools,impl,dev_linux-64},cuda-nvvm-{tools,impl}}=12.9 \
		{cuda-crt-{tools,dev_linux-64},cuda-cccl_linux-64,cuda-driver-dev_linux-64}=12.9 \
		cuda-cudart{,-dev,-static}_linux-64=12.9 libcublas{,-dev}=12.9 \
		libcudnn{,-dev}=9.10.2.21 nccl=2.26.5.1=ha44e49d_0
}

# nvidia/ has those files as NVIDIA's hosts do. The indexes, the licences and nvcc.profile are ours.
real_nvidia_site() {
	local conda
	conda=$(real_conda129) && cached nvidia-site wrap_real site "$conda/env"
}

# archives/ has conda-forge's cuDNN 9.20 for CUDA 13.
real_cudnn_for_13() {
	cached conda-cudnn-for-13 fetch_conda libcudnn{,-dev}=9.20.0.48
}

# downloads/ has that folder as cuda_13.0.2_580.95.05_linux.run, with a stand-in driver.
real_cuda13() {
	local folder
	folder=$(real_cuda13_folder) &&
		cached "cuda-13.0-r$STAND_INS_REVISION" wrap_real cuda13 "$folder/toolkit"
}

# downloads/ has cuda_8.0.61_375.26_linux.run with every path of the real release, many small files,
# filled with CUDA 13's headers. It needs the samples. Call need_samples or have_samples first, since
# a skip inside $(...) would not reach the test.
real_cuda80_listing() {
	local folder
	need_samples >&2
	folder=$(real_cuda13_folder) &&
		cached "cuda-8.0-listing-r$STAND_INS_REVISION" wrap_real listing "$folder/toolkit"
}
