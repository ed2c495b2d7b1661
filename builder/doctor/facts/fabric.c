/* Finds which services the NVLink fabric of the cards needs, and which of them the host has. */
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/clock.h"
#include "builder/doctor/compat/parts.h"
#include "builder/doctor/facts/gather.h"

enum {
	BRIDGE_FUNCTIONS = 4,
	MAX_PRODUCT_DATA = 1024,
	PRODUCT_DATA_MS = 40,
	GB200 = 0x2941,
	GB300 = 0x31c2,
};

/* From the B200 on, the switches of an HGX board are behind a ConnectX bridge, not on the bus. */
static bool has_bridged_cards(const DoctorHost *host)
{
	doctor_foreach (gpu, host->bus.gpus) {
		const char *chip = doctor_cell(gpu->chip, "chip");

		if (!gpu->passed_through &&
		    (doctor_after(chip, "GB1") || doctor_after(chip, "GR1")))
			return true;
	}
	return false;
}

static size_t functions_in_slot(DoctorStrings functions, const char *address)
{
	const char *slot = doctor_copy(address, strcspn(address, "."));
	size_t count = 0;

	doctor_foreach (other, functions)
		count += doctor_after(*other, slot) != NULL;
	return count;
}

/*
 * Only root may read product data, and the adapter gives it out slowly, four bytes at a time.
 * Returns the functions that were read, and whose data are not a bridge's.
 */
static DoctorStrings read_product_data(DoctorHost *host, DoctorStrings addresses)
{
	static const char mark[] = "SW_MNG";
	double deadline = doctor_now() + PRODUCT_DATA_MS / 1e3;
	DoctorStrings ordinary = { 0 };

	doctor_foreach (address, addresses) {
		const char *path = doctor_format(DOCTOR_PCI_DEVICES "/%s/vpd", *address);
		size_t length = 0;
		const char *data =
			doctor_now() < deadline
				? doctor_read_bytes(host->root, path, MAX_PRODUCT_DATA, &length)
				: NULL;

		if (data && memmem(data, length, mark, strlen(mark))) {
			host->fabric.needs_manager = true;
			break;
		}
		if (data && length)
			doctor_push(&ordinary, *address);
		host->fabric.may_need_manager |= !data && doctor_exists(host->root, path);
	}
	return ordinary;
}

/* Not each of a bridge's functions has the mark, so beside a whole board all must lack it. */
static bool looks_like_bridge(const DoctorHost *host, const char *address, DoctorStrings ordinary)
{
	size_t needed = host->bus.gpus.count >= DOCTOR_CARDS_ON_A_BOARD ? BRIDGE_FUNCTIONS : 1;

	return functions_in_slot(host->bus.infiniband, address) == BRIDGE_FUNCTIONS &&
	       functions_in_slot(ordinary, address) < needed;
}

/*
 * The product data tell the bridge from a network adapter. Failing those, its four InfiniBand
 * functions do, since most adapters have one or two. A guest may get it in pieces. The likeliest
 * functions are read first.
 */
static void find_bridge(DoctorHost *host)
{
	static const size_t least_functions[] = { BRIDGE_FUNCTIONS, 2, 1 };
	DoctorFabric *fabric = &host->fabric;
	DoctorStrings candidates = { 0 };

	fabric->needs_manager = host->system.runs_fabric_manager && host->bus.infiniband.count;
	if (fabric->needs_manager)
		return;
	for (size_t i = 0; i < DOCTOR_COUNT(least_functions); i++)
		doctor_foreach (address, host->bus.infiniband)
			if (functions_in_slot(host->bus.infiniband, *address) >= least_functions[i])
				doctor_push_once(&candidates, *address);

	DoctorStrings ordinary = read_product_data(host, candidates);

	doctor_foreach (address, candidates)
		fabric->needs_manager |= looks_like_bridge(host, *address, ordinary);
	fabric->may_need_manager &= !fabric->needs_manager;
}

