#!/bin/bash
# gpu-doctor check on cards that are bound and still cannot work, each beside a healthy twin.
# A plain file stands for /dev/kmsg.
# shellcheck disable=SC2119
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/lib/doctor.sh
source "$TOP/tests/lib/doctor.sh"
# shellcheck source=tests/lib/cards.sh
source "$TOP/tests/lib/cards.sh"

readonly XID="NVRM: Xid (PCI:0000:01:00):" LOADING="NVRM: loading NVIDIA UNIX x86_64 Kernel Module  460.56"
readonly FALLEN="$XID 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
readonly INIT_FAILED="NVRM: GPU $FIRST_CARD: RmInitAdapter failed! (0x62:0x65:1860)"
readonly KERNEL=6.8.0-45-generic
# 2023-11-14 22:13:20 UTC
readonly BOOTED=1700000000
export TZ=UTC

# logs_since_boot MESSAGE...
logs_since_boot() {
	rm -f host/dev/kmsg
	host_logs host "Linux version $NODE_KERNEL" "$LOADING" "$@"
}

make_pair() {
	make_node
	host_gpu host "$TESLA_V100"
	host_load host 460.56
	card_wakes host "$FIRST_CARD" 0
	card_wakes host "$SECOND_CARD" 1
	host_file host /proc/stat "btime $BOOTED"
	host_file host /proc/devices "Character devices:" "195 nvidia" "235 nvidia-uvm"
	logs_since_boot
}

# make_server DRIVER FLAVOUR DEVICE...
make_server() {
	rm -rf host
	make_host host ubuntu 24.04 "$KERNEL" "${@:3}"
	host_driver host "$1" "$2"
	host_load host "$1"
}

# Until the test ends, gpu-doctor runs as nobody.
give_up_root() {
	((EUID == 0)) || skip "only root can become another user"
	mkdir bin
	cp "$BUILD/gpu-doctor" bin/real
	printf '#!/bin/sh\nexec setpriv --reuid 65534 --regid 65534 --clear-groups bin/real "$@"\n' >bin/gpu-doctor
	chmod +x bin/gpu-doctor
	PATH=$PWD/bin:$PATH
}

# make_device NAME MAJOR MINOR [MODE]: it is never opened.
make_device() {
	rm -rf "host/dev/${1:?}"
	mknod -m "${4:-666}" "host/dev/$1" c "$2" "$3" || skip "device nodes cannot be made here"
}

make_devices() {
	make_device nvidiactl 195 255
	make_device nvidia0 195 0
	make_device nvidia1 195 1
	make_device nvidia-uvm 235 0
}

expect_levels() {
	expect_fact "[.findings[] | select(.id == \"$1\") | .level] | join(\" \")" "$2"
}

test_a_card_that_has_fallen_off_the_bus() {
	make_pair
	expect_clean
	card_falls host "$FIRST_CARD"
	expect_check 1 refuse:gpu-off-bus
	logs_since_boot "$FALLEN" "NVRM: GPU $FIRST_CARD: GPU has fallen off the bus." "$INIT_FAILED"
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "$FIRST_CARD" "all ones"
	expect_levels gpu-off-bus refuse
	# The driver does not take back a card that answers again.
	card_wakes host "$FIRST_CARD" 0
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "$FIRST_CARD" "79, pid"
	expect_levels gpu-off-bus refuse
	host_logs host "$LOADING"
	expect_clean
}

test_a_fallen_card_in_a_guest_keeps_its_ids() {
	make_pair
	card_config host "$SECOND_CARD" '\xde\x10\xb1\x1d\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff'
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "$SECOND_CARD"
}

test_a_card_that_the_bus_no_longer_lists() {
	make_pair
	rm -r "host/sys/bus/pci/devices/$FIRST_CARD"
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "$FIRST_CARD"
	rm -r "host/proc/driver/nvidia/gpus/$FIRST_CARD"
	expect_clean
	host_logs host "$FALLEN"
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "$FIRST_CARD"
}

