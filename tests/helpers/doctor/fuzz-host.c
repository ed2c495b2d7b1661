/*
 * Fuzzes gpu-doctor's readers under libFuzzer. It runs in a folder that holds ./host and ./files, a
 * list of that host's files. An input's first byte picks one, and the rest replaces its content.
 */
#include <assert.h>
#include <stdint.h>

#include "builder/doctor/base/files.h"
#include "tests/helpers/doctor/examine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[4096];

	if (!size)
		return 0;

	DoctorStrings files = doctor_lines(doctor_read("", "files"));

	snprintf(path, sizeof(path), "%s", files.items[data[0] % files.count]);

	int result = rename(path, "original");
	FILE *file = fopen(path, "w"), *nowhere = fopen("/dev/null", "w");

	assert(result == 0 && file && nowhere);
	fwrite(data + 1, 1, size - 1, file);
	fclose(file);
	examine_host("host", nowhere);
	fclose(nowhere);
	return rename("original", path);
}
