/* Prints a report as JSON. docs/doctor-reports.md describes the fields. */
#include "builder/doctor/base/json.h"

#include <math.h>
#include <stdlib.h>

#include "builder/doctor/base/terminal.h"
#include "builder/doctor/report/readings.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/prebuilt.h"

const char *doctor_origin_name(DoctorOrigin origin)
{
	static const char *const names[] = { NULL, "gpu-stack", "runfile", "other", "outside" };

	return names[origin];
}

const char *doctor_place_name(DoctorPlace place)
{
	static const char *const names[] = { "machine", "chroot", "container", "wsl" };

	return names[place];
}

static void write_findings(DoctorJson *json, const DoctorReport *report)
{
	doctor_json_begin_array(json, "findings");
	doctor_foreach (finding, report->findings) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "id", finding->id);
		doctor_json_string(json, "level", doctor_level_name(finding->level));
		doctor_json_string(json, "message", finding->message);
		doctor_json_string(json, "remedy", finding->remedy);
		if (finding->overridden_by)
			doctor_json_string(json, "overridden_by", finding->overridden_by);
		if (finding->harmless_at_boot)
			doctor_json_bool(json, "harmless_at_boot", true);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
}

const char *doctor_secure_boot_name(DoctorSecureBoot state)
{
	static const char *const names[] = { "unknown", "unknown", "off", "enrolled", "pending" };

	return state >= DOCTOR_SECURE_BOOT_NOT_ENROLLED ? "not-enrolled" : names[state];
}

static void write_system(DoctorJson *json, const DoctorHost *host)
{
	const DoctorSystem *system = &host->system;

	doctor_json_begin_object(json, "host");
	doctor_json_string(json, "name", system->name);
	doctor_json_string(json, "distro", system->id);
	doctor_json_string(json, "version", system->version);
	doctor_json_string(json, "description", system->description);
	doctor_json_string(json, "architecture", system->architecture);
	doctor_json_string(json, "glibc", system->glibc);
	doctor_json_string(json, "gcc", host->toolkits.gcc.version);
	doctor_json_string(json, "place", doctor_place_name(system->place));
	doctor_json_string(json, "secure_boot", doctor_secure_boot_name(host->kernels.secure_boot));
	doctor_json_integer(json, "nvswitches", host->bus.nvswitches.count);
	doctor_json_bool(json, "needs_fabric_manager", host->fabric.needs_manager);
	doctor_json_end_object(json);
}

static void write_gpus(DoctorJson *json, const DoctorHost *host)
{
	doctor_json_begin_array(json, "gpus");
	doctor_foreach (gpu, host->bus.gpus) {
		const DoctorRow *chip = gpu->chip;

		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "address", host->bus.is_named ? NULL : gpu->address);
		doctor_json_string(json, "device", doctor_format("%04x", gpu->device));
		doctor_json_string(json, "name", gpu->name);
		doctor_json_string(json, "chip", doctor_cell(chip, "chip"));
		doctor_json_string(json, "architecture", doctor_cell(chip, "arch"));
		doctor_json_string(json, "compute_capability", doctor_cell(chip, "cc"));
		doctor_json_string(json, "bound_to", gpu->bound_to);
		doctor_json_bool(json, "passed_through", gpu->passed_through);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
}

static void write_kernels(DoctorJson *json, const DoctorKernels *kernels)
{
	doctor_json_begin_array(json, "kernels");
	doctor_foreach (kernel, kernels->installed) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "release", kernel->release);
		doctor_json_bool(json, "running", kernel == kernels->running);
		doctor_json_bool(json, "boots_next", kernel == kernels->next);
		doctor_json_bool(json, "headers", kernel->has_headers);
		doctor_json_string(json, "module", kernel->module_path);
		doctor_json_string(json, "module_version", kernel->module_version);
		doctor_json_string(json, "module_signer", kernel->signer);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
}

