#include "builder/doctor/rules/live.h"

#include "builder/doctor/rules/card-state.h"
#include "builder/doctor/rules/live-readings.h"

/* The findings that say why a card does not answer, and why the driver does not. */
#define DEAD_CARD "gpu-off-bus gpu-init-failed gpu-excluded gpu-resources"
#define DEAD_DRIVER                                                                                \
	"no-gpu no-driver reboot-needed driver-mismatch driver-not-loaded module-missing "         \
	"module-blocked initramfs-stale gpu-held-by-other-driver device-node-missing "             \
	"firmware-missing driver-crashed"

#define POWER_CYCLE                                                                                \
	"Look for NVRM lines in the kernel's log, then power the machine off and on. If it "       \
	"happens again, check the card's seating, power and cooling."
#define ASK_ELSEWHERE "Run it as root on the host, outside any container or job."

static bool is_known_dead(const DoctorReport *report, const char *address)
{
	doctor_foreach (finding, report->findings)
		if ((finding->level == DOCTOR_REFUSE || finding->overridden_by) && *address &&
		    doctor_has(doctor_words(DEAD_CARD), finding->id) &&
		    doctor_contains(finding->message, address))
			return true;
	return false;
}

/* These are about this process, and say nothing against the GPU. */
static bool is_denial(int error)
{
	return error == DOCTOR_NVML_NO_PERMISSION || error == DOCTOR_NVML_OPERATING_SYSTEM;
}

static const char *remedy_for_start(const DoctorHost *host, int error)
{
	if (error == DOCTOR_NVML_LIB_RM_VERSION_MISMATCH)
		return "The library and the loaded module are of different versions. Reboot if the "
		       "driver was upgraded; if not, remove the other copy of libnvidia-ml.so.1.";
	if (error == DOCTOR_NVML_DRIVER_NOT_LOADED)
		return "The module is not loaded, or /dev/nvidiactl is missing here, or the "
		       "library "
		       "is the toolkit's stub.";
	if (host->system.place == DOCTOR_CONTAINER)
		return "A container can lose its GPUs when systemd reloads. Start it again, and if "
		       "that does not help, check the host.";
	return POWER_CYCLE;
}

static void report_no_answer(DoctorReport *report, const DoctorLive *live)
{
	const char *message = doctor_format("%s.", live->problem);
	bool is_stuck = live->result == DOCTOR_LIVE_HUNG || live->result == DOCTOR_LIVE_CRASHED;

	if (doctor_refuses_any(report, DEAD_CARD) ||
	    (!is_stuck && doctor_refuses_any(report, DEAD_DRIVER)))
		doctor_add_finding(report, "not-checked", DOCTOR_INFO, message,
				   "That follows from the refusals in this report. Check again "
				   "once it is fixed.");
	else if (live->result == DOCTOR_LIVE_HUNG)
		doctor_add_finding(
			report, "nvml-hangs", DOCTOR_REFUSE, message,
			"Without nvidia-persistenced many GPUs are slow to start: run it, "
			"or raise --timeout. Otherwise the driver is stuck, and the "
			"machine needs a reboot.");
	else if (live->result == DOCTOR_LIVE_CRASHED)
		doctor_add_finding(
			report, "nvml-failed", DOCTOR_REFUSE, message,
			"If nvidia-smi crashes too, reinstall the driver's libraries, and "
			"reboot.");
	else if (live->result == DOCTOR_LIVE_NO_LIBRARY)
		doctor_add_finding(
			report, "nvml-failed", DOCTOR_WARN, message,
			"No GPU was asked. The library comes with the driver; a container "
			"gets it with the driver's 'utility' capability.");
	else if (is_denial(live->error))
		doctor_add_finding(report, "nvml-failed", DOCTOR_WARN, message, ASK_ELSEWHERE);
	else
		doctor_add_finding(report, "nvml-failed", DOCTOR_REFUSE, message,
				   remedy_for_start(report->host, live->error));
}

static void report_failure(DoctorReport *report, DoctorLiveCard card)
{
	const DoctorLiveGpu *gpu = card.gpu;
	int error = gpu->failure.error;
	const char *cause =
		doctor_format("%s gives %s", gpu->failure.call, doctor_nvml_error_name(error));

	if (error == DOCTOR_NVML_GPU_IS_LOST)
		doctor_add_finding(report, "gpu-off-bus", DOCTOR_REFUSE,
				   doctor_format("%s is lost: %s.", card.title, cause),
				   POWER_CYCLE);
	else if (error == DOCTOR_NVML_RESET_REQUIRED)
		doctor_add_finding(report, "gpu-needs-reset", DOCTOR_REFUSE,
				   doctor_format("%s needs a reset: %s.", card.title, cause),
				   doctor_reset_remedy(card.id));
	else if (is_denial(error))
		doctor_add_finding(report, "not-checked", DOCTOR_INFO,
				   doctor_format("%s is not %saccessible to this process: %s.",
						 card.title, gpu->opened ? "fully " : "", cause),
				   ASK_ELSEWHERE);
	else if (gpu->opened)
		doctor_add_finding(
			report, "nvml-failed", DOCTOR_WARN,
			doctor_format("%s could not be checked in full: %s.", card.title, cause),
			"'gpu-doctor test' shows whether it still computes.");
	else
		doctor_add_finding(report, "nvml-failed", DOCTOR_REFUSE,
				   doctor_format("%s does not answer: %s.", card.title, cause),
				   error == DOCTOR_NVML_INSUFFICIENT_POWER
					   ? "Power the machine off, and attach all of the card's "
					     "power cables."
					   : POWER_CYCLE);
}

static DoctorLiveCard card_at(const DoctorLiveGpu *gpu, const char *address)
{
	return (DoctorLiveCard){ gpu, doctor_format("The GPU at %s", address), address };
}

/*
 * NVML gives no address for a GPU that it cannot open. It is one of those that are absent, unless a
 * closed node explains a denial.
 */
static bool is_among_absent(const DoctorLive *live, const DoctorLiveGpu *gpu)
{
	return live->absent.count && !*gpu->address && gpu->failure.error &&
	       !(is_denial(gpu->failure.error) && live->closed.count);
}

static void check_gpu(DoctorReport *report, const DoctorLive *live, const DoctorLiveGpu *gpu)
{
	const char *index = doctor_format("%td", gpu - live->gpus.items);
	DoctorLiveCard card =
		*gpu->address ? card_at(gpu, gpu->address)
			      : (DoctorLiveCard){ gpu, doctor_format("GPU %s", index), index };

	if (is_known_dead(report, gpu->address))
		return;
	if (gpu->failure.error && !is_among_absent(live, gpu))
		report_failure(report, card);
	doctor_rule_readings(report, card);
}

/* NVML and sysfs both list the cards in the order of their addresses. */
static void check_absent(DoctorReport *report, const DoctorLive *live)
{
	DOCTOR_ARRAY(const DoctorLiveGpu *) failed = { 0 };

	doctor_foreach (gpu, live->gpus)
		if (is_among_absent(live, gpu))
			doctor_push(&failed, gpu);
	for (size_t i = 0; i < live->absent.count; i++) {
		const char *address = live->absent.items[i];

		if (is_known_dead(report, address))
			continue;
		if (failed.items && failed.count == live->absent.count)
			report_failure(report, card_at(failed.items[i], address));
		else
			doctor_add_finding(report, "nvml-failed", DOCTOR_REFUSE,
					   doctor_format("The driver holds the GPU at %s, and NVML "
							 "does not show it.",
							 address),
					   POWER_CYCLE);
	}
}

static void report_unasked(DoctorReport *report, const DoctorLive *live)
{
	bool asked_any = false;

	doctor_foreach (gpu, live->gpus)
		asked_any |= gpu->opened;
	if (live->closed.count)
		doctor_add_finding(report, "not-checked", asked_any ? DOCTOR_INFO : DOCTOR_WARN,
				   doctor_format("These GPUs are not accessible to this process, "
						 "and were not asked: %s.",
						 doctor_join(live->closed, ", ")),
				   ASK_ELSEWHERE);
	else if (!asked_any && !doctor_count_findings(report, DOCTOR_REFUSE))
		doctor_add_finding(report, "not-checked", DOCTOR_WARN,
				   "NVML shows no GPU that this process may use.", ASK_ELSEWHERE);
}

void doctor_rule_live(DoctorReport *report, const DoctorLive *live)
{
	report->live = live;
	if (live->result != DOCTOR_LIVE_ANSWERED)
		report_no_answer(report, live);
	doctor_foreach (gpu, live->gpus)
		check_gpu(report, live, gpu);
	check_absent(report, live);
	if (live->result == DOCTOR_LIVE_ANSWERED)
		report_unasked(report, live);
}
