/* Judges the host's cards, and whether a driver serves them. */
#include "builder/doctor/rules/rules.h"

enum {
	FIRST_ID_AFTER_PRE_CUDA_CARDS = 0x0800
};

static DoctorCard describe_card(const DoctorGpu *gpu)
{
	DoctorCard card = { .id = doctor_format("%04x", gpu->device), .chip = gpu->chip };
	const char *name = gpu->name;

	if (!name && card.chip)
		name = doctor_format("%s %s", doctor_cell(card.chip, "arch"),
				     doctor_cell(card.chip, "chip"));
	card.label = doctor_format("%s (10de:%s)", name ? name : "GPU", card.id);
	return card;
}

static bool predates_cuda(const DoctorGpu *gpu, DoctorCard card)
{
	return !card.chip && gpu->device < FIRST_ID_AFTER_PRE_CUDA_CARDS;
}

DoctorCards doctor_cards(const DoctorHost *host)
{
	DoctorCards cards = { 0 };
	DoctorStrings counted = { 0 };

	doctor_foreach (gpu, host->bus.gpus) {
		if (gpu->passed_through || doctor_has(counted, doctor_format("%04x", gpu->device)))
			continue;

		DoctorCard card = describe_card(gpu);

		doctor_push(&counted, card.id);
		if (!predates_cuda(gpu, card))
			doctor_push(&cards, card);
	}
	return cards;
}

void doctor_rule_gpu_present(DoctorReport *report, const char *remedy)
{
	const DoctorHost *host = report->host;

	if (!host->bus.visible)
		doctor_add_finding(
			report, "no-pci-bus", DOCTOR_WARN,
			"The PCI bus is not visible, or not all of it, so the GPUs cannot be "
			"checked.",
			"Run the check again on the booted machine.");
	else if (!doctor_cards(host).count)
		doctor_add_finding(
			report, "no-gpu", DOCTOR_REFUSE,
			host->bus.gpus.count
				? "No NVIDIA GPU on the PCI bus is free for CUDA on this host."
				: "There is no NVIDIA GPU on the PCI bus.",
			remedy);
}

static DoctorLevel level_for(DoctorAnswer objection)
{
	return objection.confirmed ? DOCTOR_REFUSE : DOCTOR_WARN;
}

static void check_pair(DoctorReport *report, DoctorCard older, DoctorCard newer)
{
	static const char remedy[] = "One driver serves all cards of a host. Move one of them to "
				     "another machine, or pass it through to a virtual one.";
	DoctorAnswer answer = doctor_compat_card_for_card(older.chip, newer.chip);

	if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "no-common-driver", level_for(answer),
			doctor_format("No one driver serves both cards: the last branch for the "
				      "%s is %s, and the %s needs %s or later.",
				      older.label, answer.limit, newer.label,
				      doctor_cell(newer.chip, "first_driver")),
			remedy);
	else if (answer.support == DOCTOR_WRONG_MODULE)
		doctor_add_finding(
			report, "no-common-driver", level_for(answer),
			doctor_format("No one driver serves both cards: the %s needs the "
				      "proprietary kernel modules, and the %s the open ones.",
				      older.label, newer.label),
			remedy);
}

void doctor_rule_cards(DoctorReport *report)
{
	DoctorCards cards = doctor_cards(report->host);

	doctor_foreach (gpu, report->host->bus.gpus) {
		DoctorCard card = describe_card(gpu);

		if (gpu->passed_through)
			doctor_add_finding(
				report, "gpu-passed-through", DOCTOR_INFO,
				doctor_format("The %s at %s is reserved for a virtual machine by "
					      "%s, and is left out.",
					      card.label, gpu->address, gpu->bound_to),
				"Install the stack inside that virtual machine.");
		else if (predates_cuda(gpu, card))
			doctor_add_finding(
				report, "gpu-without-cuda", DOCTOR_WARN,
				doctor_format("The %s is older than CUDA.", card.label),
				"It loses its driver when nouveau is turned off; connect the "
				"screen to another adapter.");
		else if (!card.chip)
			doctor_add_finding(
				report, "gpu-unknown", DOCTOR_WARN,
				doctor_format("The %s is not in the compatibility tables.",
					      card.label),
				"Take the newest driver and toolkit, then try them:\n"
				"gpu-doctor test");
	}
	doctor_foreach (older, cards)
		doctor_foreach (newer, cards)
			check_pair(report, *older, *newer);
}