test_a_card_that_could_not_be_woken() {
	make_pair
	host_logs host "nvidia $FIRST_CARD: Unable to change power state from D3cold to D0, device inaccessible"
	expect_clean
	card_file host "$FIRST_CARD" power_state D3cold
	expect_check 1 refuse:gpu-off-bus
}

# Prints which of the first card's files the check opens, among those that would wake it.
waking_files() {
	ASAN_OPTIONS=detect_leaks=0 strace -f -e trace=open,openat -o trace gpu-doctor check --root host >report
	matching -oE "$FIRST_CARD/(config|information|current_link_[a-z]*)|/dev/nvidia[a-z0-9-]*" trace |
		sed 's|.*/||' | sort -u | xargs
}

test_a_sleeping_card_is_not_read() {
	local file port=/sys/devices/pci0000:00/0000:00:01.0
	strace -o /dev/null true || skip "strace does not work here"
	make_pair
	card_port host "$FIRST_CARD" "${port##*/}"
	card_file host "$FIRST_CARD" current_link_speed "8.0 GT/s PCIe"
	expect_equal "$(waking_files)" "config information"
	for file in "$FIRST_CARD/power/runtime_status=suspend"{ed,ing} "$FIRST_CARD/power_state=D3"{hot,cold} \
		power/runtime_status=suspended; do
		card_wakes host "$FIRST_CARD" 0
		card_falls host "$FIRST_CARD"
		host_file host "$port/${file%=*}" "${file#*=}"
		expect_equal "$(waking_files)" ""
		expect_clean
	done
}

test_a_driver_with_hung_firmware_is_not_asked() {
	strace -o /dev/null true || skip "strace does not work here"
	make_pair
	host_file host /etc/gpu-stack/doctor.conf "ignore = gpu-xid"
	host_logs host "NVRM: Xid (PCI:0000:02:00): 119, pid=7, name=a, Timeout after 6s of waiting for RPC response"
	expect_equal "$(waking_files)" config
	host_file host /.dockerenv
	rm -r host/usr/share/gpu-stack/installed/gpu-stack-driver-*
	expect_equal "$(waking_files)" config
}

test_xids_are_sorted_by_what_they_call_for() {
	local xid
	make_pair
	for xid in 8 13 31 43 45 68 69; do
		host_logs host "$XID $xid, pid=4242, name=a Fatal job, Graphics Exception"
	done
	host_logs host "$XID 145, RLW_REMAP Nonfatal XC0 i0 Link 00 (0x00000004)"
	expect_clean
	for xid in 63 74 92 94 109 999; do
		logs_since_boot "$XID $xid, pid=4242, an event"
		expect_check 0 warn:gpu-xid
	done
	for xid in {48,62,64,95,119,120,140}"," "74, NVLink: fatal error detected" "145, RLW_REMAP Fatal XC0"; do
		logs_since_boot "$XID $xid"{," again"}
		expect_check 1 refuse:gpu-xid
		expect_finding gpu-xid "$FIRST_CARD" "Xid ${xid%%,*}"
		expect_levels gpu-xid refuse
	done
	logs_since_boot "NVRM: Xid (PCI:0000:02:00 GPU-I:05 GPU-CI:00): 95, pid=1, Uncontained"
	expect_check 1 refuse:gpu-xid
	expect_finding gpu-xid "$SECOND_CARD"
}

test_the_drivers_own_recovery_action_counts() {
	local changed="$XID 154, GPU recovery action changed from"
	make_pair
	logs_since_boot "$changed 0x0 (None) to 0x3 (Drain P2P)"
	expect_check 0 warn:gpu-xid
	logs_since_boot "$changed 0x0 (None) to 0x2 (Node Reboot Required)"
	expect_check 1 refuse:gpu-xid
	expect_lacks "$output" --gpu-reset
	logs_since_boot "$changed 0x0 (None) to 0x1 (GPU Reset Required)"
	expect_check 1 refuse:gpu-xid
	host_logs host "$changed 0x1 (GPU Reset Required) to 0x0 (None)"
	expect_clean
}

