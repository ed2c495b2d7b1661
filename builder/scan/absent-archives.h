/* This module names the archives that a CUDA release lists, but that the administrator lacks. */
#pragma once

#include "builder/scan/checksums.h"
#include "builder/scan/scan.h"

/* Gives a notice for each release of which this scan has read a part. */
void gs_note_absent_archives(const GsScanner *scanner, GsChecksums *checksums,
			     const GPtrArray *downloads);
