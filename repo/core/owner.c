#include "repo/core/owner.h"

#include "builder/base/array.h"
#include "repo/core/layout.h"
#include "repo/core/record-files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
	uid_t user;
	gid_t group;
	bool shares;
} Owner;

/* A folder that does not exist yet will be this user's. */
static Owner owner_of(const char *folder)
{
	g_autofree char *records = g_build_filename(folder, GS_RECORDS_FOLDER, NULL);
	const mode_t shared = S_ISGID | S_IWGRP;
	struct stat status;

	if (stat(records, &status) < 0 && stat(folder, &status) < 0)
		return (Owner){ geteuid(), getegid(), false };
	return (Owner){ status.st_uid, status.st_gid, (status.st_mode & shared) == shared };
}

bool gs_owner_shares(const char *folder)
{
	return owner_of(folder).shares;
}

/*
 * Only a file's owner may set its times. Asking the file system, and not comparing ids, is right
 * also on a mount that shows all files as one user's.
 */
static bool owns_records(const char *folder)
{
	g_autofree char *records = g_build_filename(folder, GS_RECORDS_FOLDER, NULL);
	const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } };

	return utimensat(AT_FDCWD, records, times, 0) == 0 || errno == ENOENT;
}

bool gs_owner_is_suited(const char *folder)
{
	Owner owner = owner_of(folder);

	return owner.user == geteuid() ||
	       (geteuid() != 0 && (owner.shares || owns_records(folder)));
}

/* The downloads or a key may lie where only root can read them. */
GS_MUST_CHECK static bool become(Owner owner)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct held[2], kept[2] = { 0 };

	if (syscall(SYS_capget, &header, held) < 0)
		return false;
	kept[0].permitted = kept[0].effective =
		held[0].permitted & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
	/* Without this bit, setuid() would drop the capability and access() would ignore it. */
	return prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) == 0 && setgroups(0, NULL) == 0 &&
	       setgid(owner.group) == 0 && setuid(owner.user) == 0 &&
	       syscall(SYS_capset, &header, kept) == 0;
}

bool gs_owner_adopt(const char *folder, GError **error)
{
	Owner owner = owner_of(folder);

	if (owner.shares)
		umask(S_IWOTH);
	return geteuid() != 0 || owner.user == 0 || become(owner) ||
	       gs_fail_errno(error, "cannot act as user %u, who owns %s", owner.user, folder);
}

/* The commands name only the repository's own files: the folder may hold others. */
static char *cure(const char *folder, Owner owner)
{
	g_autoptr(GPtrArray) present = gs_layout_names(folder);
	g_autofree char *names = gs_strings_join(present, " ");
	g_autofree char *quoted = g_shell_quote(folder);

	if (!owner.shares)
		return g_strdup_printf("cd %s && sudo chown -R %u:%u %s", quoted, owner.user,
				       owner.group, names);
	return g_strdup_printf("cd %s && sudo chgrp -R %u %s && sudo chmod -R g+rwX %s && "
			       "sudo find %s -type d -exec chmod g+s {} +",
			       quoted, owner.group, names, names, names);
}

static char *user_name(uid_t user)
{
	const struct passwd *entry = getpwuid(user);

	return entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", user);
}

static bool fail_denied(const char *folder, const char *path, const struct stat *status,
			GError **error)
{
	if (errno != EACCES || status->st_uid == geteuid())
		return gs_fail_errno(error, "nothing was changed: cannot write %s", path);

	Owner owner = owner_of(folder);
	g_autofree char *command = cure(folder, owner);
	g_autofree char *us = user_name(geteuid()), *them = user_name(status->st_uid);

	if (owner.shares && !group_member(owner.group) && getegid() != owner.group)
		return gs_fail(
			error, GS_ERROR_FAILED,
			"nothing was changed: %s is shared through group %u; add user %s to it",
			folder, owner.group, us);
	return gs_fail(error, GS_ERROR_FAILED,
		       "nothing was changed: %s belongs to user %s, and is closed to user %s. "
		       "To fix that:\n%s",
		       path, them, us, command);
}

/*
 * Most files are only read, or replaced through their folder. Those that are linked to must be
 * writable as well, or fs.protected_hardlinks forbids it.
 */
static int access_needed(const char *name, const struct stat *status)
{
	bool is_linked =
		g_str_has_prefix(name, "public/snapshots/") || g_str_has_prefix(name, ".incoming/");

	if (S_ISDIR(status->st_mode))
		return R_OK | W_OK | X_OK;
	if (g_str_equal(name, "lock") || (is_linked && status->st_uid != geteuid()))
		return R_OK | W_OK;
	return R_OK;
}

/* Returns the sorted names in the folder, but for the many files that are plainly open to us. */
GS_MUST_CHECK static GPtrArray *list_doubtful(const char *path, GError **error)
{
	DIR *folder = opendir(path);

	if (!folder && errno != ENOENT) {
		gs_fail_errno(error, "cannot read %s", path);
		return NULL;
	}

	GPtrArray *names = gs_array_new(g_free);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
		    (entry->d_type != DT_REG ||
		     faccessat(dirfd(folder), entry->d_name, R_OK | W_OK, 0) < 0))
			g_ptr_array_add(names, g_strdup(entry->d_name));
	if (folder)
		closedir(folder);
	gs_array_sort(names, (GCompareFunc)strcmp);
	return names;
}

GS_MUST_CHECK static bool check_tree(const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat status;

	/* A running writer may remove any file meanwhile. */
	if (lstat(path, &status) < 0 || S_ISLNK(status.st_mode))
		return true;
	if (access(path, access_needed(name, &status)) < 0 && errno != ENOENT)
		return fail_denied(folder, path, &status, error);
	if (!S_ISDIR(status.st_mode))
		return true;

	g_autoptr(GPtrArray) names = list_doubtful(path, error);

	gs_array_foreach (const char, inner, names) {
		g_autofree char *child = g_build_filename(name, inner, NULL);

		if (!check_tree(folder, child, error))
			return false;
	}
	return names != NULL;
}

/* Root may have put records/ back from a backup, and so taken the repository from its owner. */
static bool fail_unsuited(const char *folder, Owner owner, GError **error)
{
	struct stat status;
	bool has_folder = stat(folder, &status) == 0 && status.st_uid == geteuid();
	g_autofree char *command =
		has_folder ? cure(folder, (Owner){ status.st_uid, status.st_gid, false }) : NULL;
	g_autofree char *user = user_name(owner.user);

	return gs_fail(
		error, GS_ERROR_FAILED,
		"nothing was changed: %s%s belongs to user %s; run this as that user or with "
		"sudo, or share the repository through a group%s%s",
		folder, command ? "/" GS_RECORDS_FOLDER : "", user,
		command ? ". To make it yours:\n" : "", command ? command : "");
}

bool gs_owner_check_writable(const char *folder, GError **error)
{
	Owner owner = owner_of(folder);
	g_autoptr(GPtrArray) names = gs_layout_names(folder);

	if (!gs_owner_is_suited(folder))
		return fail_unsuited(folder, owner, error);
	if (access(folder, W_OK) < 0 && errno != ENOENT)
		return owner.shares ? gs_fail_errno(error,
						    "nothing was changed: %s is shared through "
						    "group %u, and cannot be written",
						    folder, owner.group)
				    : gs_fail_errno(error, "nothing was changed: cannot write %s",
						    folder);
	gs_array_foreach (const char, name, names)
		if (!check_tree(folder, name, error))
			return false;
	return true;
}