test_a_reset_clears_only_its_own_card() {
	make_pair
	host_logs host "$XID 95, Uncontained"
	echo "12,901,52000000,-;gpu-doctor: reset of GPU $SECOND_CARD" >>host/dev/kmsg
	expect_check 1 refuse:gpu-xid
	echo "12,902,53000000,-;gpu-doctor: reset of GPU $FIRST_CARD" >>host/dev/kmsg
	expect_clean
	host_logs host "$XID 95, Uncontained"
	expect_check 1 refuse:gpu-xid
}

test_entries_that_are_not_about_this_hosts_cards() {
	make_pair
	echo "12,901,52000000,-;$FALLEN" >>host/dev/kmsg
	host_logs host "audit: type=1400 comm=\"$FALLEN\"" "NVRM: Persistence mode is deprecated"
	expect_clean
	host_logs host "$FALLEN"
	card_falls host "$FIRST_CARD"
	ln -sfn ../../drivers/vfio-pci "host/sys/bus/pci/devices/$FIRST_CARD/driver"
	expect_clean
}

test_a_card_that_fails_to_start() {
	make_pair
	host_logs host "$INIT_FAILED"
	expect_check 1 refuse:gpu-init-failed
	expect_finding gpu-init-failed "$FIRST_CARD" 0x62:0x65:1860
	card_information host "$SECOND_CARD" 1 88.00.4f.00.09
	expect_check 1 refuse:gpu-init-failed
	card_information host "$FIRST_CARD" 0 88.00.4f.00.09
	expect_clean
	card_information host "$FIRST_CARD" 0
	logs_since_boot "NVRM: GPU $FIRST_CARD: GPU does not have the necessary power cables connected."
	expect_check 1 refuse:gpu-init-failed
	expect_finding gpu-init-failed "power cables"
	logs_since_boot "NVRM: RmInitAdapter failed! (0x26:0xffff:1227)"
	expect_check 1 refuse:gpu-init-failed
	logs_since_boot "NVRM: GPU $FIRST_CARD: No interrupts of any type are available. Cannot use this GPU."
	expect_check 1 refuse:gpu-init-failed
}

test_a_later_driver_remembers_the_video_bios() {
	make_server 590.48.01 open "$H100"
	card_information host "$FIRST_CARD" 0 96.00.74.00.01
	expect_clean
	host_logs host "$INIT_FAILED"
	expect_check 0 warn:gpu-init-failed
}

test_an_nvswitch_error() {
	make_pair
	host_logs host "nvidia-nvswitch1: SXid (PCI:0000:0a:00.0): 22013, Non-fatal, Link 57 Minion Link DLREQ interrupt"
	expect_clean
	host_logs host "nvidia-nvswitch1: SXid (PCI:0000:0a:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"
	expect_check 1 refuse:gpu-xid
	expect_finding gpu-xid "NVSwitch at 0000:0a:00.0" 20034
}

test_an_oops_in_the_module() {
	local frame="RIP: 0010:_nv012345rm+0x1a/0x30 [nvidia]" end="---[ end trace 0000000000000000 ]---"
	make_pair
	host_logs host "WARNING: CPU: 3 PID: 7 at nv.c:4175 nv_set_system_power_state+0x2c0/0x3c0 [nvidia]" "$frame" "$end" \
		"Oops: 0002 [#1] SMP PTI" "RIP: 0010:ext4_read+0x1/0x9 [ext4]" "Modules linked in: nvidia(POE)" \
		" ? os_free_mem+0x1/0x9 [nvidia]" "$end" "$frame"
	expect_clean
	host_logs host "Oops: 0002 [#2] SMP PTI" " nv_drm_open+0x1/0x9 [nvidia_drm]" "$end"
	expect_check 0 warn:driver-crashed
	logs_since_boot "general protection fault: 0000 [#1] PREEMPT SMP NOPTI" "$frame" "$end" "$LOADING"
	expect_check 1 refuse:driver-crashed
}

