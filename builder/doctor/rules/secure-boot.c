/* Judges whether Secure Boot lets the kernel load the module, and says how to make it so. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/rules.h"

#define CONFIRM "then reboot and confirm it at the console"

static const char *making_of(const DoctorSigningKey *key)
{
	if (doctor_after(key->certificate, DOCTOR_SHIM_KEYS) && !key->is_site_key)
		return "sudo update-secureboot-policy --new-key\n";

	DoctorStrings folders = { 0 };

	doctor_push(&folders, doctor_shell_word(doctor_folder_name(key->certificate)));
	doctor_push_once(&folders, doctor_shell_word(doctor_folder_name(key->path)));
	return doctor_format("sudo mkdir -p %s\n"
			     "sudo openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 "
			     "-subj /CN=DKMS -outform DER -keyout %s -out %s\n",
			     doctor_join(folders, " "), doctor_shell_word(key->path),
			     doctor_shell_word(key->certificate));
}

const char *doctor_enrol_command(const DoctorHost *host, const char *certificate)
{
	return doctor_format(
		"%ssudo mokutil --import %s",
		host->kernels.has_mokutil
			? ""
			: doctor_format("%s\n", doctor_install_command(host, "mokutil")),
		doctor_shell_word(certificate));
}

/* Returns a remedy after which the key that signs modules is enrolled. */
static const char *enrolment(const DoctorHost *host)
{
	const DoctorSigningKey *key = &host->kernels.key;
	const char *certificate = key->certificate, *quoted = doctor_shell_word(certificate);
	const char *before = key->exists ? "" : making_of(key);

	if (key->state == DOCTOR_SECURE_BOOT_DENIED && key->is_site_key)
		return "Name another key in /etc/dkms/framework.conf, and check again:\n"
		       "sudo gpu-doctor check";
	if (key->state == DOCTOR_SECURE_BOOT_DENIED) {
		before = doctor_format("sudo rm %s %s\n%s", doctor_shell_word(key->path), quoted,
				       making_of(key));
	} else if (key->is_pem) {
		certificate = doctor_format("%s.der", certificate);
		before = doctor_format("sudo openssl x509 -in %s -outform DER -out %s\n", quoted,
				       doctor_shell_word(certificate));
	}
	return doctor_format("Enrol %s key, " CONFIRM ":\n%s%s",
			     key->state == DOCTOR_SECURE_BOOT_DENIED || !key->exists ? "a new"
										     : "the",
			     before, doctor_enrol_command(host, certificate));
}

static const char *repository_enrolment(const DoctorHost *host)
{
	if (host->kernels.repository_key.state == DOCTOR_SECURE_BOOT_DENIED)
		return "Set 'modules = dkms' in " DOCTOR_SETTINGS_FILE ", or give the repository "
		       "another module key. Then:\nsudo gpu-doctor driver";
	return doctor_format("Enrol the repository's key, " CONFIRM ":\n%s",
			     doctor_enrol_command(host, DOCTOR_MODULE_CERTIFICATE));
}

/* A migration is refused while the key that would sign our modules is neither enrolled nor pending.
 */
static const char *migration(const DoctorHost *host)
{
	static const char start[] = "Sign it with an enrolled key, or move to packages that do";
	const DoctorSigningKey *key = &host->kernels.key;

	if (key->state < DOCTOR_SECURE_BOOT_NOT_ENROLLED)
		return doctor_format("%s:\n" DOCTOR_MIGRATE, start);
	if (key->state == DOCTOR_SECURE_BOOT_DENIED && key->is_site_key)
		return enrolment(host);
	return doctor_format("%s. %s\n" DOCTOR_MIGRATE, start, enrolment(host));
}

static const char *module_remedy(const DoctorHost *host, const DoctorKernel *kernel)
{
	const DoctorKernels *kernels = &host->kernels;
	bool is_ours = host->driver.origin == DOCTOR_FROM_GPU_STACK;
	bool can_enrol =
		kernel->certificate && kernel->secure_boot == DOCTOR_SECURE_BOOT_NOT_ENROLLED;

	if (host->driver.prebuilt && doctor_equal(kernel->certificate, DOCTOR_MODULE_CERTIFICATE))
		return repository_enrolment(host);
	if (host->driver.prebuilt)
		return doctor_format("Upgrade this machine's packages, then check the "
				     "driver:\nsudo gpu-doctor driver %s",
				     host->driver.version);
	if (can_enrol && doctor_equal(kernel->certificate, kernels->key.certificate))
		return enrolment(host);
	if (is_ours && kernels->can_sign_again && !kernels->key.tool)
		return doctor_format("%s\nsudo " DOCTOR_BUILD_MODULES " --sign",
				     kernels->key.state >= DOCTOR_SECURE_BOOT_NOT_ENROLLED
					     ? enrolment(host)
					     : doctor_format("Sign it with the key of %s:",
							     kernels->key.certificate));
	if (can_enrol)
		return doctor_format("Enrol that key, " CONFIRM ":\n%s",
				     doctor_enrol_command(host, kernel->certificate));
	if (!is_ours)
		return migration(host);
	return kernels->key.tool
		       ? doctor_format("Enrol the key that %s signs with.", kernels->key.tool)
		       : "Upgrade the driver's packages, which then can sign it, and "
			 "check again.";
}

