#include "builder/doctor/pkgmgr/transaction.h"

#include <stdlib.h>
#include <string.h>

const char *doctor_next_line(FILE *in)
{
	char *buffer = NULL;
	size_t capacity = 0;
	const char *line = getline(&buffer, &capacity, in) < 0 ? NULL : doctor_trim(buffer);

	free(buffer);
	return line;
}

static DoctorChange *change_of(DoctorTransaction *transaction, const char *name)
{
	doctor_foreach (change, *transaction)
		if (doctor_equal(change->name, name))
			return change;
	doctor_push(transaction, (DoctorChange){ .name = name });
	return &transaction->items[transaction->count - 1];
}

static const char *upstream_version(const char *full)
{
	const char *epoch = strchr(full, ':');
	const char *version = epoch ? epoch + 1 : full;
	const char *release = strrchr(version, '-');

	if (doctor_equal(full, "-"))
		return NULL;
	return release ? doctor_copy(version, release - version) : version;
}

static void add(DoctorTransaction *transaction, bool incoming, const char *name,
		const char *version)
{
	DoctorChange *change = change_of(transaction, name);

	*(incoming ? &change->after : &change->before) = upstream_version(version);
}

bool doctor_transaction_read_lines(FILE *in, DoctorTransaction *transaction)
{
	for (const char *line; (line = doctor_next_line(in));) {
		DoctorStrings words = doctor_words(line);

		if (!words.count)
			continue;

		bool incoming = doctor_equal(words.items[0], "install");

		if (words.count < 3 || (!incoming && !doctor_equal(words.items[0], "remove")))
			return false;
		add(transaction, incoming, words.items[1], words.items[2]);
	}
	return true;
}

/* After the settings come lines of "NAME OLD < NEW ACTION", where the action may be a file. */
bool doctor_transaction_read_apt(FILE *in, DoctorTransaction *transaction)
{
	const char *line = doctor_next_line(in);

	if (!doctor_equal(line, "VERSION 2"))
		return false;
	while (line && *line)
		line = doctor_next_line(in);
	while ((line = doctor_next_line(in))) {
		DoctorStrings words = doctor_words(line);

		if (words.count < 5 || doctor_equal(words.items[4], "**CONFIGURE**"))
			continue;
		add(transaction, false, words.items[0], words.items[1]);
		if (doctor_equal(words.items[4], "**REMOVE**"))
			continue;
		add(transaction, true, words.items[0], words.items[3]);
		change_of(transaction, words.items[0])->deb = strchr(line, '/');
	}
	return true;
}

/* Names, versions and actions hold no quotes or braces, so the reply needs no JSON parser. */
static const char *member(const char *object, const char *key)
{
	DoctorStrings words = doctor_split(object, "\":,[] ");

	for (size_t i = 0; i + 1 < words.count; i += 2)
		if (doctor_equal(words.items[i], key))
			return words.items[i + 1];
	return NULL;
}

bool doctor_transaction_ask_dnf5(FILE *in, FILE *out, DoctorTransaction *transaction)
{
	fputs("{\"op\":\"get\",\"domain\":\"trans_packages\","
	      "\"args\":{\"output\":[\"action\",\"name\",\"version\"]}}\n",
	      out);
	fflush(out);

	const char *reply = doctor_next_line(in);
	const char *list = reply ? strchr(reply, '[') : NULL;

	doctor_foreach (object, doctor_split(list, "{}")) {
		const char *action = member(*object, "action"), *name = member(*object, "name");
		const char *version = member(*object, "version");

		if (action && name && version && strchr("IUDREO", *action))
			add(transaction, strchr("IUDR", *action), name, version);
	}
	return list;
}
