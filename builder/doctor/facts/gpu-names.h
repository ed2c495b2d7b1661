/* Finds the cards that a name, an architecture or a PCI id stands for. */
#pragma once

#include "builder/doctor/facts/host.h"

/* Adds those cards to the bus, without an address. Returns NULL, or what is wrong with a name. */
DOCTOR_MUST_CHECK const char *doctor_add_named_cards(const DoctorTables *tables,
						     DoctorStrings typed, DoctorBus *bus);
