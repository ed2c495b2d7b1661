/* Builds a text file of the project into the program. */
#pragma once

/*
 * Declares `const char name[]` as the text of the file at `path`, from the top of the project, with
 * a NUL after it. A build.mk must list the file as a prerequisite of the object.
 */
#define DOCTOR_EMBED(name, path)                                                                   \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");   \
	extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT */
