#!/bin/bash
# On a machine with an NVIDIA GPU, gpu-doctor's facts must agree with nvidia-smi's.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"

set_up() {
	nvidia-smi --query-gpu=pci.bus_id,pci.device_id,name,compute_cap,driver_version \
		--format=csv,noheader >smi.csv || skip "nvidia-smi finds no GPU"
	gpu-doctor check --json >report.json || (($? == 1 || $? == 3))
}

# compare PYTHON: `report` is gpu-doctor's, and `smi` has nvidia-smi's row for each GPU.
compare() {
	python3 -c "
import json
report = json.load(open('$SHARED/report.json'))
smi = [[cell.strip() for cell in line.split(',')] for line in open('$SHARED/smi.csv')]
$1"
}

test_driver_version_agrees() {
	compare "
driver = report['driver']
assert driver['version'] == driver['libcuda'] == smi[0][4], (driver, smi)
assert driver['loaded'] in (smi[0][4], None), (driver, smi)"
}

test_gpus_agree() {
	compgen -G '/sys/bus/pci/devices/*' || skip "no PCI bus is visible"
	compare "
gpus = {gpu['address'][-10:]: gpu for gpu in report['gpus']}
for address, device, name, capability, _ in smi:
    gpu = gpus[address.lower()[-10:]]
    assert gpu['device'] == device[2:6].lower(), (gpu, device)
    assert gpu['compute_capability'] == capability, (gpu, capability)
    assert gpu['name'] == name, (gpu, name)"
}

test_a_working_machine_is_not_refused() {
	compare "assert report['verdict'] != 'refuse', report['findings']"
}

run_tests "$@"
