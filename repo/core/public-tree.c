#include "repo/core/public-tree.h"

#include "builder/base/array.h"
#include "builder/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

/* Indexes named by digest stay for this many publishes, for clients in the middle of an update. */
enum {
	SNAPSHOTS_OF_GRACE = 32
};

enum {
	DAY = 24 * 60 * 60
};

/*
 * Where a package format keeps its files. In a channel, `indexes` is a link to a hidden folder, so
 * that all the indexes change in one rename.
 */
typedef struct {
	const char *folder;
	const char *indexes;
	const char *packages;
	/* This file's digest gives the hidden folder its name. */
	const char *signed_index;
} FormatLayout;

static const FormatLayout layouts[] = {
	{ "deb", "dists", "pool", "stable/InRelease" },
	{ "rpm", "repodata", "packages", "repomd.xml.asc" },
};

typedef struct {
	GsTransaction *transaction;
	const GsManifest *current;
	const GsManifest *next;
	/* The GsPublicFile of `next`, sorted by path. */
	GPtrArray *files;
	/* Makes links again even if they seem to be in place. */
	bool relinks;
} Switch;

bool gs_public_tree_stage(GsTransaction *transaction, GsManifest *manifest, const char *path,
			  const void *data, size_t len, GError **error)
{
	g_autofree char *destination = g_strconcat("public/", path, NULL);
	char sha256[GS_SHA256_SIZE];

	gs_digest_data(GS_SHA256, data, len, sha256);
	gs_manifest_set_file(manifest, path, sha256, len, 0);
	return gs_transaction_stage_data(transaction, destination, data, len, 0644, error);
}

GS_MUST_CHECK static bool install_staged(const Switch *self, GsPublicKind kind, GError **error)
{
	gs_array_foreach (const GsPublicFile, file, self->files) {
		g_autofree char *destination = g_strconcat("public/", file->path, NULL);

		if (file->kind == kind &&
		    gs_transaction_is_staged(self->transaction, destination) &&
		    !gs_public_tree_install(self->transaction, file, error))
			return false;
	}
	return true;
}

/* Stages a hard link to the file, which may itself be staged or already published. */
GS_MUST_CHECK static bool stage_copy(const Switch *self, const GsPublicFile *file,
				     const char *destination, GError **error)
{
	g_autofree char *original = g_strconcat("public/", file->path, NULL);
	g_autofree char *source = gs_transaction_locate(self->transaction, original);

	return gs_transaction_stage_hard_link(self->transaction, destination, source, error);
}

/* They arrive with a new snapshot's folder, so only relinking installs them one by one. */
GS_MUST_CHECK static bool stage_pool_links(const Switch *self, const char *folder, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		g_autofree char *pool =
			g_build_filename(layouts[i].folder, layouts[i].packages, NULL);
		g_autofree char *destination = g_build_filename(folder, pool, NULL);
		g_autofree char *target = g_strconcat("../../../", pool, NULL);

		if (!gs_transaction_stage_symlink(self->transaction, destination, target, error))
			return false;
		if (self->relinks)
			gs_transaction_install(self->transaction, destination);
	}
	return true;
}

/* A snapshot is installed as one folder, so those of its files that exist are linked into it. */
GS_MUST_CHECK static bool install_snapshot(const Switch *self, unsigned number, GError **error)
{
	g_autofree char *folder = g_strdup_printf("public/snapshots/%u", number);

	if (!gs_transaction_is_staged(self->transaction, folder))
		return true;
	gs_array_foreach (const GsPublicFile, file, self->files) {
		if (file->kind != GS_PUBLIC_INDEX || file->snapshot != number)
			continue;

		g_autofree char *destination = g_strconcat("public/", file->path, NULL);

		if (!stage_copy(self, file, destination, error))
			return false;
	}
	gs_transaction_install(self->transaction, folder);
	return stage_pool_links(self, folder, error);
}

GS_MUST_CHECK static bool install_symlink(const Switch *self, const char *destination,
					  const char *target, GError **error)
{
	gs_transaction_install(self->transaction, destination);
	return gs_transaction_stage_symlink(self->transaction, destination, target, error);
}

/* Servers and apt's file: method tell a new index from the old one by its time, in seconds. */
GS_MUST_CHECK static bool make_newer(const char *path, const char *predecessor, GError **error)
{
	struct stat status;
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = time(NULL) } };

	/* A time that a wrong clock gave is not carried on. */
	if (stat(predecessor, &status) == 0 && status.st_mtime < times[1].tv_sec + DAY)
		times[1].tv_sec = MAX(times[1].tv_sec, status.st_mtime + 1);
	return utimensat(AT_FDCWD, path, times, 0) == 0 ||
	       gs_fail_errno(error, "cannot set the time of %s", path);
}

