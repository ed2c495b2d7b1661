/* Gathers search paths from the environment, ld.so.conf and shell profiles, and runs none. */
#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"

#define SYSTEM_PROFILES                                                                            \
	"/etc/environment /etc/profile /etc/profile.d/*.sh /etc/profile.d/*.csh /etc/bash.bashrc " \
	"/etc/bashrc /etc/csh.cshrc /etc/csh.login /etc/zshenv /etc/zprofile /etc/zshrc "          \
	"/etc/zsh/zshenv /etc/zsh/zprofile /etc/zsh/zshrc"
#define HOME_PROFILES                                                                              \
	".profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .cshrc .tcshrc"

enum {
	MAX_PROFILE = 1 << 20,
	MAX_VALUE = 4096,
	MAX_ENTRIES = 2000,
	MAX_INCLUDE_DEPTH = 4
};

typedef struct {
	const char *name, *value;
} Assignment;

typedef struct {
	const char *path, *text;
	int line;
	DOCTOR_ARRAY(Assignment) assignments;
} Profile;

typedef struct {
	const char *folder;
	bool appended;
} Element;

typedef DOCTOR_ARRAY(Element) Elements;

/* A shell word that is being split at its colons. `text` is the current element. */
typedef struct {
	Elements elements;
	bool has_earlier_value;
	char text[MAX_VALUE];
	size_t length;
} Word;

static void add_entry(DoctorHost *host, DoctorPathEntry entry)
{
	if (host->paths.entries.count >= MAX_ENTRIES)
		return;
	if (*entry.folder == '/' && doctor_is_folder(host->root, entry.folder)) {
		entry.real_folder = doctor_resolve(host->root, entry.folder);
		entry.has_nvcc = doctor_exists(host->root, doctor_format("%s/nvcc", entry.folder));
	}
	doctor_push(&host->paths.entries, entry);
}

static void read_loader_conf(DoctorHost *host, const char *path, int depth, DoctorStrings *visited)
{
	int number = 0;

	if (depth > MAX_INCLUDE_DEPTH || doctor_has(*visited, path))
		return;
	doctor_push(visited, path);
	doctor_foreach (each,
			doctor_lines(doctor_read_bytes(host->root, path, MAX_PROFILE, NULL))) {
		const char *line = doctor_without_comment(*each);
		DoctorStrings words = doctor_words(line);

		number++;
		if (words.count && !doctor_equal(words.items[0], "include")) {
			add_entry(host, (DoctorPathEntry){ .variable = DOCTOR_LOADER_CONF,
							   .folder = line,
							   .file = path,
							   .line = number });
			continue;
		}
		for (size_t i = 1; i < words.count; i++) {
			const char *pattern = words.items[i];

			if (*pattern != '/')
				pattern = doctor_format("%s/%s", doctor_folder_name(path), pattern);
			doctor_foreach (included, doctor_glob(host->root, pattern))
				read_loader_conf(host, *included, depth + 1, visited);
		}
	}
}

static const char *value_of(const Profile *profile, const char *name)
{
	for (size_t i = profile->assignments.count; i > 0; i--)
		if (doctor_equal(profile->assignments.items[i - 1].name, name))
			return profile->assignments.items[i - 1].value;
	return NULL;
}

static const char *skip_braces(const char *text)
{
	for (int depth = 0; *text;) {
		depth += (*text == '{') - (*text == '}');
		if (*text++ == '}' && depth <= 0)
			break;
	}
	return text;
}

static void end_element(Word *word)
{
	if (word->length)
		doctor_push(&word->elements, (Element){ doctor_copy(word->text, word->length),
							word->has_earlier_value });
	word->length = 0;
}

/*
 * Returns the elements of the shell word at `text`, without quotes and with this profile's own
 * variables filled in. What only a shell could know becomes a '`'.
 */
static Elements split_word(const Profile *profile, const char *variable, const char *text)
{
	Word word = { 0 };
	char quote = 0;

	while (*text && (quote || !strchr(" \t;&|)", *text))) {
		const char *here = text++, plain[2] = { *here }, *piece = plain, *name = NULL;

		if (*here == '$') {
			const char *first = text + (*text == '{');

			name = doctor_copy(first, strspn(first, DOCTOR_NAME_CHARACTERS));
			text = *text == '{' ? skip_braces(text) : first + strlen(name);
			piece = value_of(profile, name);
		}
		if (*here == quote || (!quote && strchr("\"'", *here))) {
			quote = quote ? 0 : *here;
		} else if (*here == ':' || doctor_equal(name, variable)) {
			end_element(&word);
			word.has_earlier_value |= name != NULL;
		} else if (piece && word.length + strlen(piece) < sizeof(word.text)) {
			word.length = stpcpy(word.text + word.length, piece) - word.text;
		} else {
			word.length = stpcpy(word.text, "`") - word.text;
		}
	}
	end_element(&word);
	return word.elements;
}

