/* Carries out a plan, so that a failure leaves the host as it was. */
#pragma once

#include "builder/doctor/migrate/journal.h"
#include "builder/doctor/migrate/plan.h"

/* Returns a sentence for each lack of room or of write access that would stop the plan. */
DoctorStrings doctor_migration_problems(const DoctorPlan *plan);
/* Fills in `journal`. After a failure it says why, and rolls back. */
DOCTOR_MUST_CHECK bool doctor_migration_apply(const DoctorPlan *plan, DoctorJournal *journal);
