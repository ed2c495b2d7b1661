#!/bin/bash
# `gpu-doctor test` against the doubles in tests/helpers/fake-cuda, whose fake.h explains the FAKE_ variables.
# shellcheck source=tests/lib/harness.sh
. "$(dirname "$0")/../lib/harness.sh"

FAKE=$BUILD/tests/fake-cuda
unset CUDA_HOME CUDA_VISIBLE_DEVICES CUDAHOSTCXX

# make_stack SERIES SONAME...
make_stack() {
	local stack=host/usr/local/cuda-$1 kernels=host/usr/share/gpu-stack/kernels/$1 soname
	shift
	mkdir -p "$stack"/{bin,lib64} "$kernels"
	cp "$TOP"/builder/doctor/kernels/* "$kernels"
	cp "$TOP/tests/helpers/fake-cuda/nvcc.sh" "$stack/bin/nvcc"
	for soname in "$@"; do
		cp "$FAKE/libraries.so" "$stack/lib64/$soname.27"
		ln -s "$soname.27" "$stack/lib64/$soname"
	done
}

# A machine with driver 367.27, and CUDA 8.0 as its default stack.
make_machine() {
	with_own_mounts true || skip "no mount namespace"
	mkdir -p driver tmp host/{etc/gpu-stack,var/lib,sys/bus}
	cp "$BUILD/gpu-doctor" .
	cp "$FAKE/libcuda.so.1" driver/libcuda.so.367.27
	ln -s libcuda.so.367.27 driver/libcuda.so.1
	make_stack 8.0 libcudart.so.8.0 libcublas.so.8.0 libcudnn.so.5
	ln -s cuda-8.0 host/usr/local/cuda
	LIBRARIES=$PWD/driver:/usr/local/cuda/lib64
}

# Runs gpu-doctor test with the folders of ./host in the place of this machine's.
on_machine() {
	# shellcheck disable=SC2016
	LD_LIBRARY_PATH=$LIBRARIES TMPDIR=$PWD/tmp with_own_mounts sh -ec '
		for folder in usr/local usr/share etc var/lib sys; do
			mount -n --bind "host/$folder" "/$folder"
		done
		exec ./gpu-doctor test "$@"' sh "$@"
}

# expect_results STATUS "NAME:RESULT..." ARGUMENT...: leaves the report in $report.
expect_results() {
	local expected_status=$1 expected=$2 status=0
	shift 2
	report=$(on_machine --json "$@") || status=$?
	expect_equal "$status $(field '[.tests[] | .name + ":" + .result] | join(" ")')" \
		"$expected_status $expected"
}

field() {
	gojq -r "$1" <<<"$report"
}

# expect_failure "PLACE WHAT" TEST MESSAGE [REMEDY]
expect_failure() {
	FAKE_CUDA_FAULT=$1 expect_results 1 "$2:failed" "$2"
	expect_contains "$(field '.tests[0].message')" "$3"
	expect_contains "$(field '.tests[0].remedy // ""')" "${4:-.}"
}

test_two_healthy_gpus_pass_everything() {
	local each=(query bandwidth peer matmul nbody memory cublas cudnn cudart nvcc)
	make_machine
	FAKE_CUDA_DEVICES=2 expect_results 0 "${each[*]/%/:passed} ${each[*]/%/:passed}"
	expect_equal "$(field '[.format, .result, .driver, .driver_cuda, .stack] | join(" ")')" \
		"1 passed 367.27 8.0 8.0"
	expect_equal "$(field '.devices[1] | [.index, .name, .pci_address, .compute_capability] | join(",")')" \
		"1,Fake GPU B,0000:02:00.0,6.1"
	expect_equal "$(field '[.tests[].device] | join("")')" 00000000001111111111
	expect_equal "$(field '.tests[1].facts | map_values(select(. > 0)) | keys | length')" 5
	expect_equal "$(field '.tests[7].facts | .version + " " + .file')" \
		"5.1.5 /usr/local/cuda-8.0/lib64/libcudnn.so.5.27"
	expect_equal "$(ls -A tmp)" ""
}

test_output_for_a_person() {
	make_machine
	FAKE_CUDA_FAULT="matmul 214" expect_status 1 on_machine matmul peer cudart
	expect_contains "$output" "Driver 367.27, for CUDA up to 8.0; stack /usr/local/cuda-8.0
GPU 0: Fake GPU A at 0000:01:00.0
  skipped  peer       it takes two GPUs
  failed   matmul     cuLaunchKernel: the GPU's memory has an uncorrectable ECC error (CUDA error 214)
                      Read 'nvidia-smi -q -d ECC'"
	expect_contains "$output" "1 passed, 1 failed, 1 skipped"
	expect_lacks "$output" $'\e'
}

test_query_gives_what_the_driver_knows() {
	make_machine
	expect_results 0 query:passed query
	expect_equal "$(field '.tests[0].facts | [.runtime_version, .cuda_cores, .memory_bytes, .warp_size,
		.max_grid_size, .ecc, .compute_mode, has("cooperative_launch")] | join(",")')" \
		"8.0,128,6291456,10,5 x 6 x 7,yes,default,false"
	expect_status 0 on_machine query
	expect_contains "$output" "max threads per block"
}

test_wrong_results_fail() {
	make_machine
	expect_failure "matmul wrong" matmul "1 of 65600 values differ from the CPU's; value 0" Xid
	expect_failure "nbody_accelerate wrong" nbody "the force on body 0 differs"
	expect_failure "nbody_advance wrong" nbody "body 0 moved to the wrong place"
	expect_failure "pattern_fill wrong" memory "3 words of 3 MiB read back wrong"
	expect_failure "cuMemcpyHtoD wrong" bandwidth "1 of 262144 words changed in a copy from pageable"
	expect_failure "cuMemcpyDtoD wrong" bandwidth "changed in a copy on the GPU"
	expect_failure "cudaMemset wrong" cudart "came back wrong"
	expect_failure "cublasSgemm wrong" cublas "1 of 65600 values differ"
	expect_failure "cudnnConvolutionForward wrong" cudnn "1 of 8960 values differ"
}

test_work_that_was_never_done_fails() {
	make_machine
	expect_failure "matmul idle" matmul "65600 of 65600 values differ"
	expect_failure "nbody_accelerate idle" nbody "differs from the CPU's"
	expect_failure "nbody_advance idle" nbody "differs from the CPU's"
	expect_failure "pattern_fill idle" memory "read back wrong"
	expect_failure "pattern_check idle" memory "overlooked a bit"
	expect_failure "cuMemcpyDtoH idle" bandwidth "words changed"
	expect_failure "cublasSgemm idle" cublas "65600 of 65600 values differ"
}

test_errors_come_with_cause_and_remedy() {
	make_machine
	expect_failure "cuCtxCreate 46" matmul "exclusive or prohibited compute mode" nvidia-smi
	expect_failure "cuMemAlloc 2" memory "cuMemAlloc: the GPU is out of memory" nvidia-smi
	expect_failure "cuModuleLoadData 221" nbody libnvidia-ptxjitcompiler Reinstall
	expect_failure "cuCtxSynchronize 719" matmul "(CUDA error 719)" Xid
	expect_failure "cuMemHostAlloc 4242" bandwidth "(CUDA error 4242)" "gpu-doctor check"
	expect_failure "cudaSetDevice 35" cudart "cudaSetDevice: CUDA driver version is" "gpu-doctor driver"
	expect_failure "cublasSgemm 8" cublas "no code for this GPU" "older than the GPU"
	expect_failure "cudnnCreate 6" cudnn CUDNN_STATUS_ARCH_MISMATCH "another CUDA"
}

test_a_driver_that_cannot_start_is_a_failure() {
	local fault
	make_machine
	for fault in 34:stub 802:NVSwitch "803:different versions" 999:nvidia-uvm "crash:crashed in cuInit"; do
		FAKE_CUDA_FAULT="cuInit ${fault%%:*}" expect_results 1 driver:failed
		expect_contains "$(field .summary)" "${fault#*:}"
	done
	FAKE_CUDA_FAULT="cuInit hang" expect_status 1 on_machine --timeout 1
	expect_contains "$output" "hung in cuInit: no answer in 1 s"
	echo "not a library" >driver/libcuda.so.367.27
	expect_status 1 on_machine
	expect_contains "$output" "libcuda.so.1 cannot be loaded"
}

test_no_gpu_exits_4_and_says_why() {
	make_machine
	export FAKE_CUDA_DEVICES=0
	expect_status 4 on_machine
	expect_contains "$output" "no NVIDIA card is visible on the PCI bus"
	CUDA_VISIBLE_DEVICES='' expect_results 4 driver:skipped --device 1
	expect_equal "$(field '.result + " " + (.devices | tostring)')" "skipped []"
	expect_contains "$(field .summary)" "CUDA_VISIBLE_DEVICES is ''"
	rm driver/*
	expect_status 4 on_machine
	expect_contains "$output" "no NVIDIA driver is installed"
}

test_a_crash_costs_one_test() {
	make_machine
	FAKE_CUDA_FAULT="cublasCreate crash" expect_results 1 "matmul:passed cublas:failed cudnn:passed" \
		matmul cublas cudnn
	expect_equal "$(field '.tests[1].message')" "crashed in cublasCreate_v2: Segmentation fault"
	expect_failure "cudnnCreate quit" cudnn "crashed in cudnnCreate: exit status 0"
}

test_a_hung_library_costs_one_test() {
	make_machine
	FAKE_CUDA_FAULT="cublasCreate hang" expect_results 1 "cublas:failed cudnn:passed" \
		--timeout 2 cublas cudnn
	expect_equal "$(field '.tests[0].message')" "hung in cublasCreate_v2: no answer in 2 s"
}

test_a_hung_gpu_is_left_alone_and_the_next_is_tested() {
	make_machine
	FAKE_CUDA_DEVICES=2 FAKE_CUDA_FAULT="cuCtxSynchronize hang" FAKE_CUDA_FAULT_DEVICE=0 \
		expect_results 1 "matmul:failed cudnn:skipped matmul:passed cudnn:passed" \
		--timeout 3 matmul cudnn
	expect_equal "$(field '.tests[1].message')" "the GPU hung in matmul"
}

test_what_a_library_prints_stays_out_of_the_json() {
	make_machine
	FAKE_CUDA_FAULT="cudnnCreate chatter" expect_results 0 cudnn:passed cudnn
}

test_device_chooses_gpus() {
	make_machine
	export FAKE_CUDA_DEVICES=3 FAKE_CUDA_FAULT="matmul wrong" FAKE_CUDA_FAULT_DEVICE=1
	expect_results 1 "matmul:passed matmul:failed matmul:passed" matmul
	expect_contains "$(field .summary)" "2 passed, 1 failed, 0 skipped; matmul on GPU 1: "
	expect_results 0 "matmul:passed matmul:passed" --device 2,0,2 matmul
	expect_equal "$(field '[.tests[].device] | join(" ")')" "2 0"
	expect_status 2 on_machine --device 3
	expect_contains "$output" "there is no GPU 3"
}

test_copies_between_gpus() {
	make_machine
	export FAKE_CUDA_DEVICES=3
	FAKE_CUDA_FAULT="cuMemcpyPeer idle" FAKE_CUDA_FAULT_DEVICE=2 \
		expect_results 1 "peer:passed peer:passed peer:failed" peer
	expect_contains "$(field '.tests[0].message')" " to GPU 1, "
	expect_contains "$(field '.tests[0].message')" " to GPU 2 (through the host)"
	expect_contains "$(field '.tests[2].remedy')" IOMMU
}

test_skipped_is_never_passed() {
	make_machine
	rm host/usr/local/cuda
	expect_results 0 "query:passed cublas:skipped nvcc:skipped" query cublas nvcc
	expect_equal "$(field '.tests[1].message')" "no CUDA toolkit is installed"
	expect_results 1 cudnn:skipped cudnn
	expect_equal "$(field .result)" skipped
}

test_old_gpus_and_drivers_get_the_tests_they_can_run() {
	make_machine
	FAKE_CUDA_CAPABILITY=11 expect_results 0 "bandwidth:passed nbody:skipped" bandwidth nbody
	expect_contains "$(field '.tests[1].message')" "compute capability 2.0"
	FAKE_CUDA_VERSION=5000 expect_results 0 "matmul:skipped cublas:passed" matmul cublas
	cp "$FAKE/libcuda-2.1.so" driver/libcuda.so.367.27
	expect_results 0 "query:passed bandwidth:skipped memory:skipped nvcc:passed" \
		query bandwidth memory nvcc
}

test_every_cudnn_of_the_stack_is_tested() {
	make_machine
	make_stack 8.0 libcudnn.so.10 libcudnn.so.6 libcudnn.so.4
	expect_results 0 "cudnn:skipped cudnn:passed cudnn:passed cudnn:passed" cudnn
	expect_equal "$(field '[.tests[].library | ltrimstr("libcudnn.so.")] | join(" ")')" "4 5 6 10"
}

test_libraries_are_found_as_a_program_finds_them() {
	make_machine
	LIBRARIES=$PWD/driver expect_results 1 cublas:failed cublas
	expect_contains "$(field '.tests[0].remedy')" ldconfig
	cp "$FAKE/libraries.so" driver/libcudnn.so.5
	expect_results 0 cudnn:passed cudnn
	expect_contains "$(field '.tests[0].message')" "driver/libcudnn.so.5, not the stack's copy"
}

test_another_stack_gets_its_own_libraries() {
	local choice
	make_machine
	make_stack 7.5 libcudnn.so.5
	for choice in 7.5 7.5.18 /usr/local/cuda-7.5/; do
		expect_results 0 "cublas:skipped cudnn:passed" --stack "$choice" cublas cudnn
		expect_equal "$(field '.stack + " " + .tests[1].facts.file')" \
			"7.5 /usr/local/cuda-7.5/lib64/libcudnn.so.5.27"
	done
	expect_status 1 on_machine --stack 9.2
	expect_contains "$output" "the stack 9.2 is not installed"
}

test_nvcc_builds_for_this_gpu_or_else_ptx() {
	make_machine
	export FAKE_NVCC_LOG=$PWD/log
	FAKE_NVCC=old CUDAHOSTCXX=/usr/bin/g++-5 expect_results 0 nvcc:passed nvcc
	expect_equal "$(sed 's/ -o [^ ]*//' log)" \
		"-arch=sm_61 -ccbin=/usr/bin/g++-5 /usr/share/gpu-stack/kernels/8.0/selftest.cu
-ccbin=/usr/bin/g++-5 /usr/share/gpu-stack/kernels/8.0/selftest.cu"
}

