/* This module runs one function on each element of an array, on several threads. */
#pragma once

#include "builder/base/error.h"

typedef bool GsParallelWork(void *item, void *context, GError **error);

/*
 * Starts the items in the array's order, on at most `threads` threads, of which the caller's is
 * one. Once an item has failed no more are started. The error is that of the earliest item that
 * failed, so it does not depend on the number of threads.
 */
GS_MUST_CHECK bool gs_parallel_for(const GPtrArray *items, unsigned threads, GsParallelWork *work,
				   void *context, GError **error);
