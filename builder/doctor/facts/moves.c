/* Gathers what changes of driver have left behind: an unfinished move, and updates that failed. */
#include "builder/doctor/facts/gather.h"

static const char *version_setting(const char *text, const char *key)
{
	const char *value = doctor_setting(text, key);

	return doctor_version_valid(value) ? value : NULL;
}

void doctor_gather_moves(DoctorHost *host)
{
	const char *journal = doctor_read(host->root, DOCTOR_JOURNAL);
	const char *failed = doctor_read(host->root, DOCTOR_FAILED_UPDATES);
	const char *step = doctor_setting(journal, "step");

	/* The steps before these change nothing that is in use. */
	host->move.is_unfinished = doctor_equal(step, "switch") || doctor_equal(step, "undo");
	host->move.from = version_setting(journal, "from");
	host->move.to = version_setting(journal, "to");
	doctor_foreach (line, doctor_lines(failed)) {
		DoctorStrings words = doctor_words(*line);

		if (words.count >= 2 && doctor_version_valid(words.items[0]))
			doctor_push(&host->move.failed_updates,
				    (DoctorDriver){ words.items[0], words.items[1], false });
	}
}
