#include "builder/doctor/rules/live-readings.h"

#include "builder/doctor/rules/card-state.h"

#define REPLACE "No reset repairs that. Take the card out of service, and have it replaced."

bool doctor_refuses_any(const DoctorReport *report, const char *ids)
{
	doctor_foreach (finding, report->findings)
		if (finding->level == DOCTOR_REFUSE && doctor_has(doctor_words(ids), finding->id))
			return true;
	return false;
}

static void check_ecc(DoctorReport *report, DoctorLiveCard card)
{
	long long recent = card.gpu->ecc_volatile.value, ever = card.gpu->ecc_aggregate.value;

	if (card.gpu->sram_threshold_exceeded.value)
		doctor_add_finding(report, "ecc-errors", DOCTOR_REFUSE,
				   doctor_format("%s has had more uncorrected errors in its SRAM "
						 "than NVIDIA's threshold allows.",
						 card.title),
				   REPLACE);
	else if (recent)
		doctor_add_finding(
			report, "ecc-errors", DOCTOR_REFUSE,
			doctor_format("%s has had %lld uncorrected ECC error%s since the "
				      "driver started.",
				      card.title, recent, recent == 1 ? "" : "s"),
			card.gpu->remap_failed.value ? REPLACE : doctor_reset_remedy(card.id));
	/* That count outlives the repair, so it says nothing about the card as it is now. */
	else if (ever)
		doctor_add_finding(report, "ecc-errors", DOCTOR_INFO,
				   doctor_format("%s has had %lld uncorrected ECC error%s in its "
						 "life%s.",
						 card.title, ever, ever == 1 ? "" : "s",
						 card.gpu->ecc_volatile.known
							 ? ", and none since the driver started"
							 : ""),
				   "");
}

static void check_repairs(DoctorReport *report, DoctorLiveCard card)
{
	const DoctorLiveGpu *gpu = card.gpu;

	if (gpu->remap_failed.value)
		doctor_add_finding(
			report, "row-remap-failed", DOCTOR_REFUSE,
			doctor_format("%s could not remap a faulty row of its memory.", card.title),
			REPLACE);
	else if (gpu->remap_pending.value || gpu->retirement_pending.value)
		doctor_add_finding(report, "row-remap-pending", DOCTOR_REFUSE,
				   doctor_format("%s has a faulty %s at its next reset.",
						 card.title,
						 gpu->remap_pending.value
							 ? "row of memory that will be remapped"
							 : "page of memory that will be retired"),
				   doctor_reset_remedy(card.id));
}

static void check_fabric(DoctorReport *report, DoctorLiveCard card)
{
	static const char remedy[] =
		"Fabric manager may still be starting. If not, /var/log/fabricmanager.log says "
		"why, on the machine that holds the NVSwitches.";
	const DoctorLiveGpu *gpu = card.gpu;
	int status = (int)gpu->fabric_status.value;

	if (!gpu->fabric_state.known ||
	    doctor_refuses_any(report, "fabric-manager-missing fabric-manager-mismatch "
				       "fabric-manager-stopped"))
		return;
	if (gpu->fabric_state.value < DOCTOR_FABRIC_COMPLETED)
		doctor_add_finding(
			report, "fabric-not-ready", DOCTOR_REFUSE,
			doctor_format("%s has not joined the NVLink fabric (%s), so CUDA "
				      "fails with error 802.",
				      card.title, doctor_fabric_state_name(gpu->fabric_state)),
			remedy);
	else if (status)
		doctor_add_finding(report, "fabric-not-ready",
				   status == DOCTOR_NVML_NOT_SUPPORTED ? DOCTOR_WARN
								       : DOCTOR_REFUSE,
				   doctor_format("%s failed to join the NVLink fabric: %s.",
						 card.title, doctor_nvml_error_name(status)),
				   remedy);
	else if (gpu->fabric_degraded.value)
		doctor_add_finding(
			report, "fabric-not-ready", DOCTOR_WARN,
			doctor_format("%s has less than its full NVLink bandwidth.", card.title),
			"'nvidia-smi nvlink --status' shows which links are down.");
}