static void write_driver(DoctorJson *json, const DoctorHost *host)
{
	const DoctorDriverState *driver = &host->driver;

	doctor_json_begin_object(json, "driver");
	doctor_json_string(json, "origin", doctor_origin_name(driver->origin));
	doctor_json_string(json, "version", driver->version);
	doctor_json_string(json, "module", driver->module);
	doctor_json_string(json, "loaded", driver->loaded);
	doctor_json_string(json, "libcuda", driver->libcuda);
	doctor_json_string(json, "libnvidia_ml", driver->libnvml);
	doctor_json_string(json, "fabric_manager", host->fabric.manager_version);
	doctor_json_end_object(json);
}

static void write_prebuilt(DoctorJson *json, const DoctorHost *host)
{
	const DoctorSigningKey *key = &host->kernels.repository_key;
	DoctorStrings waiting = { 0 };

	doctor_foreach (kernel, doctor_waiting_kernels(host))
		doctor_push(&waiting, kernel->release);
	doctor_json_begin_object(json, "prebuilt");
	doctor_json_bool(json, "in_use", host->driver.prebuilt);
	doctor_json_string(json, "certificate",
			   key->exists ? doctor_secure_boot_name(key->state) : NULL);
	doctor_json_words(json, "waiting_kernels", waiting);
	doctor_json_begin_array(json, "missing");
	doctor_foreach (kernel, doctor_kernels_lacking_prebuilt(host)) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "package",
				   doctor_prebuilt_package(host, doctor_host_driver(host), kernel));
		doctor_json_string(json, "driver", kernel->awaited_driver);
		doctor_json_string(json, "distribution", host->system.kernel_vendor);
		doctor_json_string(json, "kernel", kernel->release);
		doctor_json_string(json, "kernel_version", kernel->package_version);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
	doctor_json_end_object(json);
}

static void write_subscription(DoctorJson *json, const DoctorSubscription *subscription)
{
	doctor_json_begin_object(json, "repository");
	doctor_json_string(json, "url", subscription->url);
	doctor_json_string(json, "channel", subscription->channel);
	doctor_json_string(json, "pinned", subscription->pinned);
	if (subscription->snapshot)
		doctor_json_integer(json, "snapshot", subscription->snapshot);
	else
		doctor_json_string(json, "snapshot", NULL);
	doctor_json_end_object(json);
	doctor_json_begin_object(json, "hold");
	doctor_json_string(json, "state", subscription->hold);
	doctor_json_string(json, "version", subscription->asked_version);
	doctor_json_string(json, "module", subscription->asked_module);
	doctor_json_end_object(json);
}

static void write_toolkits(DoctorJson *json, const DoctorToolkits *toolkits)
{
	doctor_json_begin_array(json, "toolkits");
	doctor_foreach (toolkit, toolkits->installed) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "path", toolkit->path);
		doctor_json_string(json, "version", toolkit->version);
		doctor_json_string(json, "origin", doctor_origin_name(toolkit->origin));
		doctor_json_bool(json, "default",
				 doctor_equal(toolkit->real_path, toolkits->default_path));
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
}

static void write_libraries(DoctorJson *json, const DoctorPaths *paths)
{
	doctor_json_begin_array(json, "libraries");
	doctor_foreach (library, paths->libraries) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "soname", library->soname);
		doctor_json_string(json, "path", library->real_path);
		doctor_json_string(json, "found_through", library->found_through);
		if (library->entry && library->entry->file) {
			doctor_json_string(json, "file", library->entry->file);
			doctor_json_integer(json, "line", library->entry->line);
		}
		doctor_json_strings(json, "hidden", library->hidden);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
}

static void write_fits(DoctorJson *json, const DoctorHost *host)
{
	DoctorFits fits = doctor_what_fits(host);

	doctor_json_begin_object(json, "fits");
	doctor_json_words(json, "proprietary", fits.proprietary);
	doctor_json_words(json, "open", fits.open);
	doctor_json_string(json, "first_driver", fits.first_driver);
	doctor_json_words(json, "cuda", fits.series);
	doctor_json_string(json, "obstacle", fits.obstacle);
	doctor_json_words(json, "parts", doctor_needed_parts(host));
	doctor_json_end_object(json);
}