test_errors_of_the_link() {
	make_pair
	card_port host "$FIRST_CARD" 0000:00:01.0
	host_logs host "pcieport 0000:00:1c.0: DPC: containment event, status:0x1f01 source:0x0000"
	card_file host "$FIRST_CARD" aer_dev_correctable "TOTAL_ERR_COR 12"
	expect_clean
	host_logs host "pcieport 0000:00:01.0: DPC: containment event, status:0x1f01 source:0x0000"
	expect_check 0 warn:pcie-errors
	expect_finding pcie-errors "$FIRST_CARD"
	logs_since_boot
	host_file host /sys/devices/pci0000:00/0000:00:01.0/aer_dev_fatal "SDES 1" "TOTAL_ERR_FATAL 1"
	card_file host "$FIRST_CARD" aer_dev_fatal "DLP 2" "TOTAL_ERR_FATAL 2"
	expect_check 0 warn:pcie-errors
	expect_finding pcie-errors "$FIRST_CARD" "boot: 3."
}

test_a_bar_without_an_address() {
	local resource=host/sys/bus/pci/devices/$FIRST_CARD/resource
	make_pair
	# Neither the I/O ports nor the ROM are needed.
	sed -i '6c 0x0000000000000000 0x000000000000007f 0x0000000020040101' "$resource"
	sed -i '7c 0x0000000000000000 0x000000000007ffff 0x0000000020046200' "$resource"
	expect_clean
	sed -i '4c 0x0000000000000000 0x0000000001ffffff 0x000000002014220c' "$resource"
	expect_check 1 refuse:gpu-resources
	expect_finding gpu-resources "$FIRST_CARD" BAR3 "Above 4G"
	sed -i "2c $NO_BAR" "$resource"
	expect_check 1 refuse:gpu-resources
	expect_finding gpu-resources BAR1
}

test_a_card_without_an_interrupt() {
	make_pair
	card_file host "$FIRST_CARD" irq 0
	expect_clean
	rm -r "host/sys/bus/pci/devices/$FIRST_CARD/driver" "host/proc/driver/nvidia/gpus/$FIRST_CARD"
	expect_check 1 "refuse:gpu-unclaimed warn:gpu-resources"
	host_logs host "NVRM: Can't find an IRQ for your NVIDIA card!"
	expect_check 1 "refuse:gpu-unclaimed refuse:gpu-resources"
}

test_an_excluded_card() {
	make_pair
	card_information host "$FIRST_CARD" 0 "" Yes
	rm host/dev/nvidia0
	expect_check 0 warn:gpu-excluded
	expect_finding gpu-excluded "$FIRST_CARD"
	card_information host "$SECOND_CARD" 1 "" Yes
	expect_check 1 refuse:gpu-excluded
}

test_a_container_answers_only_for_its_own_card() {
	make_pair
	host_file host /.dockerenv
	rm -r host/usr/share/gpu-stack/installed/gpu-stack-driver-* host/dev/nvidia1
	host_logs host "NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus."
	expect_clean
	host_logs host "$FALLEN"
	expect_check 1 refuse:gpu-off-bus
	expect_levels gpu-off-bus refuse
}

test_a_log_that_is_closed_or_cut_short() {
	make_pair
	expect_clean
	expect_levels kernel-log-unread ""
	rm host/dev/kmsg
	host_logs host "eth0: link up"
	expect_clean
	expect_levels kernel-log-unread info
	logs_since_boot "$FALLEN"
	chmod 600 host/dev/kmsg
	give_up_root
	expect_clean
	expect_finding kernel-log-unread "not readable by this user"
	card_falls host "$FIRST_CARD"
	expect_check 1 refuse:gpu-off-bus
}

# syslog_has WRITTEN LINE...
syslog_has() {
	rm -f host/dev/kmsg
	host_file host /var/log/kern.log "${@:2}"
	touch -d "$1" host/var/log/kern.log
}

