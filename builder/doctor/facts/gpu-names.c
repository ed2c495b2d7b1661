#include "builder/doctor/facts/gpu-names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/base/embed.h"

DOCTOR_EMBED(built_in_names, "specs/gpu-names.tsv");

/* Returns the words in lower case, without the brands that nvidia-smi prints around a model. */
static DoctorStrings words_of(const char *name)
{
	DoctorStrings brands = doctor_words("nvidia geforce tesla generation"), words = { 0 };
	char *lower = doctor_format("%s", name);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	doctor_foreach (word, doctor_split(lower, " \t-_"))
		if (!doctor_has(brands, *word))
			doctor_push(&words, *word);
	return words;
}

/* Slurm and Kubernetes spell "RTX 4090" as rtx4090, rtx_4090 or RTX-4090. */
static const char *key_of(const char *name)
{
	return doctor_join(words_of(name), "");
}

/* Tells whether some words of `name` in a row spell `key`. */
static bool has_words(const char *name, const char *key)
{
	DoctorStrings words = words_of(name);

	for (size_t first = 0; first < words.count; first++) {
		const char *rest = key;

		for (size_t i = first; i < words.count && rest; i++)
			if ((rest = doctor_after(rest, words.items[i])) && !*rest)
				return true;
	}
	return false;
}

/* Returns -1 unless `text` is four hexadecimal digits. */
static long device_id(const char *text)
{
	if (!text || strlen(text) != 4 || strspn(text, "0123456789abcdef") != 4)
		return -1;
	return strtol(text, NULL, 16);
}

static DoctorGpu card_of(const DoctorTables *tables, long device, const char *name)
{
	return (DoctorGpu){ .address = "",
			    .name = name,
			    .device = device,
			    .chip = doctor_chip_row(tables, device) };
}

static DoctorGpu card_in_row(const DoctorTables *tables, const DoctorRow *row)
{
	return card_of(tables, device_id(doctor_cell(row, "device")), doctor_cell(row, "name"));
}

/* Returns whether `typed` is an architecture. */
static bool add_architecture(const DoctorTables *tables, DoctorTable names, const char *typed,
			     DoctorBus *bus)
{
	DoctorStrings chips = { 0 };

	doctor_foreach (row, names) {
		DoctorGpu card = card_in_row(tables, row);
		const char *architecture = doctor_cell(card.chip, "arch");

		if (!architecture || strcasecmp(architecture, typed) != 0)
			continue;

		const char *grace = doctor_cell(card.chip, "grace");
		const char *kind =
			doctor_format("%s %s", doctor_cell(card.chip, "chip"), grace ? grace : "");

		if (doctor_has(chips, kind) || !doctor_compat_chip_exists(tables, card.chip))
			continue;
		doctor_push(&chips, kind);
		doctor_push(&bus->gpus, card);
	}
	return chips.count > 0;
}

/* A model's number is often another card's PCI id, as 3080 is. */
static const char *add_sole_match(const DoctorTables *tables, DoctorTable names, const char *typed,
				  DoctorBus *bus)
{
	const char *key = key_of(typed);
	DoctorStrings matches = { 0 };
	DoctorGpu card = { 0 };

	doctor_foreach (row, names) {
		if (!has_words(doctor_cell(row, "name"), key))
			continue;
		card = card_in_row(tables, row);
		doctor_push(&matches, card.name);
	}
	if (device_id(key) >= 0 && doctor_chip_row(tables, device_id(key))) {
		card = card_of(tables, device_id(key), NULL);
		doctor_push(&matches, doctor_format("10de:%s", key));
	}
	if (matches.count > 1)
		return doctor_format("'%s' is ambiguous; write one of: %s", typed,
				     doctor_join(matches, ", "));
	if (!matches.count)
		return doctor_format("'%s' is not a card or architecture that the tables know; put "
				     "commas between names, or give the PCI id that 'lspci -nn' "
				     "shows, as in 10de:2330",
				     typed);
	doctor_push(&bus->gpus, card);
	return NULL;
}

/* `keys` has the key of each row of `names`. */
static const char *add_card(const DoctorTables *tables, DoctorTable names, DoctorStrings keys,
			    const char *typed, DoctorBus *bus)
{
	const char *key = key_of(typed);
	long device = device_id(doctor_after(key, *key == '0' ? "0x" : "10de:"));

	if (device >= 0) {
		doctor_push(&bus->gpus, card_of(tables, device, NULL));
		return NULL;
	}
	for (size_t i = 0; i < keys.count; i++) {
		if (doctor_equal(keys.items[i], key)) {
			doctor_push(&bus->gpus, card_in_row(tables, &names.items[i]));
			return NULL;
		}
	}
	if (add_architecture(tables, names, typed, bus))
		return NULL;
	return add_sole_match(tables, names, typed, bus);
}

const char *doctor_add_named_cards(const DoctorTables *tables, DoctorStrings typed, DoctorBus *bus)
{
	DoctorTable names = doctor_table_parse(typed.count ? built_in_names : NULL);
	DoctorStrings keys = { 0 };

	doctor_foreach (row, names)
		doctor_push(&keys, key_of(doctor_cell(row, "name")));
	doctor_foreach (name, typed) {
		const char *problem = add_card(tables, names, keys, *name, bus);

		if (problem)
			return problem;
	}
	return NULL;
}
