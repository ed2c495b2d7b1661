/* Judges whether the cards can start and answer. */
#include "builder/doctor/rules/card-state.h"

#define UNLISTED "the driver still has it, and the bus does not list it"

static void check_resources(DoctorReport *report, const DoctorCardStatus *card)
{
	const DoctorHost *host = report->host;
	bool is_logged = false;

	if (card->unassigned_bar)
		doctor_add_card_finding(
			report, card, "gpu-resources", DOCTOR_REFUSE,
			doctor_format(
				"The %s has been given no address for %s, so it cannot start.",
				doctor_card_at(card), card->unassigned_bar),
			"In the firmware's setup, turn Above 4G Decoding on and CSM off, or boot "
			"with pci=realloc. A virtual machine needs UEFI and a larger 64-bit MMIO "
			"window.");
	doctor_foreach (event, host->card_state.log.events)
		is_logged |= event->kind == DOCTOR_LOG_NO_INTERRUPT;
	/* A card with MSI-X needs no line, so only the driver's word makes this sure. */
	if (card->lacks_interrupt_line && (is_logged || host->bus.nvidia_driver_registered))
		doctor_add_card_finding(
			report, card, "gpu-resources", is_logged ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("The %s has been given no interrupt, and the driver has not "
				      "taken it.",
				      doctor_card_at(card)),
			"Boot without acpi=off, noapic and pci=noacpi, or have the firmware assign "
			"it an IRQ.");
}

static void check_card(DoctorReport *report, const DoctorCardStatus *card)
{
	if (card->answer == DOCTOR_ALL_ONES) {
		doctor_report_off_bus(report, card, doctor_card_at(card),
				      "its configuration space reads all ones");
		return;
	}
	check_resources(report, card);
	if (card->fatal_errors)
		doctor_add_card_finding(
			report, card, "pcie-errors", DOCTOR_WARN,
			doctor_format("The PCIe link of the %s has had fatal errors since the "
				      "boot: %lu.",
				      doctor_card_at(card), card->fatal_errors),
			"Check the card's seating, its riser and its power. The count starts again "
			"at the next boot.");
}

/* A site excludes a broken card in order to go on with the others. */
static void check_exclusions(DoctorReport *report)
{
	const DoctorCardState *state = &report->host->card_state;
	bool has_other = false;

	doctor_foreach (card, state->cards)
		has_other |= !card->is_excluded;
	doctor_foreach (card, state->cards)
		if (card->is_excluded)
			doctor_add_card_finding(
				report, card, "gpu-excluded",
				has_other ? DOCTOR_WARN : DOCTOR_REFUSE,
				doctor_format("The driver has been told to exclude the %s, so no "
					      "program can use it.",
					      doctor_card_at(card)),
				"To use it, take its UUID out of the module option "
				"NVreg_ExcludedGpus, rebuild the initramfs and reboot.");
}

/* The module takes the switches before the cards. A host may keep both for its guests. */
static bool should_have_switches(const DoctorHost *host)
{
	doctor_foreach (nvswitch, host->bus.nvswitches)
		if (doctor_after(nvswitch->bound_to, "nvidia"))
			return true;
	doctor_foreach (gpu, host->bus.gpus)
		if (doctor_equal(gpu->bound_to, "nvidia"))
			return host->driver.loaded && host->system.place == DOCTOR_MACHINE;
	return false;
}

/* Fabric manager does not start with part of a board. */
static void check_switches(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	doctor_foreach (address, host->card_state.unlisted_switches)
		doctor_report_off_bus(report, NULL, doctor_format("NVSwitch at %s", *address),
				      UNLISTED);
	doctor_foreach (nvswitch, host->bus.nvswitches) {
		const char *name = doctor_format("NVSwitch at %s", nvswitch->address);

		if (doctor_has(host->card_state.lost_switches, nvswitch->address))
			doctor_report_off_bus(report, NULL, name,
					      "its configuration space reads all ones");
		else if (!nvswitch->bound_to && should_have_switches(host))
			doctor_add_card_finding(
				report, NULL, "gpu-unclaimed", DOCTOR_REFUSE,
				doctor_format("The driver has not taken the %s.", name),
				"The kernel's log says why:\nsudo dmesg | grep -i nvswitch");
	}
}

void doctor_rule_card_state(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	DoctorPlace place = host->system.place;

	if (place != DOCTOR_MACHINE &&
	    !(place == DOCTOR_CONTAINER && doctor_device_node(host, "nvidiactl")))
		return;
	doctor_foreach (card, host->card_state.cards)
		if (!card->is_excluded)
			check_card(report, card);
	doctor_foreach (address, host->card_state.lost)
		doctor_report_off_bus(report, NULL, doctor_format("GPU at %s", *address), UNLISTED);
	check_switches(report);
	check_exclusions(report);
	doctor_rule_kernel_log(report);
	doctor_rule_module_files(report);
}