test_syslog_is_cut_at_the_boot() {
	local stamp
	make_pair
	for stamp in "Nov 14 22:13:00" "Dec 30 10:00:00" 2023-11-14T23:13:00.123456+01:00; do
		syslog_has 2023-11-20 "$stamp node kernel: [ 9000.100000] $FALLEN"
		expect_clean
		expect_levels kernel-log-unread info
	done
	for stamp in "Nov 14 22:14:00" "Dec 30 10:00:00" "Jan  2 10:00:00" 2023-11-14T17:14:00.123456-05:00; do
		syslog_has 2024-01-03 "$stamp node kernel: [   40.100000] $FALLEN"
		expect_check 1 refuse:gpu-off-bus
	done
	syslog_has 2023-11-20 "Nov 14 22:14:00 node kernel: $FALLEN"
	TZ=CET-1 expect_clean
	# A clock that was ahead does not bring an earlier boot's entries back.
	syslog_has 2023-11-20 "Nov 15 08:00:00 node kernel: $FALLEN" "Nov 14 22:13:25 node kernel: [    0.000000] Linux version 5.4"
	expect_clean
	syslog_has 2023-11-20 "Nov 15 08:00:00 node sshd[7]: Invalid user kernel: $FALLEN"
	expect_clean
	syslog_has 2023-11-01 "Nov 15 08:00:00 node kernel: $FALLEN"
	expect_clean
}

test_only_the_end_of_a_huge_syslog_is_read() {
	make_pair
	syslog_has 2023-11-20 "Nov 15 08:00:00 node kernel: $XID 48, a double bit error"
	truncate -s 20G host/var/log/kern.log
	echo "Nov 16 08:00:00 node kernel: NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus." >>host/var/log/kern.log
	touch -d 2023-11-20 host/var/log/kern.log
	expect_check 1 refuse:gpu-off-bus
}

test_logs_that_are_no_logs() {
	make_pair
	rm host/dev/kmsg
	mkfifo host/dev/kmsg
	mkdir -p host/var/log/kern.log
	cp "$BUILD/gpu-doctor" host/var/log/messages
	expect_clean
	rm host/dev/kmsg
	host_logs host "NVRM: Xid (" "NVRM: Xid (PCI:0000:01:00): " "NVRM: Xid (PCI:0000:01:00): x," "nvidia-nvswitch SXid (" "["
	expect_clean
}

test_the_open_modules_need_their_firmware() {
	local folder=/lib/firmware/nvidia/550.54.14
	make_server 550.54.14 proprietary "$H100"
	host_file host /lib/firmware/nvidia/535.54.03/gsp_ga10x.bin
	expect_clean
	host_driver host 550.54.14 open
	host_file host "$folder/gsp_tu10x.bin"
	host_link host "$folder/gsp_ga10x.bin" gone
	expect_check 1 refuse:firmware-missing
	expect_finding firmware-missing "$folder/gsp_ga10x.bin" "apt install --reinstall gpu-stack-driver-550"
	card_information host "$FIRST_CARD" 0 96.00.74.00.01
	expect_check 0 warn:firmware-missing
	host_file host /opt/firmware/nvidia/550.54.14/gsp_ga10x.bin.zst
	host_file host /sys/module/firmware_class/parameters/path /opt/firmware
	expect_clean
}

test_each_chip_has_its_firmware_file() {
	local row driver device file
	for row in "515.43.04 $A100 gsp" "525.147.05 $H100 gsp_tu10x" "525.147.05 2684 gsp_ad10x" \
		"535.54.03 $A100 gsp_tu10x" "535.54.03 $TESLA_T4 gsp_tu10x" "580.95.05 $RTX_5090 gsp_ga10x"; do
		read -r driver device file <<<"$row"
		make_server "$driver" open "$device"
		mkdir host/lib/firmware
		expect_check 1 refuse:firmware-missing
		host_file host "/lib/firmware/nvidia/$driver/$file.bin"
		expect_clean
	done
}

test_nvidia_uvm_is_missing() {
	local modules=/lib/modules/$NODE_KERNEL
	make_pair
	host_file host "$modules/modules.dep" updates/dkms/nvidia.ko.xz: "extra/nvidia-uvm.ko: updates/dkms/nvidia.ko.xz"
	expect_check 0 warn:uvm-missing
	host_file host /proc/devices "Character devices:" "195 nvidia"
	rm host/dev/nvidia-uvm
	expect_check 1 refuse:uvm-missing
	expect_finding uvm-missing nvidia-uvm.ko
	host_file host "$modules/extra/nvidia-uvm.ko"
	expect_check 1 refuse:device-node-missing
	host_file host /dev/nvidia-uvm
	expect_check 1 refuse:uvm-missing
	expect_finding uvm-missing "not loaded"
	echo "235 nvidia-uvm" >>host/proc/devices
	expect_clean
}

