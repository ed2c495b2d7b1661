/* Guesses which command, option or setting a mistyped name was meant to be. */
#pragma once

#include <glib.h>

/* Returns "; did you mean X?" for the closest of the `known` strings, or "" if none is close. */
char *gs_suggestion(const char *typed, const GPtrArray *known);
