/* Loads the compatibility tables of specs/compat, for the questions of doctor/compat/compat.h. */
#pragma once

#include "builder/base/specs.h"
#include "builder/doctor/compat/compat.h"

/*
 * Fills `tables`, with a lab's own table in place of the built-in one. A damaged table is an error.
 * The rows live until the program ends, and are not freed. Only the main thread may call this.
 */
GS_MUST_CHECK bool gs_compat_tables_load(const GsSpecs *specs, DoctorTables *tables,
					 GError **error);
