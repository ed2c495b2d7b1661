/* This module reads from a stored ELF file its class, machine, soname and needed libraries. */
#pragma once

#include "builder/store/store.h"

/* Sets member->elf unless the content only starts like ELF. Fails only if the store does. */
GS_MUST_CHECK bool gs_elf_examine(GsStore *store, GsMember *member, GError **error);
