/* This header declares the probes that probes.c lists. Each is a GsProbe. */
#pragma once

#include "builder/model/tree.h"

GS_MUST_CHECK bool gs_probe_supported_gpus(const GPtrArray *tree, GsStore *store, char **value,
					   GError **error);
GS_MUST_CHECK bool gs_probe_built_for_cuda(const GPtrArray *tree, GsStore *store, char **value,
					   GError **error);
