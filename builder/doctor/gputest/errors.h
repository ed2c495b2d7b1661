/* This module gives the likely cause of a CUDA failure, and a remedy. */
#pragma once

#define GPUTEST_RUN_CHECK "Run 'gpu-doctor check', which names the fault and its remedy."
#define GPUTEST_SUSPECT_HARDWARE                                                                   \
	"Look for Xid lines in 'dmesg'. Undo any overclocking, check power and cooling, and "      \
	"replace the card if it goes on."

typedef struct {
	const char *cause, *remedy;
} GputestAdvice;

/* Explains a code of the driver API. The runtime uses the same codes from CUDA 10.1 on. */
GputestAdvice gputest_explain_error(int error);
/* Looks at the host to explain why a driver that loads sees no GPU. */
GputestAdvice gputest_explain_no_gpu(void);
