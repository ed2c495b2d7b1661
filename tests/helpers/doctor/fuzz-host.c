/*
 * Fuzzes gpu-doctor's readers and rules under libFuzzer. It runs in a folder that holds hosts, and
 * ./files, a list of their files. An input's first two bytes pick a file, the third picks the
 * question and the form of its answer, and the rest replaces the file's content.
 */
#include <assert.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "tests/helpers/doctor/examine.h"
#include "tests/helpers/doctor/file-cache.h"

enum {
	HEADER = 3,
	/* JSON tries every known driver and toolkit on the host, which takes most of a run. */
	FIRST_WITH_JSON = 0xe0
};

typedef struct {
	const char *name, *root, *original;
	size_t length;
	int descriptor;
} HostFile;

static DOCTOR_ARRAY(HostFile) files;
static FILE *nowhere;

/* A run frees nothing before its end, and a long quarantine would only cost fresh pages. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=4";
}

static void set_content(const HostFile *file, const void *bytes, size_t length)
{
	bool is_written = pwrite(file->descriptor, bytes, length, 0) == (ssize_t)length &&
			  ftruncate(file->descriptor, (off_t)length) == 0;

	assert(is_written);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	DoctorStrings roots = { 0 };

	(void)argc;
	(void)argv;
	nowhere = fopen("/dev/null", "w");
	doctor_foreach (name, doctor_lines(doctor_read("", "files"))) {
		HostFile file = { .name = *name,
				  .root = doctor_split(*name, "/").items[0],
				  .descriptor = open(*name, O_WRONLY | O_CLOEXEC) };

		file.original = doctor_read_bytes("", *name, 1 << 20, &file.length);
		assert(file.original && file.descriptor >= 0);
		doctor_push(&files, file);
		doctor_push_once(&roots, file.root);
	}
	assert(nowhere && files.count);
	doctor_foreach (root, roots)
		for (Question question = 0; question < QUESTIONS; question++)
			examine_host(gather_host(*root), question, nowhere);
	file_cache_close();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < HEADER)
		return 0;

	const HostFile *file = &files.items[(data[0] << 8 | data[1]) % files.count];

	set_content(file, data + HEADER, size - HEADER);
	file_cache_bypass(file->name);
	examine_host(gather_host(file->root), data[2] % QUESTIONS,
		     data[2] >= FIRST_WITH_JSON ? nowhere : NULL);
	doctor_release_all();
	set_content(file, file->original, file->length);
	return 0;
}
