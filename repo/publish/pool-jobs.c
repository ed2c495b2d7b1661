#include "repo/publish/pool-jobs.h"

#include "builder/base/array.h"
#include "builder/base/parallel.h"
#include "builder/package/as-is.h"
#include "builder/package/delta.h"
#include "repo/core/keys.h"
#include "repo/core/recovery.h"
#include "repo/index/fragments.h"

#include <stdatomic.h>

enum {
	LARGE_PACKAGE_SIZE = 16 << 20
};

/* A job writes one package file. */
typedef struct {
	/* It has either a planned package, or the listing of one that is published as it is. */
	const GsPackage *package;
	const GsListing *as_is;
	GsFormat format;
	GsWriteOptions options;
	GsBuild *build;
	/* The build's record of this file, which the job fills in. */
	GsBuiltFile *file;
	/* The path below public/, and the absolute one where the file is staged. */
	char *path;
	char *staged;
	/* The unpacked size of the package. */
	uint64_t size;
	GArray *spans;
	GBytes *delta;
	/* This is set if finish_package() fails. */
	GError *error;
} Job;

static void job_free(Job *job)
{
	g_clear_error(&job->error);
	g_bytes_unref(job->delta);
	g_array_unref(job->spans);
	g_free(job->staged);
	g_free(job->path);
	g_free(job);
}

GPtrArray *gs_pool_jobs_new(void)
{
	return gs_array_new(job_free);
}

static Job *add_job(GPtrArray *jobs, GsBuild *build, size_t index, GsFormat format)
{
	GsBuiltPackage *built = build->packages->pdata[index];
	Job *job = g_new(Job, 1);

	*job = (Job){ .format = format,
		      .build = build,
		      .file = &built->files[format],
		      .path = gs_build_path(build, built, format),
		      .spans = g_array_new(FALSE, FALSE, sizeof(GsSpan)) };
	g_ptr_array_add(jobs, job);
	return job;
}

void gs_pool_jobs_add_group(GPtrArray *jobs, GsBuild *build, const GsGroup *group)
{
	for (size_t i = 0; i < build->packages->len; i++) {
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
			Job *job = add_job(jobs, build, i, format);

			job->package = group->packages[format]->pdata[i];
			job->options =
				(GsWriteOptions){ .group = group, .release = build->release };
			gs_array_foreach (const GsFile, file, job->package->files)
				job->size += file->size;
		}
	}
}

void gs_pool_jobs_add_as_is(GPtrArray *jobs, GsBuild *build, const GsListing *listing)
{
	Job *job = add_job(jobs, build, 0, gs_as_is_format(listing));

	job->as_is = listing;
	job->size = gs_as_is_content(listing)->size;
}

/* Makes sure that the store has the contents of the jobs' groups in the chosen compression. */
GS_MUST_CHECK static bool transcode(GsRepository *repository, const GPtrArray *jobs, GError **error)
{
	const GsImportOptions options = { gs_repository_records(repository)->codec,
					  gs_repository_options(repository)->jobs,
					  gs_repository_progress(repository) };
	g_autoptr(GPtrArray) lists = gs_array_new(g_ptr_array_unref);
	g_autoptr(GPtrArray) contents = g_ptr_array_new();
	const GsGroup *previous = NULL;

	gs_array_foreach (const Job, job, jobs) {
		if (job->as_is || job->options.group == previous)
			continue;
		previous = job->options.group;

		GPtrArray *list = gs_group_contents(previous);

		g_ptr_array_add(lists, list);
		g_ptr_array_extend(contents, list, NULL, NULL);
	}
	return gs_store_transcode(gs_repository_store(repository), contents, &options, error);
}

GS_MUST_CHECK static bool prepare_job(GsRepository *repository, GsSigner *signer, Job *job,
				      GError **error)
{
	g_autofree char *destination = g_strconcat("public/", job->path, NULL);

	if (!gs_manifest_check_path(job->path, error))
		return false;
	if (gs_manifest_file(gs_repository_next_manifest(repository), job->path))
		return gs_fail(error, GS_ERROR_SPEC, "two groups make the package %s %s",
			       job->package ? job->package->name : job->build->name,
			       job->build->version);
	/* This reserves the path. The digest and size follow once the file is written. */
	gs_manifest_set_file(gs_repository_next_manifest(repository), job->path, "", 0, 0);
	job->options.codec = gs_repository_records(repository)->codec;
	job->options.time = gs_keys_time(repository);
	job->options.signer = signer;
	job->options.spans = job->spans;
	job->options.progress = gs_repository_progress(repository);
	job->staged =
		gs_transaction_stage(gs_repository_transaction(repository), destination, error);
	return job->staged != NULL;
}

/* These threads wait for the disk, while the cores go on writing. */
typedef struct {
	GThreadPool *threads;
	GsTransaction *transaction;
	atomic_bool has_failed;
} Finishers;

static void finish_package(void *data, void *context)
{
	Job *job = data;
	Finishers *finishers = context;

	if (gs_transaction_sync_staged(finishers->transaction, job->staged, &job->error))
		job->delta = job->as_is ? gs_delta_make_plain(job->staged, job->build->content_hash,
							      job->size, &job->error)
					: gs_delta_make(job->staged, job->spans, &job->error);
	if (job->error)
		finishers->has_failed = true;
}

GS_MUST_CHECK static bool write_package(void *data, void *context, GError **error)
{
	Job *job = data;
	Finishers *finishers = context;
	GsWrittenFile written;

	/* run_jobs() will report the finisher's error, so the remaining packages are not needed. */
	if (finishers->has_failed)
		return true;
	if (job->as_is ? !gs_as_is_write(job->as_is, &job->options, job->staged, &written, error)
		       : !(job->format == GS_DEB ? gs_deb_write : gs_rpm_write)(
				 job->package, &job->options, job->staged, &written, error))
		return false;
	g_strlcpy(job->file->sha256, written.sha256, sizeof job->file->sha256);
	job->file->size = written.size;
	return g_thread_pool_push(finishers->threads, job, error);
}