static void gather_manager(DoctorHost *host)
{
	static const char program[] = "/usr/bin/nv-fabricmanager";
	const DoctorPackage *package = doctor_host_package(host, "*fabricmanager*");
	const char *version_text = NULL;

	host->fabric.has_manager = package || doctor_exists(host->root, program);
	if (package && !doctor_contains(package->name, "-dev")) {
		version_text = package->version;
	} else if (host->fabric.has_manager && !*host->root) {
		/* A program that fails prints no version, which then stays unknown. */
		doctor_ignore_failure(doctor_run(DOCTOR_ARGV(program, "--version"), &version_text));
	} else if (host->fabric.has_manager) {
		doctor_foreach (line,
				doctor_lines(doctor_read(host->root, "/var/log/fabricmanager.log")))
			if (doctor_contains(*line, "Fabric Manager version"))
				version_text = strstr(*line, "Fabric Manager version");
	}
	host->fabric.manager_version = doctor_version_find(version_text);
}

/*
 * A GB200 or GB300 is built to share memory with other machines. Any other card from Hopper on does
 * so only at a site that has listed those machines for IMEX.
 */
static bool spans_machines(const DoctorHost *host)
{
	bool is_able = false;

	doctor_foreach (gpu, host->bus.gpus) {
		const char *capability = doctor_cell(gpu->chip, "cc");

		if (gpu->passed_through)
			continue;
		if (gpu->device == GB200 || gpu->device == GB300)
			return true;
		is_able |= !capability || doctor_version_at_least(capability, "9");
	}
	return is_able && doctor_exists(host->root, "/etc/nvidia-imex/nodes_config.cfg");
}

static void gather_own_parts(DoctorHost *host)
{
	doctor_foreach (part, doctor_fabric_parts()) {
		const char *ending = doctor_format("-%s", part->name);
		bool has_it = doctor_host_package(host, doctor_format("gpu-stack*%s", ending));

		doctor_foreach (name, host->system.own_packages)
			has_it |= doctor_ends_with(*name, ending);
		if (has_it)
			doctor_push(&host->fabric.own_parts, part->name);
	}
}

static void note_part(DoctorFabric *fabric, const char *part, bool is_there)
{
	if (is_there && !doctor_has(fabric->own_parts, part))
		doctor_push(&fabric->foreign_parts, part);
}

void doctor_gather_fabric(DoctorHost *host)
{
	DoctorFabric *fabric = &host->fabric;

	gather_own_parts(host);
	/* An installer's chroot sees the bus of the machine that it sets up. */
	if (host->system.place != DOCTOR_MACHINE && host->system.place != DOCTOR_CHROOT &&
	    !host->bus.is_named)
		return;
	fabric->needs_imex = spans_machines(host);
	if (fabric->needs_imex)
		note_part(fabric, DOCTOR_IMEX, doctor_exists(host->root, "/usr/bin/nvidia-imex"));
	fabric->needs_manager = host->bus.nvswitches.count > 0;
	if (!fabric->needs_manager && has_bridged_cards(host))
		find_bridge(host);
	if (!fabric->needs_manager && !fabric->may_need_manager)
		return;
	fabric->needs_nvlsm = fabric->needs_manager && has_bridged_cards(host);
	gather_manager(host);
	fabric->manager_is_masked = doctor_unit_is_masked(host, "nvidia-fabricmanager.service");
	/* One that runs in a container leaves no file on the host. */
	note_part(fabric, DOCTOR_FABRIC_MANAGER,
		  fabric->has_manager || (host->system.runs_fabric_manager && !host->bus.is_named));
	note_part(fabric, DOCTOR_NVLSM, doctor_exists(host->root, "/opt/nvidia/nvlsm/sbin/nvlsm"));
	note_part(
		fabric, DOCTOR_NSCQ,
		doctor_first_file(
			host, doctor_format("%s/libnvidia-nscq.so.2 /usr/lib64/libnvidia-nscq.so.2",
					    doctor_multiarch_folder(host))));
}
