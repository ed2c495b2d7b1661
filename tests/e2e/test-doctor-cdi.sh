#!/bin/bash
# `gpu-doctor cdi` on fake hosts, and its file through the life of the packages. Real engines read
# the file in tests/real/test-containers.sh.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/life-cycle.sh
source "$TOP/tests/lib/life-cycle.sh"
# shellcheck source=tests/lib/cards.sh
source "$TOP/tests/lib/cards.sh"
# shellcheck source=tests/lib/configuration.sh
source "$TOP/tests/lib/configuration.sh"

readonly FILE=/run/cdi/gpu-stack.json LIB=/usr/lib/x86_64-linux-gnu
readonly UUID=GPU-5f1c7a9e-0b1d-4c2e-9a77-3d1f0e6b8c42

# The first card on the bus has the second node, and only it has run.
running_host() {
	make_host host debian 12 6.1.0-25-amd64 "$A100" "$A100"
	host_driver host "$UPDATE"
	host_load host "$UPDATE"
	card_information host "$FIRST_CARD" 1
	card_information host "$SECOND_CARD" 0
	printf 'GPU UUID: \t %s\n' "$UUID" >>"host/proc/driver/nvidia/gpus/$FIRST_CARD/information"
	printf 'GPU UUID: \t GPU-????????-????\n' >>"host/proc/driver/nvidia/gpus/$SECOND_CARD/information"
}

# These read a CDI file on standard input.
devices() {
	gojq -r '.devices[] | [.name, .containerEdits.deviceNodes[]?.path, .containerEdits.mounts[]?.hostPath] | join(" ")'
}

mounts() {
	gojq -r '.containerEdits.mounts[] | .containerPath + " " + .hostPath'
}

test_each_gpu_has_its_index_its_uuid_and_its_own_nodes() {
	running_host
	mkdir -p "host/sys/bus/pci/devices/$FIRST_CARD"/drm/{card1,controlD65,renderD128}
	host_file host /dev/dri/card1
	host_file host /dev/dri/renderD128
	gpu-doctor cdi --root host >spec
	diff - <(devices <spec) <<-END
		0 /dev/nvidia1 /dev/dri/card1 /dev/dri/renderD128
		$UUID /dev/nvidia1 /dev/dri/card1 /dev/dri/renderD128
		1 /dev/nvidia0
		all /dev/nvidia1 /dev/dri/card1 /dev/dri/renderD128 /dev/nvidia0
	END
	expect_equal "$(gojq -r '.cdiVersion, .kind, .containerEdits.deviceNodes[].path' spec | xargs)" \
		"0.5.0 nvidia.com/gpu /dev/nvidiactl /dev/nvidia-uvm"
	expect_no_match -i hook spec
}

test_an_excluded_card_takes_no_index_and_one_without_a_node_keeps_its_own() {
	running_host
	rm host/dev/nvidia1
	expect_equal "$(gpu-doctor cdi --root host | devices | xargs)" "1 /dev/nvidia0 all /dev/nvidia0"
	card_information host "$FIRST_CARD" 1 "" Yes
	expect_equal "$(gpu-doctor cdi --root host | devices | xargs)" "0 /dev/nvidia0 all /dev/nvidia0"
}

test_switches_channels_and_sockets_come_only_by_name() {
	local path
	running_host
	for path in /dev/nvidia-nvswitch{0,ctl} /dev/nvidia-caps-imex-channels/channel0 \
		/run/nvidia-{persistenced,fabricmanager}/socket; do
		host_file host "$path"
	done
	gpu-doctor cdi --root host >spec
	diff - <(devices <spec | tail -n 5) <<-END
		all /dev/nvidia1 /dev/nvidia0
		nvswitch /dev/nvidia-nvswitch0 /dev/nvidia-nvswitchctl
		fabricmanager /run/nvidia-fabricmanager/socket
		persistenced /run/nvidia-persistenced/socket
		imex-channel0 /dev/nvidia-caps-imex-channels/channel0
	END
	expect_lacks "$(mounts <spec)" socket
}

test_only_the_loaded_drivers_64_bit_libraries_are_mounted() {
	running_host
	host_file host "$LIB/libnvidia-glcore.so.$FIRST"
	host_file host "$LIB/libnvidia-container.so.1.17.8"
	host_file host "$LIB/libnvidia-nscq.so.$UPDATE"
	host_file host "$LIB/libnvidia-egl-wayland.so.1"
	host_file host "/usr/lib64/libnvidia-tls.so.$UPDATE" $'\177ELF\1'
	host_link host "$LIB/libnvidia-cfg.so.1" "libnvidia-cfg.so.$UPDATE"
	gpu-doctor cdi --root host | mounts >found
	expect_equal "$(cut -d ' ' -f 2 found | sort -u | xargs)" \
		"$(echo "$LIB"/lib{cuda,nvidia-ml,nvidia-ptxjitcompiler}.so."$UPDATE")"
	grep -Fx "/usr/lib64/libcuda.so $LIB/libcuda.so.$UPDATE" found
	grep -Fx "$LIB/libnvidia-ml.so.1 $LIB/libnvidia-ml.so.$UPDATE" found
}

