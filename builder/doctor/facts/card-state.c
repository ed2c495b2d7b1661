/* Gathers what the cards need in order to start and to answer. A sleeping card is left asleep. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/card-steps.h"

#define DRIVER_SWITCHES "/proc/driver/nvidia-nvswitch/devices"

enum {
	PAGE = 4096,
	BARS = 6,
	/* These are the flags in sysfs's "resource". */
	BAR_IS_64_BIT = 0x4,
	BAR_IS_MEMORY = 0x200,
	BAR_IS_UNSET = 0x20000000,
	XID_GSP_TIMEOUT = 119,
	XID_GSP_ERROR = 120,
};

static const char *read_in(const DoctorHost *host, const char *folder, const char *name)
{
	return doctor_read_bytes(host->root, doctor_format("%s/%s", folder, name), PAGE, NULL);
}

static const char *card_folder(const DoctorHost *host, const DoctorGpu *gpu)
{
	return doctor_resolve(host->root, doctor_format(DOCTOR_PCI_DEVICES "/%s", gpu->address));
}

/* A kernel without power management has neither file, and puts nothing to sleep. */
static bool is_awake(const DoctorHost *host, const char *folder)
{
	const char *status = read_in(host, folder, "power/runtime_status");
	const char *state = read_in(host, folder, "power_state");

	return (!status || doctor_after(status, "active") || doctor_after(status, "unsupported")) &&
	       (!state || doctor_after(state, "D0") || doctor_after(state, "unknown"));
}

/*
 * Whether the card and its port are awake. Otherwise these wake them: "config" and "current_link_*"
 * in sysfs, and the card's files in /proc/driver/nvidia/gpus.
 */
static bool card_is_awake(const DoctorHost *host, const DoctorGpu *gpu)
{
	const char *path = card_folder(host, gpu);

	return path && is_awake(host, path) && is_awake(host, doctor_folder_name(path));
}

/* A hypervisor answers for the ids itself, so the revision and the class count too. */
static DoctorPciAnswer ask_card(const DoctorHost *host, const char *folder)
{
	enum {
		IDS = 0,
		REVISION_AND_CLASS = 8,
		LENGTH = 12
	};
	static const char ones[] = "\xff\xff\xff\xff";
	size_t length = 0;
	const char *config =
		doctor_read_bytes(host->root, doctor_format("%s/config", folder), LENGTH, &length);

	if (!config || length < LENGTH)
		return DOCTOR_NOT_ASKED;
	return doctor_after(config + IDS, ones) || doctor_after(config + REVISION_AND_CLASS, ones)
		       ? DOCTOR_ALL_ONES
		       : DOCTOR_ANSWERS;
}

/* The kernel may blank a BAR that it cannot place. The registers and the memory come first. */
static const char *find_unassigned_bar(const char *resources)
{
	DoctorStrings lines = doctor_split(resources, "\n");
	int assigned = 0;

	for (size_t bar = 0; bar < BARS && bar < lines.count; bar++) {
		char *rest;
		unsigned long long start = strtoull(lines.items[bar], &rest, 16);
		unsigned long long end = strtoull(rest, &rest, 16);
		unsigned long long flags = strtoull(rest, &rest, 16);

		if (*rest || !doctor_after(lines.items[bar], "0x"))
			return NULL;
		if (!(flags & BAR_IS_MEMORY) && assigned >= 2)
			continue;
		if (!start || end <= start || flags & BAR_IS_UNSET)
			return doctor_format("BAR%zu", bar);
		assigned++;
		bar += (flags & BAR_IS_64_BIT) != 0;
	}
	return NULL;
}

static unsigned long count_fatal_errors(const DoctorHost *host, const char *folder)
{
	const char *total = doctor_field(read_in(host, folder, "aer_dev_fatal"), "TOTAL_ERR_FATAL");

	return total ? strtoul(total, NULL, 10) : 0;
}

/* "information" takes the driver's global lock, which a card with hung firmware holds for long. */
static bool driver_may_block(const DoctorHost *host)
{
	doctor_foreach (event, host->card_state.log.events)
		if (event->kind == DOCTOR_LOG_XID &&
		    (event->code == XID_GSP_TIMEOUT || event->code == XID_GSP_ERROR))
			return true;
	return false;
}

