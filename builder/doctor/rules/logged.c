/* Judges what the kernel has logged about the cards and the driver. */
#include "builder/doctor/rules/card-state.h"

#define REBOOT "When running jobs have ended:\nsudo reboot"

enum {
	XID_NO_POWER = 54,
	XID_OFF_BUS = 79,
};

/*
 * These follow the immediate actions in NVIDIA's Xid catalogue. An Xid in neither list warns: a
 * memory error that was contained, a context switch that timed out, or one that is not known.
 */
static const char xids_that_need_reset[] = "46 48 62 64 95 110 119 120 136 140 143 151 155 158";
static const char harmless_xids[] =
	/* An application's fault, which ends only that application. */
	"8 11 13 25 31 32 39 40 41 43 45 60 68 69 70 71 72 75 76 77 80 82 83 84 85 86 88 89 96 97 "
	"98 99 100 101 102 103 104 105 126 127 128 129 130 131 132 133 134 135 139 "
	/* Notices. */
	"14 37 38 44 66 67 93 106 107 108 121 137 141 152 153 162 163 "
	/* NVLink's, unless the message calls them fatal. */
	"144 145 146 147 148 149 150";
static const char xids_that_say_if_fatal[] = "74 144 145 146 147 148 149 150 154";

static bool is_among(const char *xids, unsigned code)
{
	return doctor_has(doctor_words(xids), doctor_format("%u", code));
}

static bool is_in_slot(const char *address, const char *slot)
{
	return doctor_after(doctor_after(address, slot), ".");
}

/* Old drivers name no card, which leaves no doubt only where there is one. */
static const DoctorCardStatus *find_card(const DoctorHost *host, const char *slot)
{
	doctor_foreach (card, host->card_state.cards)
		if (*slot ? is_in_slot(card->gpu->address, slot) : host->bus.gpus.count == 1)
			return card;
	return NULL;
}

/* Whether the card is another's or excluded, or is known to be off the bus without the log. */
static bool is_settled(const DoctorHost *host, const DoctorCardStatus *card, const char *slot)
{
	if (!card && host->system.place == DOCTOR_CONTAINER)
		return true;
	doctor_foreach (gpu, host->bus.gpus)
		if (gpu->passed_through && is_in_slot(gpu->address, slot))
			return true;
	doctor_foreach (address, host->card_state.lost)
		if (is_in_slot(*address, slot))
			return true;
	return card && (card->is_excluded || card->answer == DOCTOR_ALL_ONES);
}

static const char *name_of(const DoctorCardStatus *card, const char *slot)
{
	if (card)
		return doctor_card_at(card);
	return *slot ? doctor_format("GPU at %s.0", slot) : "GPU";
}

static const char *quote(const DoctorKernelEvent *event)
{
	return doctor_format("the kernel has logged \"%s\"", event->text);
}

static const char *reset_remedy(const DoctorCardStatus *card, const DoctorKernelEvent *event)
{
	return !card || doctor_contains(event->text, "Reboot")
		       ? REBOOT
		       : doctor_reset_remedy(card->gpu->address);
}

static void report_xid(DoctorReport *report, const DoctorCardStatus *card,
		       const DoctorKernelEvent *event)
{
	bool needs_reset = is_among(xids_that_need_reset, event->code) ||
			   (event->is_fatal && is_among(xids_that_say_if_fatal, event->code));

	if (needs_reset || !is_among(harmless_xids, event->code))
		doctor_add_card_finding(
			report, card, "gpu-xid", needs_reset ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("The %s %s Xid %u: %s.", name_of(card, event->slot),
				      needs_reset ? "needs a reset after" : "may be faulty after",
				      event->code, quote(event)),
			reset_remedy(card, event));
}

/* The driver logs no success, but a card shows its video BIOS only once it has started. */
static void report_failed_start(DoctorReport *report, const DoctorCardStatus *card,
				const DoctorKernelEvent *event, const char *remedy)
{
	const DoctorHost *host = report->host;
	bool has_run = true;

	doctor_foreach (other, host->card_state.cards)
		has_run &= other->shows_video_bios || (card && other != card);
	has_run &= card || !*event->slot;
	if (has_run && doctor_version_compare(host->driver.loaded, "590") < 0)
		return;
	doctor_add_card_finding(
		report, card, "gpu-init-failed", has_run ? DOCTOR_WARN : DOCTOR_REFUSE,
		doctor_format("The %s has failed to start%s: %s.", name_of(card, event->slot),
			      has_run ? " at least once" : "", quote(event)),
		remedy);
}

/* Other messages follow once a card is gone, and say nothing more. */
static bool has_fallen(const DoctorHost *host, const DoctorKernelEvent *event)
{
	const DoctorCardStatus *card = find_card(host, event->slot);

	if (event->kind == DOCTOR_LOG_UNREACHABLE)
		return !card || !card->gpu->bound_to || card->answer != DOCTOR_ANSWERS;
	return event->kind == DOCTOR_LOG_OFF_BUS ||
	       (event->kind == DOCTOR_LOG_XID && event->code == XID_OFF_BUS);
}