/*
 * Fills the hidden `folder` with the indexes below `prefix`: all those of the channel's snapshot,
 * and those of recent snapshots that are named by digest. `link` leads to the folder it replaces.
 */
GS_MUST_CHECK static bool stage_channel_indexes(const Switch *self, GsChannel channel,
						const char *prefix, const char *link,
						const char *folder, GError **error)
{
	unsigned number = self->next->channels[channel];

	gs_array_foreach (const GsPublicFile, file, self->files) {
		if (file->kind != GS_PUBLIC_INDEX ||
		    !g_str_has_prefix(gs_public_file_inner_path(file), prefix))
			continue;

		const char *name = gs_public_file_inner_path(file) + strlen(prefix);
		bool is_recent = file->snapshot + SNAPSHOTS_OF_GRACE >= number ||
				 file->snapshot == self->current->channels[channel];
		bool is_hashed = gs_public_file_is_hashed(file);

		if (file->snapshot != number && !(is_hashed && is_recent))
			continue;

		g_autofree char *destination = g_build_filename(folder, name, NULL);
		g_autofree char *live_path = g_build_filename(link, name, NULL);
		g_autofree char *predecessor = gs_transaction_locate(self->transaction, live_path);
		g_autofree char *staged =
			gs_transaction_stage(self->transaction, destination, error);

		if (!staged)
			return false;
		/* An old snapshot that lost a file must not stop the current one. */
		if (file->snapshot != number)
			gs_ignore_failure(stage_copy(self, file, destination, NULL));
		else if (!stage_copy(self, file, destination, error) ||
			 (!is_hashed &&
			  !(gs_transaction_restage(self->transaction, destination, 0644, error) &&
			    make_newer(staged, predecessor, error))))
			return false;
	}
	return true;
}

/* The previous hidden folder stays, for a request that has just followed the link. */
GS_MUST_CHECK static bool remove_older_indexes(const Switch *self, const char *base,
					       const char *current, const char *previous,
					       GError **error)
{
	g_autofree char *folder =
		g_build_filename(gs_transaction_folder(self->transaction), base, NULL);
	g_autoptr(GPtrArray) names = gs_folder_list(folder, error);

	if (!names)
		return false;
	gs_array_foreach (const char, name, names) {
		g_autofree char *destination = g_build_filename(base, name, NULL);

		if (g_str_has_prefix(name, ".indexes-") && !g_str_equal(name, current) &&
		    g_strcmp0(name, previous) != 0)
			gs_transaction_remove(self->transaction, destination);
	}
	return true;
}

GS_MUST_CHECK static bool switch_channel(const Switch *self, GsChannel channel,
					 const FormatLayout *format, GError **error)
{
	g_autofree char *prefix = g_strdup_printf("%s/%s/", format->folder, format->indexes);
	g_autofree char *signed_path = g_strdup_printf(
		"snapshots/%u/%s%s", self->next->channels[channel], prefix, format->signed_index);
	const GsPublicFile *signed_index = gs_manifest_file(self->next, signed_path);

	if (!signed_index)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "the manifest lacks %s", signed_path);

	g_autofree char *base =
		g_strconcat("public/", gs_channel_folders[channel], format->folder, NULL);
	g_autofree char *hidden = g_strdup_printf(".indexes-%.16s", signed_index->sha256);
	g_autofree char *folder = g_build_filename(base, hidden, NULL);
	g_autofree char *link = g_build_filename(base, format->indexes, NULL);
	g_autofree char *live_link = gs_transaction_locate(self->transaction, link);
	g_autofree char *previous = g_file_read_link(live_link, NULL);
	g_autofree char *signed_destination = g_strconcat("public/", signed_path, NULL);

	if (!self->relinks && g_strcmp0(previous, hidden) == 0 &&
	    !gs_transaction_is_staged(self->transaction, signed_destination))
		return true;
	if (!stage_channel_indexes(self, channel, prefix, link, folder, error))
		return false;
	gs_transaction_install(self->transaction, folder);
	if (channel != GS_STABLE) {
		g_autofree char *pool = g_build_filename(base, format->packages, NULL);
		g_autofree char *target =
			g_build_filename("../..", format->folder, format->packages, NULL);

		if (!install_symlink(self, pool, target, error))
			return false;
	}
	return install_symlink(self, link, hidden, error) &&
	       remove_older_indexes(self, base, hidden, previous, error);
}