/* The runtime hides other cards' folders, or else leaves out only their nodes. */
static bool is_given(const DoctorHost *host, const DoctorGpu *gpu)
{
	const char *path = doctor_format(DOCTOR_DRIVER_GPUS "/%s/information", gpu->address);
	bool may_ask = card_is_awake(host, gpu) && !driver_may_block(host) &&
		       ask_card(host, card_folder(host, gpu)) != DOCTOR_ALL_ONES;
	const char *minor =
		may_ask ? doctor_field(doctor_read(host->root, path), "Device Minor:") : NULL;

	return doctor_exists(host->root, minor ? doctor_format("/dev/nvidia%s", minor) : path);
}

/* sysfs shows all of the host's cards. They stay unless each node is accounted for. */
static void leave_out_other_cards(DoctorHost *host)
{
	DoctorContainer *container = &host->driver.container;
	__typeof__(host->bus.gpus) given = { 0 };
	DoctorStrings withheld = { 0 };

	doctor_foreach (gpu, host->bus.gpus) {
		if (is_given(host, gpu))
			doctor_push(&given, *gpu);
		else
			doctor_push(&withheld, gpu->address);
	}
	if (given.count == container->card_nodes) {
		host->bus.gpus = given;
		container->withheld = withheld;
	}
}

static void ask_driver(const DoctorHost *host, DoctorGpu *gpu, DoctorCardStatus *card)
{
	const char *text =
		read_in(host, doctor_format(DOCTOR_DRIVER_GPUS "/%s", gpu->address), "information");
	const char *model = doctor_field(text, "Model:"), *bios = doctor_field(text, "Video BIOS:");
	const char *minor = doctor_field(text, "Device Minor:");

	if (model && *model && !doctor_contains(model, "Unknown"))
		gpu->name = model;
	if (minor && *minor && !minor[strspn(minor, "0123456789")])
		card->node = doctor_format("nvidia%s", minor);
	card->shows_video_bios = bios && *bios && *bios != '?';
	card->is_excluded = doctor_equal(doctor_field(text, "GPU Excluded:"), "Yes") ||
			    doctor_equal(doctor_field(text, "Blacklisted:"), "Yes");
}

static void gather_card(DoctorHost *host, DoctorGpu *gpu)
{
	const char *path = card_folder(host, gpu);

	if (!path)
		return;

	const char *port = doctor_folder_name(path);
	DoctorCardStatus card = {
		.gpu = gpu,
		.path = path,
		.unassigned_bar = find_unassigned_bar(read_in(host, path, "resource")),
		.lacks_interrupt_line =
			!gpu->bound_to && doctor_equal(read_in(host, path, "irq"), "0\n"),
		.fatal_errors = count_fatal_errors(host, path) + count_fatal_errors(host, port),
	};

	if (card_is_awake(host, gpu)) {
		card.answer = ask_card(host, path);
		if (card.answer != DOCTOR_ALL_ONES && !driver_may_block(host))
			ask_driver(host, gpu, &card);
	}
	doctor_push(&host->card_state.cards, card);
}

/* Returns the addresses in that folder of the driver's that the bus does not list. */
static DoctorStrings find_unlisted(const DoctorHost *host, const char *folder)
{
	DoctorStrings unlisted = { 0 };

	doctor_foreach (address, doctor_list(host->root, folder))
		if (doctor_contains(*address, ":") &&
		    doctor_is_known_missing(host->root,
					    doctor_format(DOCTOR_PCI_DEVICES "/%s", *address)))
			doctor_push(&unlisted, *address);
	return unlisted;
}

static void gather_lost_switches(DoctorHost *host)
{
	doctor_foreach (nvswitch, host->bus.nvswitches)
		if (card_is_awake(host, nvswitch) &&
		    ask_card(host, card_folder(host, nvswitch)) == DOCTOR_ALL_ONES)
			doctor_push(&host->card_state.lost_switches, nvswitch->address);
}

void doctor_gather_card_state(DoctorHost *host)
{
	DoctorPlace place = host->system.place;

	/* The log tells whether the loaded module can be asked without a hang. */
	if (host->driver.loaded && (place == DOCTOR_MACHINE || place == DOCTOR_CONTAINER))
		doctor_gather_kernel_log(host);
	if (host->driver.container.card_nodes)
		leave_out_other_cards(host);
	doctor_foreach (gpu, host->bus.gpus)
		if (!gpu->passed_through)
			gather_card(host, gpu);
	doctor_name_gpus(host);
	doctor_gather_device_nodes(host);
	if (place != DOCTOR_MACHINE)
		return;
	if (host->bus.visible) {
		host->card_state.lost = find_unlisted(host, DOCTOR_DRIVER_GPUS);
		host->card_state.unlisted_switches = find_unlisted(host, DRIVER_SWITCHES);
	}
	gather_lost_switches(host);
}
