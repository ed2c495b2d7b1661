/* Which keys a recipe may have, and of what shape. Code that reads recipes relies on it. */
#pragma once

#include "builder/base/yaml.h"

GS_MUST_CHECK bool gs_schema_check_recipe(const GsYaml *root, GError **error);
GS_MUST_CHECK bool gs_schema_check_formats(const GsYaml *root, GError **error);