GS_MUST_CHECK static bool switch_channels(const Switch *self, GError **error)
{
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		for (size_t i = 0; self->next->channels[channel] && i < G_N_ELEMENTS(layouts); i++)
			if (!switch_channel(self, channel, &layouts[i], error))
				return false;
	return true;
}

GS_MUST_CHECK static bool switch_names(const Switch *self, GError **error)
{
	gs_array_foreach (const GsSnapshotName, name, self->next->names) {
		g_autofree char *destination = g_strconcat("public/snapshots/", name->name, NULL);
		g_autofree char *target = g_strdup_printf("%u", name->snapshot);

		if ((self->relinks ||
		     gs_manifest_named(self->current, name->name) != name->snapshot) &&
		    !install_symlink(self, destination, target, error))
			return false;
	}
	gs_array_foreach (const GsSnapshotName, name, self->current->names) {
		g_autofree char *destination = g_strconcat("public/snapshots/", name->name, NULL);

		if (!gs_manifest_named(self->next, name->name))
			gs_transaction_remove(self->transaction, destination);
	}
	return true;
}

/* Removes what `next` does not list. Indexes go before the packages that they name. */
static void remove_leftovers(const Switch *self)
{
	g_autoptr(GArray) snapshots = gs_manifest_snapshots(self->current);
	g_autoptr(GPtrArray) files = gs_manifest_files(self->current);

	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		if (!self->current->channels[channel] || self->next->channels[channel])
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
			g_autofree char *link =
				g_strdup_printf("public/%s%s/%s", gs_channel_folders[channel],
						layouts[i].folder, layouts[i].indexes);

			gs_transaction_remove(self->transaction, link);
		}
	}
	for (size_t i = 0; i < snapshots->len; i++) {
		unsigned number = g_array_index(snapshots, unsigned, i);
		g_autofree char *destination = g_strdup_printf("public/snapshots/%u", number);

		if (!gs_manifest_has_snapshot(self->next, number))
			gs_transaction_remove(self->transaction, destination);
	}
	gs_array_foreach (const GsPublicFile, file, files) {
		g_autofree char *destination = g_strconcat("public/", file->path, NULL);

		if (file->kind != GS_PUBLIC_INDEX && !gs_manifest_file(self->next, file->path))
			gs_transaction_remove(self->transaction, destination);
	}
}

bool gs_public_tree_switch(GsTransaction *transaction, const GsManifest *current,
			   const GsManifest *next, GBytes *signed_text, GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(next);
	g_autoptr(GArray) snapshots = gs_manifest_snapshots(next);
	const Switch self = { transaction, current, next, files, false };

	if (!install_staged(&self, GS_PUBLIC_PACKAGE, error))
		return false;
	for (size_t i = 0; i < snapshots->len; i++)
		if (!install_snapshot(&self, g_array_index(snapshots, unsigned, i), error))
			return false;
	if (!install_staged(&self, GS_PUBLIC_TOP, error))
		return false;
	if (!switch_channels(&self, error) || !switch_names(&self, error) ||
	    !gs_transaction_write(transaction, "public/" GS_MANIFEST_NAME,
				  g_bytes_get_data(signed_text, NULL),
				  g_bytes_get_size(signed_text), 0644, error))
		return false;
	remove_leftovers(&self);
	return true;
}

bool gs_public_tree_install(GsTransaction *transaction, const GsPublicFile *file, GError **error)
{
	g_autofree char *destination = g_strconcat("public/", file->path, NULL);

	if (g_str_has_suffix(destination, ".sh") &&
	    !gs_transaction_restage(transaction, destination, 0755, error))
		return false;
	gs_transaction_install(transaction, destination);
	return true;
}

bool gs_public_tree_relink(GsTransaction *transaction, const GsManifest *manifest, GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(manifest);
	g_autoptr(GArray) snapshots = gs_manifest_snapshots(manifest);
	const Switch self = { transaction, manifest, manifest, files, true };

	for (size_t i = 0; i < snapshots->len; i++) {
		g_autofree char *folder = g_strdup_printf("public/snapshots/%u",
							  g_array_index(snapshots, unsigned, i));

		if (!stage_pool_links(&self, folder, error))
			return false;
	}
	return switch_channels(&self, error) && switch_names(&self, error);
}