test_a_driver_in_a_folder_of_its_own_behind_a_compat_library() {
	local top=/usr/local/nvidia
	running_host
	rm -r host/usr/share/gpu-stack
	mkdir -p "host$top"
	mv "host$LIB" "host$top/lib64"
	host_file host "$top/bin/nvidia-smi"
	host_file host "$top/share/vulkan/icd.d/nvidia_icd.json"
	host_file host /usr/local/cuda/compat/libcuda.so.580.95.05
	host_link host /usr/local/cuda/compat/libcuda.so.1 libcuda.so.580.95.05
	host_file host /etc/ld.so.conf /usr/local/cuda/compat "$top/lib64"
	gpu-doctor cdi --root host | mounts >found
	grep -Fx "$LIB/libcuda.so.1 $top/lib64/libcuda.so.$UPDATE" found
	grep -Fx "/usr/bin/nvidia-smi $top/bin/nvidia-smi" found
	grep -Fx "/etc/vulkan/icd.d/nvidia_icd.json $top/share/vulkan/icd.d/nvidia_icd.json" found
}

# expect_no_file STATUS WORDS: --write says so, and takes the earlier file away.
expect_no_file() {
	host_file host "$FILE" '{"kind": "nvidia.com/gpu"}'
	expect_status "$1" gpu-doctor cdi --root host --write
	expect_contains "$output" "$2"
	[[ ! -e host$FILE ]] || fail "the file is still there"
}

test_the_file_goes_when_there_is_nothing_to_describe() {
	running_host
	(umask 077 && gpu-doctor cdi --root host --write)
	diff <(gpu-doctor cdi --root host) "host$FILE"
	expect_equal "$(stat -c %a host/run/cdi "host$FILE" | xargs)" "755 644"
	expect_status 0 gpu-doctor cdi --root host --write
	expect_contains "$output" "up to date"
	rm host/dev/nvidia[01]
	expect_no_file 4 "no GPU with device nodes"
	host_libraries host 550.163.01
	expect_no_file 3 "the libraries are those of 550.163.01"
	rm "host$LIB"/libcuda.*
	expect_no_file 1 "libcuda is not installed"
	rm -r host/proc/driver
	expect_no_file 4 "no NVIDIA driver is loaded"
}

test_a_file_that_cannot_be_written_is_named() {
	running_host
	host_file host /run/cdi
	expect_status 1 gpu-doctor cdi --root host --write
	expect_contains "$output" "cannot write $PWD/host$FILE"
}

test_ours_gives_way_to_the_container_toolkit() {
	local path unit=nvidia-cdi-refresh.service
	running_host
	for path in /etc/cdi/nvidia.yaml /run/cdi/gpus.json; do
		host_cdi_spec host "$path" "$UPDATE"
		expect_no_file 0 "$path describes the GPUs"
		rm "host$path"
	done
	host_file host /usr/bin/nvidia-ctk
	host_file host "/lib/systemd/system/$unit"
	host_link host "/etc/systemd/system/multi-user.target.wants/$unit" "/lib/systemd/system/$unit"
	expect_no_file 0 "$unit is enabled"

	host_link host "/etc/systemd/system/$unit" /dev/null
	host_file host /run/cdi/plugin.json '{"kind": "k8s.device-plugin.nvidia.com/gpu"}'
	gpu-doctor cdi --root host --write
	[[ -s host$FILE ]]
}

# Prints the message and the remedy of cdi-stale.
staleness() {
	capture gpu-doctor check --root host --json
	gojq -r '.findings[] | select(.id == "cdi-stale") | .message, .remedy' <<<"$output"
}

test_check_notices_when_our_file_is_stale() {
	running_host
	gpu-doctor cdi --root host --write
	expect_equal "$(staleness)" ""
	host_cdi_spec host /run/cdi/nvidia.yaml "$UPDATE"
	expect_contains "$(staleness)" "names the same devices as /run/cdi/nvidia.yaml"
	rm host/run/cdi/nvidia.yaml host/dev/nvidia1
	expect_contains "$(staleness)" "names /dev/nvidia1, which is gone"
	expect_contains "$(staleness)" "sudo gpu-doctor cdi --write"
	host_libraries host 550.163.01
	expect_contains "$(staleness)" "sudo rm $FILE"
}