/* Returns why a narrow link may be as it should be, or NULL. */
static const char *excuse_for_link(const DoctorLiveGpu *gpu)
{
	enum {
		FIRST_IDLE_STATE = 5,
		LAST_IDLE_STATE = 15
	};
	long long state = gpu->performance_state.value;

	/* Laptops turn lanes off to save power. Cards with ECC are not built for them. */
	if (state >= FIRST_IDLE_STATE && state <= LAST_IDLE_STATE && !gpu->ecc_volatile.known)
		return "It is idle, and may have turned lanes off. Check again under load.";
	/* Many servers, those of clouds too, give a card half of its lanes. */
	if (!gpu->slot_width.known && gpu->link_width.value * 2 >= gpu->max_link_width.value)
		return "The slot cannot be seen from here, and may have no more.";
	return NULL;
}

/* A narrow link is slow but works, so it is never refused. Its speed drops on an idle card. */
static void check_link(DoctorReport *report, DoctorLiveCard card)
{
	const DoctorLiveGpu *gpu = card.gpu;
	long long width = gpu->link_width.value, possible = gpu->max_link_width.value;

	if (gpu->slot_width.known && gpu->slot_width.value < possible)
		possible = gpu->slot_width.value;
	if (!width || width >= possible)
		return;

	const char *excuse = excuse_for_link(gpu);

	doctor_add_finding(
		report, "pcie-link-narrow", excuse ? DOCTOR_INFO : DOCTOR_WARN,
		doctor_format("%s has a PCIe link of x%lld, and %s x%lld.", card.title, width,
			      gpu->slot_width.known ? "both card and slot can do"
						    : "the card can do",
			      possible),
		excuse ? excuse
		       : "Copies to and from it are slower. Unless the slot is wired for fewer "
			 "lanes, power the machine off, and reseat the card and its riser.");
}

static const char *recovery_remedy(DoctorLiveCard card)
{
	switch (card.gpu->recovery_action.value) {
	case DOCTOR_RECOVERY_RESET:
	case DOCTOR_RECOVERY_DRAIN_AND_RESET:
		return doctor_reset_remedy(card.id);
	case DOCTOR_RECOVERY_DRAIN_P2P:
		return "Stop the jobs that use several GPUs, and check again.";
	case DOCTOR_RECOVERY_IMEX:
		return "Stop the jobs that span machines, and restart nvidia-imex on each of them.";
	default:
		return "Reboot. If the fault comes back, power the machine off and on:\nsudo "
		       "reboot";
	}
}

static void check_recovery_action(DoctorReport *report, DoctorLiveCard card)
{
	DoctorReading action = card.gpu->recovery_action;

	if (action.value != DOCTOR_RECOVERY_NONE)
		doctor_add_finding(report, "gpu-needs-reset", DOCTOR_REFUSE,
				   doctor_format("%s has had a fault, and the driver asks for the "
						 "recovery action '%s'.",
						 card.title, doctor_recovery_action_name(action)),
				   recovery_remedy(card));
}

static void check_mig(DoctorReport *report, DoctorLiveCard card)
{
	/* A container sees only the instances that it was given. */
	bool sees_all = report->host->system.place != DOCTOR_CONTAINER;

	if (card.gpu->mig_instances.known && !card.gpu->mig_instances.value)
		doctor_add_finding(
			report, "mig-without-instances", sees_all ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("%s is in MIG mode and has no instance%s, so CUDA cannot use "
				      "it.",
				      card.title, sees_all ? "" : " in this container"),
			doctor_format("Instances do not outlast a reboot. On the host, make them "
				      "again with 'nvidia-smi mig', or turn MIG off:\n"
				      "sudo nvidia-smi -i %s -mig 0",
				      card.id));
}

void doctor_rule_readings(DoctorReport *report, DoctorLiveCard card)
{
	check_ecc(report, card);
	check_repairs(report, card);
	check_fabric(report, card);
	check_link(report, card);
	check_recovery_action(report, card);
	check_mig(report, card);
}