test_minors_with_a_gap() {
	make_pair
	card_information host "$SECOND_CARD" 3
	expect_check 1 refuse:device-node-missing
	expect_finding device-node-missing "missing: /dev/nvidia3."
	mv host/dev/nvidia{1,3}
	expect_clean
	card_file host "$SECOND_CARD" power/runtime_status suspended
	expect_clean
}

test_nodes_with_wrong_numbers() {
	make_pair
	make_devices
	expect_clean
	make_device nvidiactl 194 255
	make_device nvidia1 195 0
	make_device nvidia-uvm 236 0
	rm host/dev/nvidia0
	mkdir host/dev/nvidia0
	expect_check 1 refuse:device-node-missing
	expect_finding device-node-missing /dev/nvidia{ctl,-uvm}" with the module's major number" \
		"/dev/nvidia1 with minor number 1" "rmdir /dev/nvidia0"
}

test_nodes_that_shut_users_out() {
	make_pair
	make_devices
	chmod 660 host/dev/nvidiactl
	expect_check 0 warn:device-node-denied
	expect_finding device-node-denied "chmod 666 /dev/nvidiactl"
	host_file host /proc/driver/nvidia/params "DeviceFileMode: $((8#660))"
	expect_clean
	chgrp 44 host/dev/nvidiactl
	give_up_root
	expect_check 0 warn:device-node-denied
	expect_finding device-node-denied "usermod -aG 44"
	chgrp 65534 host/dev/nvidiactl
	expect_clean
}

make_b200_board() {
	make_server 580.95.05 open "$B200"{,,,,,,,}
}

test_a_b200_board_needs_its_fabric_manager() {
	make_b200_board
	host_connectx host 0000:e0:00.0 CSKU=V2
	host_connectx host 0000:e0:00.1 CSKU=V2
	expect_clean
	host_connectx host 0000:f0:00.0 SMDL=SW_MNG
	expect_check 1 refuse:fabric-manager-missing
	expect_finding fabric-manager-missing nvlsm gpu-stack-driver-580-fabricmanager
	expect_fact .host.nvswitches 0
	host_deb host gpu-stack-driver-580-fabricmanager 580.95.05-1
	expect_check 1 refuse:fabric-manager-stopped
	host_process host 812 nv-fabricmanage
	expect_check 0 warn:fabric-part-missing
	host_file host /opt/nvidia/nvlsm/sbin/nvlsm
	expect_clean
}

test_a_fabric_manager_in_a_container_has_its_own_nvlsm() {
	make_b200_board
	host_connectx host 0000:f0:00.0 SMDL=SW_MNG
	host_process host 812 nv-fabricmanage
	expect_clean
}

test_product_data_tell_a_four_port_adapter_from_the_bridge() {
	local function
	make_server 580.95.05 open "$B200"
	for function in 0 1 2 3; do
		host_connectx host "0000:f0:00.$function" CSKU=V2
	done
	expect_clean
	host_connectx host 0000:f0:00.0 SMDL=SW_MNG
	expect_check 1 refuse:fabric-manager-missing
}

test_a_user_knows_the_bridge_by_its_four_functions() {
	make_b200_board
	host_connectx host 0000:f0:00.0 SMDL=SW_MNG
	host_connectx host 0000:f0:00.1 SMDL=SW_MNG
	give_up_root
	expect_check 0 warn:fabric-manager-missing
	expect_finding fabric-manager-missing unknown
	host_connectx host 0000:f0:00.2 CSKU=V2
	host_connectx host 0000:f0:00.3 CSKU=V2
	expect_check 1 refuse:fabric-manager-missing
}

test_a_guest_with_one_b200_needs_no_fabric_manager() {
	make_server 580.95.05 open "$B200"
	expect_clean
	host_connectx host 0000:e0:00.0 CSKU=V2
	expect_clean
	give_up_root
	expect_clean
}