static void write_assessed(DoctorJson *json, const DoctorAssessedRelease *release)
{
	const DoctorAssessment *found = &release->assessment;

	doctor_json_begin_object(json, NULL);
	doctor_json_string(json, "product", release->product);
	doctor_json_string(json, "version", release->version);
	doctor_json_string(json, "path", release->path);
	doctor_json_string(json, "status", doctor_vulnerability_name(found->status));
	doctor_json_string(json, "fixed_in", found->fixed_in);
	doctor_json_begin_array(json, "vulnerabilities");
	doctor_foreach (row, found->rows) {
		doctor_json_begin_object(json, NULL);
		doctor_json_string(json, "cve", row->cve);
		doctor_json_number(json, "score", row->score ? strtod(row->score, NULL) : NAN);
		doctor_json_string(json, "fixed_in", row->fixed);
		doctor_json_string(json, "bulletin", row->bulletin);
		doctor_json_end_object(json);
	}
	doctor_json_end_array(json);
	doctor_json_words(json, "undecided", found->undecided);
	doctor_json_words(json, "not_understood", found->not_understood);
	doctor_json_end_object(json);
}

static void write_security(DoctorJson *json, const DoctorReport *report)
{
	if (!report->is_health_check) {
		doctor_json_string(json, "security", NULL);
		return;
	}
	doctor_json_begin_object(json, "security");
	doctor_json_string(json, "bulletins", report->host->offered.advisories.date);
	doctor_json_string(json, "end_of_life", report->life_cycle.end);
	doctor_json_begin_array(json, "releases");
	doctor_foreach (release, report->assessed)
		write_assessed(json, release);
	doctor_json_end_array(json);
	doctor_json_end_object(json);
}

static void write_live_gpu(DoctorJson *json, const DoctorLiveGpu *gpu)
{
	doctor_json_begin_object(json, NULL);
	doctor_json_string(json, "address", *gpu->address ? gpu->address : NULL);
	doctor_json_string(json, "name", *gpu->name ? gpu->name : NULL);
	doctor_json_string(json, "uuid", *gpu->uuid ? gpu->uuid : NULL);
	doctor_json_string(json, "error",
			   gpu->failure.error ? doctor_nvml_error_name(gpu->failure.error) : NULL);
	doctor_foreach (each, doctor_named_readings(gpu)) {
		if (!each->reading.known || each->word)
			doctor_json_string(json, each->name, each->word);
		else if (each->is_flag)
			doctor_json_bool(json, each->name, each->reading.value);
		else
			doctor_json_integer(json, each->name, each->reading.value);
	}
	doctor_json_end_object(json);
}

static void write_live(DoctorJson *json, const DoctorLive *live)
{
	static const char *const results[] = { "answered", "no-library", "failed", "crashed",
					       "hung" };

	if (!live) {
		doctor_json_string(json, "live", NULL);
		return;
	}
	doctor_json_begin_object(json, "live");
	doctor_json_string(json, "result", results[live->result]);
	doctor_json_string(json, "problem", live->problem);
	doctor_json_begin_array(json, "gpus");
	doctor_foreach (gpu, live->gpus)
		write_live_gpu(json, gpu);
	doctor_json_end_array(json);
	doctor_json_end_object(json);
}

void doctor_print_json(FILE *out, const DoctorReport *report, const DoctorRequest *request)
{
	const DoctorHost *host = report->host;
	DoctorJson json = { .out = out };

	doctor_json_begin_object(&json, NULL);
	doctor_json_integer(&json, "format", DOCTOR_REPORT_FORMAT);
	doctor_json_string(&json, "question", request ? "install" : "health");
	doctor_json_string(&json, "verdict", doctor_verdict(report));
	doctor_json_bool(&json, "reboot_needed", doctor_exit_status(report) == DOCTOR_EXIT_REBOOT);
	write_findings(&json, report);
	write_system(&json, host);
	write_gpus(&json, host);
	write_kernels(&json, &host->kernels);
	write_driver(&json, host);
	write_prebuilt(&json, host);
	write_toolkits(&json, &host->toolkits);
	write_libraries(&json, &host->paths);
	write_fits(&json, host);
	write_security(&json, report);
	write_live(&json, report->live);
	write_subscription(&json, &host->subscription);
	doctor_json_end_object(&json);
}
