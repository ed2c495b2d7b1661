#include "builder/doctor/compat/catalog.h"

#include "builder/doctor/base/version.h"

static void add_line(DoctorCatalog *catalog, DoctorStrings words)
{
	if (words.count < 3 || !doctor_version_valid(words.items[1]))
		return;

	const char **word = words.items;

	if (doctor_equal(word[0], "driver") &&
	    (doctor_equal(word[2], DOCTOR_OPEN) || doctor_equal(word[2], DOCTOR_PROPRIETARY)))
		doctor_push(&catalog->drivers, (DoctorDriver){ word[1], word[2] });
	else if (doctor_equal(word[0], "gpus"))
		doctor_push(&catalog->gpu_lists,
			    (DoctorGpuList){ word[1], { word + 2, words.count - 2 } });
	else if (doctor_equal(word[0], "stack") && doctor_version_valid(word[2]))
		doctor_push_once(&catalog->stacks, word[2]);
	else if (doctor_equal(word[0], "addon") && doctor_version_valid(word[3]))
		doctor_push(&catalog->addons, (DoctorAddon){ word[1], word[2], word[3] });
}

void doctor_catalog_add(DoctorCatalog *catalog, const char *text)
{
	doctor_foreach (line, doctor_lines(text))
		add_line(catalog, doctor_words(*line));
	doctor_version_sort(&catalog->stacks);
}

bool doctor_same_driver(DoctorDriver a, DoctorDriver b)
{
	return doctor_equal(a.version, b.version) && doctor_equal(a.module, b.module);
}

bool doctor_catalog_has(const DoctorCatalog *catalog, DoctorDriver wanted)
{
	doctor_foreach (driver, catalog->drivers)
		if (doctor_same_driver(*driver, wanted))
			return true;
	return false;
}

DoctorStrings doctor_catalog_gpus(const DoctorCatalog *catalog, const char *driver)
{
	doctor_foreach (list, catalog->gpu_lists)
		if (doctor_equal(list->driver, driver))
			return list->devices;
	return (DoctorStrings){ 0 };
}
