/* Which keys a recipe may have, and of what shape. Code that reads recipes relies on it. */
#pragma once

#include "builder/base/yaml.h"

bool gs_schema_check_recipe(const GsNode *root, GError **error);
bool gs_schema_check_formats(const GsNode *root, GError **error);