/*
 * An rpm takes longer than a deb of the same size, so it starts first. It is hashed twice before
 * its first byte is written, and the deb that follows keeps the disk busy meanwhile.
 */
static int compare_largest_first(const void *a, const void *b)
{
	const Job *left = a, *right = b;

	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return (int)right->format - (int)left->format;
}

/*
 * An rpm is about 7 tenths of the work on its package. One that is more than a thread's share of
 * all the work would be written alone at the end.
 */
static bool outlasts_the_rest(const Job *job, uint64_t total, unsigned threads)
{
	return threads > 1 && job->size >= LARGE_PACKAGE_SIZE &&
	       job->size * 7 / 10 > total / GS_FORMAT_COUNT / threads;
}

GS_MUST_CHECK static bool run_jobs(GsRepository *repository, GPtrArray *jobs, GError **error)
{
	GsSigner *signer = gs_keys_signer(repository, error);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	unsigned threads = gs_repository_options(repository)->jobs;
	uint64_t total = 0;

	if (!signer)
		return false;
	gs_array_foreach (Job, job, jobs) {
		if (!prepare_job(repository, signer, job, error))
			return false;
		g_ptr_array_add(queue, job);
		total += job->size;
	}
	gs_array_foreach (Job, job, jobs)
		job->options.reads_ahead = outlasts_the_rest(job, total, threads);
	gs_array_sort(queue, compare_largest_first);
	gs_progress_step(gs_repository_progress(repository), "Writing packages", total);

	Finishers finishers = { .transaction = gs_repository_transaction(repository) };

	finishers.threads = g_thread_pool_new(finish_package, &finishers, 2 * threads, TRUE, NULL);

	bool written = gs_parallel_for(queue, threads, write_package, &finishers, error);

	g_thread_pool_free(finishers.threads, FALSE, TRUE);
	gs_progress_step(gs_repository_progress(repository), NULL, 0);
	if (!written)
		return false;
	gs_array_foreach (Job, job, jobs) {
		if (job->error) {
			g_propagate_error(error, g_steal_pointer(&job->error));
			return false;
		}
	}
	return true;
}

GS_MUST_CHECK static bool add_as_is_fragment(GsIndexFragments *fragments, const Job *job,
					     const char *location, GError **error)
{
	if (job->format == GS_DEB) {
		gs_fragments_add_as_is_deb(fragments, job->as_is, location, job->file);
		return true;
	}
	return (job->staged
			? gs_fragments_add_rpm(fragments, job->staged, location, job->file, error)
			: gs_fragments_add_unwritten_as_is_rpm(fragments, job->as_is,
							       job->options.store, location,
							       job->file, error)) ||
	       gs_fail_in(error, "%s", gs_listing_name(job->as_is));
}

GS_MUST_CHECK static bool add_fragment(GsIndexFragments *fragments, const Job *job, GError **error)
{
	const char *location = strchr(job->path, '/') + 1;

	/* A dry run writes no file, so the index describes an empty one. */
	if (!job->staged)
		gs_digest_data(GS_SHA256, "", 0, job->file->sha256);
	if (job->as_is)
		return add_as_is_fragment(fragments, job, location, error);
	if (job->format == GS_DEB) {
		gs_fragments_add_deb(fragments, job->package, &job->options, location, job->file);
		return true;
	}
	if (!job->staged)
		return gs_fragments_add_unwritten_rpm(fragments, job->package, &job->options,
						      location, job->file, error);
	return gs_fragments_add_rpm(fragments, job->staged, location, job->file, error);
}

GS_MUST_CHECK static bool save_deltas(GsRepository *repository, const GPtrArray *jobs,
				      GError **error)
{
	gs_array_foreach (const Job, job, jobs)
		if (!gs_recovery_save_delta(gs_repository_transaction(repository),
					    job->file->sha256, job->delta, error))
			return false;
	return true;
}

/* Lists the files in the manifest and saves their fragments. A build's jobs adjoin. */
GS_MUST_CHECK static bool record_jobs(GsRepository *repository, const GPtrArray *jobs,
				      unsigned snapshot, GError **error)
{
	size_t i = 0;

	for (const Job *job = gs_array_at(jobs, 0); job;) {
		g_autoptr(GsIndexFragments) fragments = gs_fragments_new();
		const GsBuild *build = job->build;

		for (; job && job->build == build; job = gs_array_at(jobs, ++i)) {
			if (!add_fragment(fragments, job, error))
				return false;
			gs_manifest_set_file(gs_repository_next_manifest(repository), job->path,
					     job->file->sha256, job->file->size, snapshot);
		}
		if (!gs_fragments_save(fragments, build, gs_repository_transaction(repository),
				       error))
			return false;
	}
	return true;
}

bool gs_pool_jobs_run(GsRepository *repository, GPtrArray *jobs, GError **error)
{
	unsigned snapshot = gs_repository_records(repository)->last_snapshot + 1;

	if (jobs->len == 0)
		return true;
	gs_array_foreach (Job, job, jobs)
		job->options.store = gs_repository_store(repository);
	if (gs_repository_options(repository)->dry_run)
		return record_jobs(repository, jobs, snapshot, error);
	return transcode(repository, jobs, error) && run_jobs(repository, jobs, error) &&
	       save_deltas(repository, jobs, error) &&
	       record_jobs(repository, jobs, snapshot, error);
}