# Hard links stand for the mounts.
test_check_knows_the_drivers_version_inside_such_a_container() {
	running_host
	rm -r host/usr/share/gpu-stack "host$LIB/libcuda.so.1"
	host_file host /run/.containerenv
	ln "host$LIB/libcuda.so.$UPDATE" "host$LIB/libcuda.so.1"
	expect_status 0 gpu-doctor check --root host
	expect_contains "$output" "libcuda.so.$UPDATE"
	expect_lacks "$output" driver-version-unknown
}

# A root with the loaded driver's files in /proc and /dev.
loaded_root() {
	client_create "$1" repo "$A100"
	host_load "$ROOT/host" "$UPDATE"
	card_information "$ROOT/host" "$FIRST_CARD" 0
	in_root sh -ec 'mkdir -p /run/udev; touch /dev/nvidiactl /dev/nvidia-uvm /dev/nvidia0 /dev/nvidia1'
}

test_nvml_gives_the_indexes_and_the_mig_devices() {
	root_create apt
	host_load "$ROOT/host" "$UPDATE"
	card_information "$ROOT/host" "$FIRST_CARD" 0
	host_file "$ROOT/host" /proc/driver/nvidia-caps/mig-minors "config 1" "gpu5/gi1/access 12" \
		"gpu5/gi1/ci0/access 13" "gpu5/gi3/access 30" "gpu5/gi3/ci0/access 31"
	host_libraries files "$UPDATE"
	cp "$BUILD/tests/fake-cuda/libnvidia-ml.so.1" "files$LIB/libnvidia-ml.so.$UPDATE"
	install -D "$TOP/build/gpu-doctor" files/usr/bin/gpu-doctor
	mkdir -p files/{run/udev,dev/nvidia-caps}
	touch files/dev/nvidia{ctl,-uvm,0,1,5} files/dev/nvidia-caps/nvidia-cap{1,12,13,30,31}
	tar -C files -c . | in_root tar -x
	in_root env FAKE_NVML='gpus=2 minor=5 mig=1 instances=5' gpu-doctor cdi | devices >found
	diff - <(sed 's|/dev/nvidia-caps/nvidia-||g' found) <<-END
		0 /dev/nvidia5
		GPU-00000001 /dev/nvidia5
		0:0 /dev/nvidia5 cap12 cap13
		MIG-00000100 /dev/nvidia5 cap12 cap13
		0:2 /dev/nvidia5 cap30 cap31
		MIG-00000102 /dev/nvidia5 cap30 cap31
		1 /dev/nvidia1
		GPU-00000002 /dev/nvidia1
		all /dev/nvidia5 cap12 cap13 cap30 cap31 /dev/nvidia1
	END
	in_root env FAKE_NVML=Init=crash gpu-doctor cdi 2>errors | devices >found
	expect_contains "$(<errors)" "NVML crashed"
	expect_equal "$(xargs <found)" "0 /dev/nvidia0 all /dev/nvidia0"
}

# The file is what the command would print now. Its mounts are left in ./found.
expect_current_file() {
	in_root cat "$FILE" >spec
	in_root gpu-doctor cdi >now
	diff spec now
	mounts <spec >found
}

the_packages_keep_the_file_current() {
	publish_quick_drivers repo "$OLD_BRANCH" "$UPDATE"
	loaded_root "$1"
	expect_status 0 client_install gpu-stack-driver-535
	expect_current_file
	expect_no_match GLX found

	expect_status 0 client_install gpu-stack-driver-535-graphics
	expect_current_file
	cut -d ' ' -f 1 found >places
	grep -Fx /usr/lib64/libGLX_nvidia.so.0 places
	grep -Fx "$LIB/libnvidia-egl-example.so.1" places
	grep -Fx "$LIB/gbm/nvidia-drm_gbm.so" places
	grep -Fx /etc/vulkan/icd.d/nvidia_icd.json places
	grep -Fx /usr/share/glvnd/egl_vendor.d/10_nvidia.json places
	grep -Fx /usr/share/egl/egl_external_platform.d/10_example.json places
	expect_status 0 client_run remove gpu-stack-driver-535-graphics
	expect_current_file
	expect_no_match GLX found

	# No container could use the new libraries with the loaded module.
	expect_status 0 in_root gpu-doctor driver 470
	in_root test ! -e "$FILE"
	expect_status 0 in_root gpu-doctor driver 535
	expect_current_file
	expect_status 0 client_run remove gpu-stack-driver-535
	in_root test ! -e "$FILE"
}

for_each_manager the_packages_keep_the_file_current apt dnf

run_tests "$@"