test_nvcc_troubles() {
	local behaviour result text
	make_machine
	while read -r behaviour result text; do
		FAKE_NVCC=$behaviour expect_results 1 "nvcc:$result" nvcc
		expect_contains "$(field '.tests[0] | .message + .remedy')" "$text"
	done <<-EOF
		new-gcc skipped too new for this nvcc
		no-gcc skipped Install g++
		broken failed cuda_runtime.h: fatal error
		wrong failed nbody: 7 wrong values
		silent failed exit status 0
		old-driver failed gpu-doctor driver
	EOF
	rm -r host/usr/share/gpu-stack
	expect_results 1 nvcc:skipped nvcc
	expect_contains "$(field '.tests[0].remedy')" "Install gpu-stack-8.0,"
	cp -R "$TOP/builder/doctor/kernels" mine
	expect_results 0 nvcc:passed nvcc --kernels mine
}

test_a_hung_nvcc_leaves_nothing_behind() {
	make_machine
	FAKE_NVCC=hang FAKE_NVCC_LOG=$PWD/log expect_results 1 nvcc:failed --timeout 2 nvcc
	expect_equal "$(field '.tests[0].message')" "hung in nvcc: no answer in 2 s"
	expect_equal "$(ls -A tmp)" ""
	[[ $(<log) =~ ^[0-9]+$ ]]
	capture grep -a sleep "/proc/$(<log)/cmdline"
	((exit_status != 0)) || fail "nvcc still runs: $output"
}