/* Returns the ids in the driver's own list of GPUs, or none when it has no list. */
static DoctorStrings listed_gpus(const DoctorHost *host, const char *driver)
{
	DoctorStrings offered = doctor_catalog_gpus(&host->offered, driver);

	return offered.count ? offered : doctor_catalog_gpus(&host->installed, driver);
}

/* A driver for this card alone would stop another, which no-common-driver says. */
static const char *unless_it_stops_another(const DoctorHost *host, DoctorCard card,
					   const char *remedy)
{
	doctor_foreach (other, doctor_cards(host))
		if (doctor_compat_objects(doctor_compat_card_for_card(card.chip, other->chip)) ||
		    doctor_compat_objects(doctor_compat_card_for_card(other->chip, card.chip)))
			return doctor_format("A driver for it would not serve the %s. Move one of "
					     "them to another machine.",
					     other->label);
	return remedy;
}

static void check_age(DoctorReport *report, DoctorCard card, const char *driver)
{
	DoctorStrings list = listed_gpus(report->host, driver);
	bool listed = doctor_has(list, card.id);
	DoctorAnswer answer = doctor_compat_driver_for_card(driver, card.chip, listed);

	if (answer.support == DOCTOR_TOO_NEW)
		doctor_add_finding(
			report, "gpu-dropped", level_for(answer),
			doctor_format("Driver %s no longer supports the %s; its last branch is %s.",
				      driver, card.label, answer.limit),
			unless_it_stops_another(report->host, card,
						doctor_format("Use a driver of branch %s or older.",
							      answer.limit)));
	else if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "driver-older-than-gpu", level_for(answer),
			doctor_format("Driver %s is older than the %s and %s drive it; the first "
				      "to name it is %s.",
				      driver, card.label, answer.confirmed ? "cannot" : "may not",
				      answer.limit),
			unless_it_stops_another(
				report->host, card,
				doctor_format("Use driver %s or later.", answer.limit)));
	else if (list.count && !listed)
		doctor_add_finding(
			report, "gpu-unlisted", DOCTOR_WARN,
			doctor_format("Driver %s does not list the %s, so support is unknown.",
				      driver, card.label),
			"NVIDIA's lists have gaps. Once it is installed, try it:\ngpu-doctor test");
}

static void check_flavour(DoctorReport *report, DoctorCard card, const char *module)
{
	DoctorAnswer answer = doctor_compat_module_for_card(module, card.chip);

	if (doctor_compat_objects(answer))
		doctor_add_finding(report, "module-flavour", level_for(answer),
				   doctor_format("The %s kernel modules do not drive the %s.",
						 module, card.label),
				   unless_it_stops_another(
					   report->host, card,
					   doctor_format("Use the %s modules.", answer.limit)));
}

void doctor_rule_driver_fits_cards(DoctorReport *report, DoctorDriver driver)
{
	DoctorAnswer module = doctor_compat_module_for_driver(&report->host->tables, driver);

	doctor_foreach (card, doctor_cards(report->host)) {
		check_age(report, *card, driver.version);
		check_flavour(report, *card, driver.module);
	}
	if (doctor_compat_objects(module))
		doctor_add_finding(
			report, "module-flavour", level_for(module),
			doctor_format("Driver %s has no open kernel modules.", driver.version),
			"Use the proprietary modules.");
}
