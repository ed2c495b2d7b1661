/* Runs gpu-doctor's rules and reports inside a test program, without its commands. */
#pragma once

#include <stdio.h>

/* Asks every question about the host below `root`, writes its JSON reports, and frees all. */
void examine_host(const char *root, FILE *reports);