test_benchmark_on_one_gpu_or_across_several() {
	make_machine
	export FAKE_CUDA_DEVICES=3
	expect_status 0 on_machine --benchmark --bodies 256
	expect_contains "$output" " GFLOP/s at 20 flops per interaction"
	expect_lacks "$output" "GPU 1"
	expect_results 0 benchmark:passed --benchmark --bodies 700 --device all
	expect_equal "$(field '.tests[0].facts | [.bodies, .gpus,
		(.gflop_per_s / .g_interactions_per_s | round)] | join(" ")')" "700 3 20"
	FAKE_CUDA_FAULT="nbody_accelerate wrong" FAKE_CUDA_FAULT_DEVICE=2 \
		expect_results 1 benchmark:failed --benchmark --bodies 700 --device 0,2
	expect_contains "$(field '.tests[0].message')" "body 350 differs from the CPU's"
	expect_equal "$(field '.tests[0].facts | length')" 0
	# A GPU that stops hearing where the others' bodies went.
	FAKE_CUDA_FAULT="cuMemcpyHtoD idle" FAKE_CUDA_FAULT_DEVICE=1 FAKE_CUDA_FAULT_AFTER=1 \
		expect_results 1 benchmark:failed --benchmark --bodies 700 --device 0,1
}

test_burn_finds_a_fault_that_comes_late() {
	make_machine
	# The first step is the one that the CPU checks; then each round takes ten.
	FAKE_CUDA_DEVICES=2 FAKE_CUDA_FAULT="nbody_accelerate wrong" FAKE_CUDA_FAULT_DEVICE=1 \
		FAKE_CUDA_FAULT_AFTER=20 expect_results 1 "burn:passed burn:failed" --burn 1
	expect_equal "$(field '.tests[0] | .facts.rounds >= 2 and .seconds >= 1')" true
	expect_contains "$(field '.tests[1].message')" "round 2 gave another result than the first"
}

