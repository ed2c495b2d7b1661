/* Compiler attributes that make an ignored failure an error at build time. */
#pragma once

/* Marks each function that can fail, so that ignoring its result does not compile. */
#define DOCTOR_MUST_CHECK __attribute__((warn_unused_result))

/*
 * Discards the result of such a function on purpose, whether it is a bool or a negative errno.
 * GCC would still warn of a cast to void.
 */
static inline void doctor_ignore_failure(long result __attribute__((unused)))
{
}