static const DoctorKernelEvent *first_fall(const DoctorHost *host, const char *slot)
{
	doctor_foreach (event, host->card_state.log.events)
		if (doctor_equal(event->slot, slot) && has_fallen(host, event))
			return event;
	return NULL;
}

static void check_cards_event(DoctorReport *report, const DoctorKernelEvent *event)
{
	const DoctorCardStatus *card = find_card(report->host, event->slot);
	const DoctorKernelEvent *fall = first_fall(report->host, event->slot);

	if (is_settled(report->host, card, event->slot))
		return;
	if (fall)
		doctor_report_off_bus(report, card, name_of(card, event->slot), quote(fall));
	else if (event->kind == DOCTOR_LOG_NO_POWER ||
		 (event->kind == DOCTOR_LOG_XID && event->code == XID_NO_POWER))
		report_failed_start(report, card, event,
				    "Power the machine off, and connect all of the card's power "
				    "cables.");
	else if (event->kind == DOCTOR_LOG_INIT_FAILED)
		report_failed_start(report, card, event,
				    "The lines before that one say why. If nothing else is found "
				    "here, power the machine off and on; if it fails again, try "
				    "another driver or have the card serviced.");
	else if (event->kind == DOCTOR_LOG_XID)
		report_xid(report, card, event);
}

/* A switch also logs a fatal error when a guest resets its card. */
static void report_sxid(DoctorReport *report, const DoctorKernelEvent *event)
{
	bool has_guests = false;

	doctor_foreach (gpu, report->host->bus.gpus)
		has_guests |= gpu->passed_through;
	if (event->is_fatal)
		doctor_add_card_finding(
			report, NULL, "gpu-xid", has_guests ? DOCTOR_WARN : DOCTOR_REFUSE,
			doctor_format("The NVSwitch at %s.0 has had a fatal error: %s.",
				      event->slot, quote(event)),
			REBOOT);
}

/* A port that is still in containment has its link down, so its card reads all ones. */
static void report_containment(DoctorReport *report, const DoctorKernelEvent *event)
{
	doctor_foreach (card, report->host->card_state.cards)
		if (card->answer != DOCTOR_ALL_ONES && *event->slot &&
		    doctor_contains(card->path, doctor_format("/%s.", event->slot)))
			doctor_add_card_finding(
				report, card, "pcie-errors", DOCTOR_WARN,
				doctor_format("A port above the %s has cut its link after an "
					      "error: %s.",
					      doctor_card_at(card), quote(event)),
				"Reboot, and check the card's seating, its riser and its power.");
}

static void report_crash(DoctorReport *report, bool is_fatal, const char *message)
{
	doctor_add_finding(report, "driver-crashed", is_fatal ? DOCTOR_REFUSE : DOCTOR_WARN,
			   message, "If it keeps happening, take a later driver. " REBOOT);
}

static void report_coverage(DoctorReport *report)
{
	const DoctorKernelLog *log = &report->host->card_state.log;

	if (log->coverage == DOCTOR_LOG_DENIED)
		doctor_add_finding(report, "kernel-log-unread", DOCTOR_INFO,
				   "The kernel's log is not readable by this user, so Xid errors "
				   "and failed starts were not looked for.",
				   "Run the check as root on the machine itself.");
	else if (log->coverage == DOCTOR_LOG_PARTIAL)
		doctor_add_finding(
			report, "kernel-log-unread", DOCTOR_INFO,
			doctor_format("%s gave only a part of what the kernel has logged since "
				      "the driver was loaded.",
				      log->source),
			"The journal may have the rest, and 'gpu-doctor check --live' asks the "
			"cards themselves.");
}

void doctor_rule_kernel_log(DoctorReport *report)
{
	doctor_foreach (event, report->host->card_state.log.events) {
		if (event->kind == DOCTOR_LOG_OOPS)
			report_crash(report, event->is_fatal,
				     doctor_format("The kernel has had an oops in the module %s, "
						   "which may have left it with locks held.",
						   event->text));
		else if (event->kind == DOCTOR_LOG_LOCKUP)
			report_crash(report, false,
				     doctor_format("A processor has been stuck in the module %s: a "
						   "soft lockup.",
						   event->text));
		else if (event->kind == DOCTOR_LOG_UVM_FATAL)
			report_crash(report, true,
				     doctor_format("CUDA cannot start: %s.", quote(event)));
		else if (event->kind == DOCTOR_LOG_SXID)
			report_sxid(report, event);
		else if (event->kind == DOCTOR_LOG_CONTAINMENT)
			report_containment(report, event);
		else
			check_cards_event(report, event);
	}
	report_coverage(report);
}