test_burn_notices_a_hang_long_before_its_end() {
	make_machine
	FAKE_CUDA_FAULT="pattern_check hang" expect_results 1 burn:failed --burn 86400 --timeout 2
}

last_test() {
	cut -d ' ' -f 1,2,4- host/var/lib/gpu-stack/last-test
}

test_after_boot_runs_until_it_has_passed() {
	make_machine
	FAKE_CUDA_DEVICES=0 expect_status 0 on_machine --after-boot
	expect_contains "$(last_test)" "skipped 367.27 the driver finds no GPU"
	FAKE_CUDA_FAULT="cuCtxCreate 214" expect_status 0 on_machine --after-boot
	expect_contains "$(last_test)" "failed 367.27 3 passed, 6 failed, 1 skipped; bandwidth on GPU 0: "
	expect_status 0 on_machine --after-boot
	expect_equal "$(last_test)" "passed 367.27 9 passed, 0 failed, 1 skipped"
	export FAKE_CUDA_FAULT="cuCtxCreate 214"
	expect_status 0 on_machine --after-boot
	expect_equal "$output" ""

	cp -a host/var/lib/gpu-stack passed
	make_stack 8.0 libcudnn.so.6
	expect_status 0 on_machine --after-boot
	expect_contains "$(last_test)" "failed 367.27"
	rm host/usr/local/cuda-8.0/lib64/libcudnn.so.6*
	cp passed/* host/var/lib/gpu-stack
	mv driver/libcuda.so.{367.27,375.26}
	ln -sf libcuda.so.375.26 driver/libcuda.so.1
	expect_status 0 on_machine --after-boot
	expect_contains "$(last_test)" "failed 375.26"
}

test_after_boot_can_be_turned_off() {
	local line
	make_machine
	export FAKE_CUDA_DEVICES=0
	for line in 'test-after-boot = no\n' '\xef\xbb\xbftest-after-boot=No\r\n' ' test-after-boot = "no"' \
		'test-after-boot = no # too loud\n'; do
		printf '%b' "$line" >host/etc/gpu-stack/doctor.conf
		expect_status 0 on_machine --after-boot
		expect_equal "$output$(ls host/var/lib)" ""
	done
	echo 'test-after-boot = never' >host/etc/gpu-stack/doctor.conf
	expect_status 0 on_machine --after-boot
	expect_contains "$output" "doctor.conf: test-after-boot must be yes or no"
	printf '%s\n' 'test-after-boot = yes' '# test-after-boot = no' >host/etc/gpu-stack/doctor.conf
	expect_status 0 on_machine --after-boot
	expect_contains "$(last_test)" skipped
}

test_bad_usage() {
	local arguments
	for arguments in "--bodies 1000" "--benchmark --bodies 12" "--benchmark --bodies 1e5" "--burn 0" \
		"--burn 5 --benchmark" "--burn 5 matmul" "--device x" "--device ," "--device -1" \
		"--timeout 99999999999999999999" "--stack eight" "--after-boot --device 0" matmull; do
		# shellcheck disable=SC2086
		expect_status 2 gpu-doctor test $arguments
	done
	expect_contains "$output" "did you mean 'matmul'?"
}

run_tests "$@"
