/* Runs the steps that gather a host's facts. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"

static void gather_last_test(DoctorHost *host)
{
	DoctorStrings words =
		doctor_words(doctor_read_line(host->root, "/var/lib/gpu-stack/last-test"));

	if (words.count >= 3)
		host->last_test = (DoctorLastTest){
			.result = words.items[0],
			.driver = words.items[1],
			.when = strtoll(words.items[2], NULL, 10),
			.summary = doctor_join((DoctorStrings){ words.items + 3, words.count - 3 },
					       " "),
		};
}

DoctorHost *doctor_host_gather_real(const char *root)
{
	DoctorHost *host = doctor_alloc(sizeof(*host));

	host->root = root;
	doctor_gather_tables(host);
	doctor_catalog_add(&host->offered, doctor_read(root, DOCTOR_CATALOG));
	/* dpkg and rpm keep a file they are unpacking under a longer name. */
	doctor_foreach (path, doctor_glob(root, DOCTOR_INSTALLED_FOLDER "/*"))
		if (!doctor_contains(*path, ".dpkg-") && !doctor_contains(*path, ";"))
			doctor_catalog_add(&host->installed, doctor_read(root, *path));
	doctor_gather_settings(host);
	doctor_gather_distribution(host);
	doctor_gather_place(host);
	doctor_gather_architecture(host);
	doctor_gather_system(host);
	doctor_gather_named_cards(host);
	doctor_gather_bus(host);
	doctor_gather_kernels(host);
	doctor_gather_path_entries(host);
	doctor_gather_libraries(host);
	doctor_gather_driver(host);
	doctor_gather_card_state(host);
	doctor_gather_fabric(host);
	doctor_gather_configuration(host);
	doctor_gather_secure_boot(host);
	doctor_gather_toolkits(host);
	doctor_gather_moves(host);
	return host;
}

DoctorHost *doctor_host_gather(const char *root)
{
	DoctorHost *host = doctor_host_gather_real(root);

	doctor_use_named_cards(host);
	return host;
}

void doctor_gather_health(DoctorHost *host)
{
	/* For a loaded module the log has been read already. */
	if (host->system.place == DOCTOR_MACHINE && host->driver.origin && !host->driver.loaded)
		doctor_gather_kernel_log(host);
	doctor_gather_module_files(host);
	doctor_gather_module_signers(host);
	doctor_gather_integrity(host);
	doctor_gather_build_tools(host);
	doctor_gather_subscription(host);
	gather_last_test(host);
}