static bool tests_for(const char *text, const char *folder)
{
	return strstr(text, doctor_format("-d %s", folder)) ||
	       strstr(text, doctor_format("-d \"%s", folder));
}

static void read_assignment(DoctorHost *host, Profile *profile, const char *variable,
			    const char *word)
{
	Elements elements = split_word(profile, variable, word);

	if (profile->assignments.count >= MAX_ENTRIES)
		return;
	doctor_push(
		&profile->assignments,
		(Assignment){ variable, elements.count == 1 ? elements.items[0].folder : NULL });
	if (!strcasestr(variable, "PAT") && !strcasestr(variable, "CUDA_"))
		return;
	doctor_foreach (element, elements)
		if (!strpbrk(element->folder, "$`~(") && strchr(element->folder, '/'))
			add_entry(host,
				  (DoctorPathEntry){
					  .variable = variable,
					  .folder = element->folder,
					  .file = profile->path,
					  .line = profile->line,
					  .appended = element->appended,
					  .guarded = tests_for(profile->text, element->folder),
				  });
}

/* Finds `NAME=word`, `export NAME=word` and `setenv NAME word` at the start of each command. */
static void read_command(DoctorHost *host, Profile *profile, const char *command)
{
	static const char *const keywords[] = { "then ", "else ", "export ", "declare -x " };

	command = doctor_trim(command);
	for (size_t i = 0; i < DOCTOR_COUNT(keywords); i++)
		if (doctor_after(command, keywords[i]))
			command = doctor_trim(doctor_after(command, keywords[i]));

	bool is_csh = doctor_after(command, "setenv ");

	if (is_csh)
		command = doctor_trim(doctor_after(command, "setenv "));

	size_t length = strspn(command, DOCTOR_NAME_CHARACTERS);

	if (length && (is_csh ? isblank((unsigned char)command[length]) : command[length] == '='))
		read_assignment(host, profile, doctor_copy(command, length),
				is_csh ? doctor_trim(command + length) : command + length + 1);
}

static void read_profile(DoctorHost *host, const char *path)
{
	Profile profile = { .path = path,
			    .text = doctor_read_bytes(host->root, path, MAX_PROFILE, NULL) };

	/* Our own profiles follow the default toolkit, so they cannot be stale. */
	if (doctor_contains(doctor_base_name(path), "gpu-stack") || !profile.text)
		return;
	doctor_push(&host->paths.profiles, path);
	doctor_foreach (line, doctor_lines(profile.text)) {
		profile.line++;
		doctor_foreach (command, doctor_split(doctor_without_comment(*line), ";&"))
			read_command(host, &profile, *command);
	}
}

/* Other people's homes may be many, private or on a slow server: only the caller's is read. */
static DoctorStrings find_homes(const DoctorHost *host)
{
	DoctorStrings homes = { 0 };
	const char *own = getenv("HOME"), *caller = getenv("SUDO_USER");

	if (*host->root)
		return doctor_find_files(host, "/root /home/*");

	const struct passwd *account = caller ? getpwnam(caller) : NULL;

	if (own && *own == '/')
		doctor_push(&homes, own);
	if (account)
		doctor_push_once(&homes, doctor_trim(account->pw_dir));
	return homes;
}

void doctor_gather_path_entries(DoctorHost *host)
{
	DoctorStrings visited = { 0 };

	read_loader_conf(host, "/etc/ld.so.conf", 0, &visited);
	doctor_foreach (path, doctor_find_files(host, SYSTEM_PROFILES))
		read_profile(host, *path);
	doctor_foreach (home, find_homes(host))
		doctor_foreach (name, doctor_words(HOME_PROFILES))
			read_profile(host, doctor_format("%s/%s", *home, *name));
	/* Below --root, a folder that is not there belongs to the caller's own system. */
	doctor_foreach (variable, doctor_words("PATH LD_LIBRARY_PATH CUDA_HOME CUDA_PATH"))
		doctor_foreach (folder, doctor_split(getenv(*variable), ":"))
			if (!*host->root || doctor_is_folder(host->root, *folder))
				add_entry(host, (DoctorPathEntry){ .variable = *variable,
								   .folder = *folder });
}
