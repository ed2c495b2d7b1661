/* Groups in the memo. Each job's whole is one of sketches; `offers` holds strings. */
#pragma once

#include "builder/plan/plan.h"
#include "builder/plan/product.h"

/* Completes the group from the memo, if that knows the job and the result is built already. */
bool gs_plan_cache_find_group(const GsPlanOptions *options, const GsProductJob *job, GsGroup *group,
			      GPtrArray *offers);
void gs_plan_cache_add_group(const GsPlanOptions *options, const GsProductJob *job,
			     const GsGroup *group, const GPtrArray *offers);
