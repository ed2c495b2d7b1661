/* Puts the cards that an image is for in the place of those of the machine that builds it. */
#include <strings.h>

#include "builder/doctor/facts/gather.h"
#include "builder/doctor/facts/gpu-names.h"

void doctor_gather_named_cards(DoctorHost *host)
{
	DoctorSettings *settings = &host->settings;
	DoctorBus *bus = &settings->named_bus;
	DoctorStrings cards = { 0 };

	doctor_foreach (name, settings->gpus) {
		if (strcasecmp(*name, "nvswitch") == 0)
			doctor_push(&bus->nvswitches, (DoctorGpu){ .address = "" });
		else
			doctor_push(&cards, *name);
	}

	const char *problem = doctor_add_named_cards(&host->tables, cards, bus);

	if (!problem && settings->gpus.count && !bus->gpus.count)
		problem = "name the cards too, as in 'h100, nvswitch'";
	if (problem)
		settings->gpus_problem = doctor_format("%s: %s", settings->gpus_source, problem);
	bus->visible = bus->gpus.count > 0;
	bus->is_named = true;
}

/*
 * doctor.conf travels with the image, so it gives way to the cards of any booted machine. The
 * variable is meant for one command, and gives way only to cards that the driver holds.
 */
static bool has_own_cards(const DoctorHost *host)
{
	bool is_variable = doctor_equal(host->settings.gpus_source, DOCTOR_GPUS_VARIABLE);

	if (host->driver.origin == DOCTOR_FROM_OUTSIDE)
		return true;
	doctor_foreach (gpu, host->bus.gpus)
		if (host->system.place == DOCTOR_MACHINE &&
		    (!is_variable || doctor_equal(gpu->bound_to, "nvidia")))
			return true;
	return false;
}

void doctor_use_named_cards(DoctorHost *host)
{
	if (!host->settings.gpus.count || has_own_cards(host))
		return;
	host->bus = host->settings.named_bus;
	host->card_state.cards.count = 0;
	host->fabric = (DoctorFabric){ 0 };
	doctor_gather_fabric(host);
}
