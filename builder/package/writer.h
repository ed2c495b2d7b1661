/*
 * These functions write a planned package as a deb or an rpm, from the store's compressed pieces.
 * Several threads may write packages at once.
 */
#pragma once

#include "builder/model/package.h"
#include "builder/sign/signer.h"
#include "builder/store/store.h"

/* A place where a package's file has the same bytes as the store. */
typedef struct {
	uint64_t offset;
	const GsBlob *blob;
} GsSpan;

typedef struct {
	const GsGroup *group;
	unsigned release;
	/* The store must hold the group's contents in `codec`: see gs_store_transcode(). */
	GsStore *store;
	GsCodec codec;
	/* The package and each of its files get this time, in seconds since 1970. */
	int64_t time;
	GsSigner *signer;
	/* Progress advances by the unpacked size of each file. */
	GsProgress *progress;
	/* A core is spare, so an rpm's payload is read on a second thread while it is hashed. */
	bool reads_ahead;
	/* Unless it is NULL, this gets each GsSpan of the file, in order. */
	GArray *spans;
} GsWriteOptions;

typedef struct {
	char sha256[GS_SHA256_SIZE];
	uint64_t size;
} GsWrittenFile;

/* A failure leaves no file, and the caller syncs a written one. The architecture is the group's. */
GS_MUST_CHECK bool gs_deb_write(const GsPackage *package, const GsWriteOptions *options,
				const char *path, GsWrittenFile *written, GError **error);
GS_MUST_CHECK bool gs_rpm_write(const GsPackage *package, const GsWriteOptions *options,
				const char *path, GsWrittenFile *written, GError **error);

/* Returns the deb's control file, which is also the start of its stanza in Packages. */
char *gs_deb_control(const GsPackage *package, const GsWriteOptions *options);