static const char *describe_trouble(DoctorSecureBoot state)
{
	return state == DOCTOR_SECURE_BOOT_DENIED
		       ? "is on the deny list, so the kernel rejects the driver"
		       : "is not enrolled, so the kernel rejects the driver";
}

static void report_unknown(DoctorReport *report, const char *message)
{
	doctor_add_finding(report, "secure-boot-unknown", DOCTOR_WARN, message,
			   "Run the check as root, or ask the firmware:\nmokutil --sb-state");
}

static void report_pending(DoctorReport *report, const char *key)
{
	doctor_add_finding(
		report, "secure-boot", DOCTOR_WARN,
		doctor_format("Secure Boot is on, and %s is waiting to be enrolled.", key),
		"Confirm it at the console during the next boot.");
}

void doctor_rule_signing_key(DoctorReport *report, bool prebuilt)
{
	const DoctorHost *host = report->host;
	const DoctorSigningKey *key = prebuilt ? &host->kernels.repository_key : &host->kernels.key;
	/* A site whose module has loaded may sign in a way of its own, and must get its updates. */
	bool works = host->driver.origin == DOCTOR_FROM_GPU_STACK && host->driver.loaded &&
		     !host->driver.prebuilt && !prebuilt;

	if (key->state >= DOCTOR_SECURE_BOOT_NOT_ENROLLED)
		doctor_add_finding(
			report, "secure-boot", works ? DOCTOR_WARN : DOCTOR_REFUSE,
			doctor_format("Secure Boot is on and the key that signs modules (%s) %s.",
				      key->certificate, describe_trouble(key->state)),
			prebuilt ? repository_enrolment(host) : enrolment(host));
	else if (key->state == DOCTOR_SECURE_BOOT_PENDING)
		report_pending(report, key->certificate);
	else if (key->tool)
		doctor_add_finding(
			report, "secure-boot-unknown", DOCTOR_WARN,
			doctor_format("Secure Boot is on, and %s signs modules with a key that is "
				      "unknown until it has done so.",
				      key->tool),
			"After the install, and before the reboot:\nsudo gpu-doctor check");
	else if (key->state == DOCTOR_SECURE_BOOT_UNKNOWN && !works)
		report_unknown(report, "The state of Secure Boot, or of its keys, cannot be read.");
}

static void check_module(DoctorReport *report, const DoctorKernel *kernel, DoctorLevel level)
{
	DoctorSecureBoot state = kernel->secure_boot;
	const char *key = kernel->certificate ? kernel->certificate : kernel->signer;

	if (state == DOCTOR_SECURE_BOOT_UNKNOWN)
		report_unknown(report,
			       doctor_format("Secure Boot is on, and the signature of %s, or the "
					     "list of enrolled keys, cannot be read.",
					     kernel->module_path));
	else if (state == DOCTOR_SECURE_BOOT_PENDING)
		report_pending(report, key);
	else if (state >= DOCTOR_SECURE_BOOT_NOT_ENROLLED)
		doctor_add_finding(
			report, "secure-boot", level,
			state == DOCTOR_SECURE_BOOT_UNSIGNED
				? doctor_format("Secure Boot is on and %s is not signed, so the "
						"kernel rejects the driver.",
						kernel->module_path)
				: doctor_format(
					  "Secure Boot is on and the key that signed %s (%s) %s.",
					  kernel->module_path, key, describe_trouble(state)),
			module_remedy(report->host, kernel));
}

void doctor_rule_module_signatures(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorKernel *running = host->kernels.running, *next = host->kernels.next;
	bool works_now = doctor_equal(host->driver.loaded, host->driver.version);

	if (next && next->secure_boot)
		check_module(report, next, works_now ? DOCTOR_WARN : DOCTOR_REFUSE);
	else if (!host->driver.loaded)
		doctor_rule_signing_key(report,
					host->driver.version
						? host->driver.prebuilt
						: doctor_best_driver(host, host->offered.drivers,
								     host->installed.stacks)
							  .prebuilt);
	if (running && running != next)
		check_module(report, running, DOCTOR_WARN);
}

DoctorReport doctor_check_secure_boot(const DoctorHost *host)
{
	DoctorReport report = { .host = host };

	doctor_rule_module_signatures(&report);
	return report;
}
