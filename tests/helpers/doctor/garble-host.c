/*
 * garble-host ROOT SEED FILE...: spoils each of the host's files in turn, in one way after another,
 * and prints gpu-doctor's JSON reports.
 */
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "tests/helpers/doctor/examine.h"

enum {
	MISSING,
	EMPTY,
	CUT,
	FLIPPED,
	NOISE,
	FOLDER,
	PIPE,
	LOOP,
	WAYS
};

static void spoil(const char *path, const char *original, int way)
{
	static const char awkward[] = "\0\n\t \"'$%{}[]:=.-?09\xff";
	size_t length = 0;
	char *bytes = doctor_read_bytes("", original, 1 << 20, &length);

	if (way == FOLDER || way == PIPE || way == LOOP) {
		int result = way == FOLDER ? mkdir(path, 0755)
			     : way == PIPE ? mkfifo(path, 0644)
					   : symlink(doctor_base_name(path), path);

		assert(result == 0);
		return;
	}
	if (way == MISSING)
		return;
	if (way == EMPTY || way == CUT)
		length = way == CUT && length ? random() % length : 0;
	for (size_t i = 0; way == NOISE && i < length; i++)
		bytes[i] = (char)random();
	for (size_t i = 0; way == FLIPPED && length && i < 1 + length / 200; i++)
		bytes[random() % length] = awkward[random() % (sizeof(awkward) - 1)];

	FILE *file = fopen(path, "w");

	assert(file);
	fwrite(bytes, 1, length, file);
	fclose(file);
}

int main(int argc, char **argv)
{
	assert(argc > 3);
	srandom(strtoul(argv[2], NULL, 10));
	for (int i = 3; i < argc; i++) {
		for (int way = 0; way < WAYS; way++) {
			int result = rename(argv[i], "original");

			assert(result == 0);
			spoil(argv[i], "original", way);

			const DoctorHost *host = gather_host(argv[1]);

			for (Question question = 0; question < QUESTIONS; question++)
				examine_host(host, question, stdout);
			doctor_release_all();
			remove(argv[i]);
			result = rename("original", argv[i]);
			assert(result == 0);
		}
	}
	return 0;
}