test_our_fabric_manager_is_advised_only_where_it_can_be_installed() {
	make_server 535.261.03 open "$A100"
	host_pci host 10de 1af1 068000 nvidia-nvswitch
	host_catalog host "driver 535.261.03 open" "package gpu-stack-driver-535 535.261.03 1 1"
	expect_check 1 refuse:fabric-manager-missing
	expect_finding fabric-manager-missing "Add fabric manager 535.261.03 to the repository."
	rm -r host/usr/share/gpu-stack
	expect_check 1 refuse:fabric-manager-missing
	expect_lacks "$output" gpu-stack-driver-535-fabricmanager
}

test_an_nvswitch_is_lost_or_left_unclaimed() {
	local second=0000:04:00.0
	make_pair
	host_pci host 10de 1af1 068000 nvidia-nvswitch
	host_pci host 10de 1af1 068000 nvidia-nvswitch
	host_deb host nvidia-fabricmanager-460 460.56-1
	host_process host 900 nv-fabricmanage
	expect_clean
	rm "host/sys/bus/pci/devices/$second/driver"
	expect_check 1 refuse:gpu-unclaimed
	expect_finding gpu-unclaimed "NVSwitch at $second"
	card_falls host "$second"
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "NVSwitch at $second"
	mkdir -p "host/proc/driver/nvidia-nvswitch/devices/$second"
	ln -s ../../drivers/vfio-pci "host/sys/bus/pci/devices/$second/driver"
	expect_clean
	rm -r "host/sys/bus/pci/devices/$second"
	expect_check 1 refuse:gpu-off-bus
	expect_finding gpu-off-bus "NVSwitch at $second" "does not list it"
}

test_no_nvswitch_is_claimed() {
	make_pair
	host_pci host 10de 1af1 068000
	host_deb host nvidia-fabricmanager-460 460.56-1
	host_process host 900 nv-fabricmanage
	expect_check 1 refuse:gpu-unclaimed
	expect_finding gpu-unclaimed "NVSwitch at 0000:03:00.0"
	host_file host /.dockerenv
	rm -r host/usr/share/gpu-stack/installed/gpu-stack-driver-*
	expect_clean
}

test_nvidia_uvm_has_given_up() {
	make_pair
	logs_since_boot "NVRM: nvGpuOpsReportFatalError: uvm encountered global fatal error 0x60, requiring os reboot to recover."
	expect_check 1 refuse:driver-crashed
	host_logs host "$LOADING"
	expect_clean
}

test_a_soft_lockup_counts_only_in_the_driver() {
	local lockup="watchdog: BUG: soft lockup - CPU#3 stuck for 26s! [python:123]"
	make_pair
	logs_since_boot "$lockup" "RIP: 0010:_nv039537rm+0x3b/0x80 [nvidia]"
	expect_check 0 warn:driver-crashed
	logs_since_boot "$lockup" "RIP: 0010:xfs_log_force+0x3b/0x80 [xfs]" "WARNING: CPU: 1" "RIP: 0010:f+0x3b/0x80 [nvidia]"
	expect_clean
}

test_a_node_that_nvidia_modprobe_will_make_does_not_drain_the_host() {
	make_pair
	rm host/dev/nvidia-uvm host/usr/share/gpu-stack/installed/gpu-stack-driver-*
	host_file host /usr/bin/nvidia-modprobe
	expect_check 1 refuse:device-node-missing
	chmod 4755 host/usr/bin/nvidia-modprobe
	expect_check 0 warn:device-node-missing
	mkdir host/dev/nvidia-uvm
	expect_check 1 refuse:device-node-missing
}

test_no_driver_is_advised_for_one_card_that_would_stop_another() {
	make_server 570.86.15 proprietary "$TESLA_K80"
	expect_check 1 refuse:gpu-dropped
	expect_finding gpu-dropped "Use a driver of branch 470"
	make_server 570.86.15 proprietary "$TESLA_K80" "$H100"
	expect_check 1 "refuse:gpu-dropped refuse:no-common-driver"
	expect_lacks "$output" "Use a driver of branch 470"
}

run_tests "$@"
