/* Finds out whether Secure Boot lets the kernel load the modules on disk, and those built next. */
#include <string.h>

#include "builder/doctor/facts/gather.h"
#include "builder/doctor/facts/signatures.h"

#define EFI "/sys/firmware/efi"
#define SHIM_CERTIFICATE DOCTOR_SHIM_KEYS "/MOK.der"
#define DKMS_CERTIFICATE "/var/lib/dkms/mok.pub"
/* DKMS, akmods, SUSE's packages and NVIDIA's runfile keep their certificates here. */
#define USUAL_CERTIFICATES                                                                         \
	DOCTOR_MODULE_CERTIFICATE " " SHIM_CERTIFICATE " " DKMS_CERTIFICATE                        \
				  " /etc/pki/akmods/certs/*.der "                                  \
				  "/var/lib/nvidia-pubkeys/*.der /usr/share/nvidia-pubkeys/*.der " \
				  "/usr/share/nvidia/nvidia-modsign-crt-*.der"

typedef struct DoctorKeyLists {
	DoctorSigners enrolled, pending, denied;
	/* Whether a list is there, but damaged or readable only by root. */
	bool incomplete;
} KeyLists;

typedef struct {
	DoctorModuleSignature signature;
	DoctorSigner signer;
} Module;

static DoctorBytes read_bytes(const DoctorHost *host, const char *path)
{
	DoctorBytes bytes = { 0 };

	bytes.data = (unsigned char *)doctor_read_bytes(host->root, path, 1 << 20, &bytes.length);
	return bytes.data ? bytes : (DoctorBytes){ 0 };
}

/* shim mirrors its variables whole into mok-variables; kernels before 3.10 have only vars. */
static DoctorStrings find_variable(const DoctorHost *host, const char *name)
{
	return doctor_find_files(host, doctor_format(EFI "/mok-variables/%s " EFI
							 "/efivars/%s-* " EFI "/vars/%s-*/data",
						     name, name, name));
}

/* efivarfs puts four bytes of attributes first. */
static DoctorBytes read_variable(const DoctorHost *host, const char *path)
{
	DoctorBytes value = read_bytes(host, path);

	if (doctor_after(path, EFI "/efivars/") && value.length >= 4)
		return (DoctorBytes){ value.data + 4, value.length - 4 };
	return value;
}

/* Returns -1 when the variable cannot be read. */
static int read_flag(const DoctorHost *host, const char *name)
{
	doctor_foreach (path, find_variable(host, name)) {
		DoctorBytes flag = read_variable(host, *path);

		if (flag.length == 1)
			return *flag.data == 1;
	}
	return -1;
}

/* Returns whether all of these variables could be read. */
DOCTOR_MUST_CHECK static bool read_lists(const DoctorHost *host, const char *names,
					 DoctorSigners *certificates)
{
	bool complete = true;

	doctor_foreach (name, doctor_words(names)) {
		DoctorStrings paths = find_variable(host, *name);
		bool has_whole_copy = false;

		doctor_foreach (path, paths) {
			DoctorBytes lists = read_variable(host, *path);
			bool sound =
				lists.data && doctor_signature_lists_parse(lists, certificates);

			/* vars shows only a variable's first kilobyte. */
			complete &= sound || has_whole_copy;
			has_whole_copy |= sound;
		}
	}
	return complete;
}

/* A list that is too long for one variable goes on in MokListRT1, MokListRT2 and so on. */
static KeyLists read_key_lists(const DoctorHost *host)
{
	KeyLists lists = { 0 };

	lists.incomplete |= !read_lists(host, "MokListRT MokListRT[0-9]* db", &lists.enrolled);
	lists.incomplete |= !read_lists(host, "MokNew", &lists.pending);
	/* Only root may read the whole deny list, which is no reason to doubt an enrolled key. */
	doctor_ignore_failure(read_lists(host, "MokListXRT MokListXRT[0-9]* dbx", &lists.denied));
	return lists;
}

static bool includes(DoctorSigners certificates, const DoctorSigner *signer)
{
	doctor_foreach (certificate, certificates)
		if (doctor_same_signer(certificate, signer))
			return true;
	return false;
}

static DoctorSecureBoot look_up(const KeyLists *lists, const DoctorSigner *signer)
{
	if (includes(lists->denied, signer))
		return DOCTOR_SECURE_BOOT_DENIED;
	if (includes(lists->enrolled, signer))
		return DOCTOR_SECURE_BOOT_ENROLLED;
	if (includes(lists->pending, signer))
		return DOCTOR_SECURE_BOOT_PENDING;
	return lists->incomplete ? DOCTOR_SECURE_BOOT_UNKNOWN : DOCTOR_SECURE_BOOT_NOT_ENROLLED;
}

/* Returns the value that DKMS's settings give `name`, or NULL. */
static const char *dkms_setting(const DoctorHost *host, const char *name)
{
	const DoctorKernel *next = host->kernels.next;
	const char *value = "";

	doctor_foreach (path, doctor_find_files(host, "/etc/dkms/framework.conf "
						      "/etc/dkms/framework.conf.d/*.conf")) {
		const char *text = doctor_read(host->root, *path);
		const char *set = doctor_setting(text, name);

		if (!set)
			set = doctor_setting(text, doctor_format("export %s", name));
		if (set)
			value = doctor_without_comment(set);
	}
	/* DKMS documents this one variable for use in paths. */
	doctor_foreach (variable, doctor_words("${kernelver} $kernelver")) {
		const char *at = strstr(value, *variable);

		if (at && next)
			value = doctor_format("%.*s%s%s", (int)(at - value), value, next->release,
					      at + strlen(*variable));
	}
	return *value ? value : NULL;
}

/* DKMS 3 chooses this way, and specs/files/driver/sign-modules.sh makes every other DKMS follow. */
static DoctorSigningKey choose_key(const DoctorHost *host)
{
	const char *key = dkms_setting(host, "mok_signing_key");
	const char *certificate = dkms_setting(host, "mok_certificate");
	const char *tool = dkms_setting(host, "sign_tool");

	if (!key && doctor_equal(host->system.family, "ubuntu") &&
	    doctor_first_file(host, SHIM_CERTIFICATE " /usr/sbin/update-secureboot-policy"))
		return (DoctorSigningKey){ .path = DOCTOR_SHIM_KEYS "/MOK.priv",
					   .certificate = SHIM_CERTIFICATE };
	/* Only DKMS 2.8 to 3.0.3 know that setting. */
	if (key || !tool ||
	    !doctor_contains(doctor_read(host->root, "/usr/sbin/dkms"), "sign_tool"))
		tool = NULL;
	return (DoctorSigningKey){ .path = key ? key : "/var/lib/dkms/mok.key",
				   .certificate = certificate ? certificate : DKMS_CERTIFICATE,
				   .is_site_key = key != NULL,
				   .tool = tool };
}

static DoctorSecureBoot judge_key(const DoctorHost *host, const KeyLists *lists,
				  DoctorSigningKey *key)
{
	DoctorBytes file = read_bytes(host, key->certificate);
	DoctorSigner certificate;

	key->exists = doctor_exists(host->root, key->certificate);
	key->is_pem = doctor_contains((const char *)file.data, "-----BEGIN");
	if (key->tool || *key->certificate != '/' || doctor_contains(key->certificate, "$"))
		return DOCTOR_SECURE_BOOT_UNKNOWN;
	if (doctor_certificate_parse(file, &certificate))
		return look_up(lists, &certificate);
	return key->exists || !doctor_is_known_missing(host->root, key->certificate)
		       ? DOCTOR_SECURE_BOOT_UNKNOWN
		       : DOCTOR_SECURE_BOOT_NOT_ENROLLED;
}

static const char *find_certificate(const DoctorHost *host, const DoctorSigner *signer)
{
	DoctorStrings paths = { 0 };

	doctor_push(&paths, host->kernels.key.certificate);
	doctor_foreach (path, doctor_find_files(host, USUAL_CERTIFICATES))
		doctor_push(&paths, *path);
	doctor_foreach (path, paths) {
		DoctorSigner certificate;

		if (doctor_certificate_parse(read_bytes(host, *path), &certificate) &&
		    doctor_same_signer(&certificate, signer))
			return *path;
	}
	return NULL;
}

/* A kernel trusts the key that signed its own modules, of which these are small and common. */
static bool signed_the_kernels_modules(const DoctorHost *host, const DoctorKernel *kernel,
				       const DoctorSigner *signer)
{
	const char *path =
		doctor_first_file(host, doctor_format("/lib/modules/%s/kernel/crypto/*.ko* "
						      "/lib/modules/%s/kernel/lib/*.ko*",
						      kernel->release, kernel->release));
	DoctorSigner own;

	return path && doctor_module_signer(host->root, path, &own) == DOCTOR_MODULE_SIGNED &&
	       doctor_same_signer(&own, signer);
}

/*
 * Distributions build further keys into their kernels, and /proc/keys shows them to root as "NAME:
 * KEY ID". A name proves nothing if an enrolled key has it too, as all of DKMS's keys have one
 * name.
 */
static DoctorSecureBoot look_up_built_in(const DoctorHost *host, const KeyLists *lists,
					 const DoctorSigner *signer)
{
	const char *keys = doctor_read(host->root, "/proc/keys");
	const char *wanted = signer->name ? doctor_format(" %s: ", signer->name) : NULL;
	DoctorSecureBoot state = DOCTOR_SECURE_BOOT_UNKNOWN;

	doctor_foreach (certificate, lists->enrolled)
		if (doctor_equal(certificate->name, signer->name))
			wanted = NULL;
	if (signer->key_id.length)
		wanted = doctor_format(": %s:", doctor_hex(signer->key_id));
	doctor_foreach (line, doctor_lines(keys)) {
		if (!doctor_contains(*line, " asymmetri "))
			continue;
		if (wanted && doctor_contains(*line, wanted))
			return DOCTOR_SECURE_BOOT_ENROLLED;
		state = DOCTOR_SECURE_BOOT_NOT_ENROLLED;
	}
	return state;
}

static DoctorSecureBoot judge_module(const DoctorHost *host, const KeyLists *lists,
				     const DoctorKernel *kernel, const Module *module)
{
	if (module->signature != DOCTOR_MODULE_SIGNED)
		return module->signature == DOCTOR_MODULE_UNSIGNED ? DOCTOR_SECURE_BOOT_UNSIGNED
								   : DOCTOR_SECURE_BOOT_UNKNOWN;

	DoctorSecureBoot listed = look_up(lists, &module->signer);

	if (listed != DOCTOR_SECURE_BOOT_NOT_ENROLLED && listed != DOCTOR_SECURE_BOOT_UNKNOWN)
		return listed;
	if (signed_the_kernels_modules(host, kernel, &module->signer))
		return DOCTOR_SECURE_BOOT_ENROLLED;

	DoctorSecureBoot built_in = look_up_built_in(host, lists, &module->signer);

	if (built_in == DOCTOR_SECURE_BOOT_ENROLLED)
		return built_in;
	/* A key that was made on this host is in no distribution's kernel. */
	if (kernel->certificate || host->driver.origin == DOCTOR_FROM_GPU_STACK)
		return listed;
	return built_in == DOCTOR_SECURE_BOOT_UNKNOWN ? built_in : listed;
}

static Module read_module(const DoctorHost *host, const KeyLists *lists, DoctorKernel *kernel)
{
	Module module = { 0 };

	if (!kernel || !kernel->module_path)
		return module;
	module.signature = doctor_module_signer(host->root, kernel->module_path, &module.signer);
	if (module.signature == DOCTOR_MODULE_SIGNED) {
		kernel->signer = module.signer.name	       ? module.signer.name
				 : module.signer.key_id.length ? doctor_hex(module.signer.key_id)
							       : doctor_hex(module.signer.serial);
		kernel->certificate = find_certificate(host, &module.signer);
	}
	kernel->secure_boot = judge_module(host, lists, kernel, &module);
	return module;
}

/* Whether the module on disk is the very one that this kernel has accepted. */
static bool has_loaded(const DoctorHost *host, const DoctorKernel *running)
{
	return running && running->module_changed < host->system.booted &&
	       doctor_equal(running->module_version, host->driver.loaded);
}

static void judge_modules(DoctorHost *host, const KeyLists *lists)
{
	DoctorKernel *running = NULL, *next = NULL;

	doctor_foreach (kernel, host->kernels.installed) {
		if (kernel == host->kernels.running)
			running = kernel;
		else if (kernel == host->kernels.next)
			next = kernel;
	}

	bool accepted = has_loaded(host, running);
	Module later = read_module(host, lists, next), present = { 0 };
	bool in_doubt =
		next && next->module_path && next->secure_boot != DOCTOR_SECURE_BOOT_ENROLLED;

	/* Unpacking a module takes a second or two, which a healthy host is spared. */
	if (!accepted || in_doubt)
		present = read_module(host, lists, running);
	if (!accepted)
		return;
	running->secure_boot = DOCTOR_SECURE_BOOT_ENROLLED;
	if (in_doubt && present.signature == later.signature &&
	    (later.signature == DOCTOR_MODULE_UNSIGNED ||
	     doctor_same_signer(&present.signer, &later.signer)))
		next->secure_boot = DOCTOR_SECURE_BOOT_ENROLLED;
}

/* Returns whether signatures are checked, and if not, or if that is unknown, sets `state`. */
static bool is_enforced(const DoctorHost *host, DoctorSecureBoot *state)
{
	*state = DOCTOR_SECURE_BOOT_UNSEEN;
	if (host->system.place != DOCTOR_MACHINE || !doctor_exists(host->root, "/sys/firmware"))
		return false;

	int enabled = doctor_exists(host->root, EFI) ? read_flag(host, "SecureBoot") : 0;

	/* Firmware without Secure Boot has other variables, but not this one. */
	if (enabled < 0 && doctor_first_file(host, EFI "/efivars/*") &&
	    !doctor_first_file(host, EFI "/efivars/SecureBoot-*"))
		enabled = 0;
	*state = enabled < 0 ? DOCTOR_SECURE_BOOT_UNKNOWN : DOCTOR_SECURE_BOOT_OFF;
	/* "mokutil --disable-validation" leads to this flag. */
	return enabled > 0 && read_flag(host, "MokSBStateRT") != 1;
}

void doctor_gather_secure_boot(DoctorHost *host)
{
	DoctorKernels *kernels = &host->kernels;

	bool enforced = is_enforced(host, &kernels->key.state);
	DoctorSigningKey *of_repository = &kernels->repository_key;

	*of_repository = (DoctorSigningKey){ .state = kernels->key.state,
					     .certificate = DOCTOR_MODULE_CERTIFICATE,
					     .exists = doctor_exists(host->root,
								     DOCTOR_MODULE_CERTIFICATE) };
	if (enforced) {
		KeyLists *lists = doctor_alloc(sizeof(*lists));

		*lists = read_key_lists(host);
		kernels->key_lists = lists;
		kernels->key = choose_key(host);
		kernels->key.state = judge_key(host, lists, &kernels->key);
		of_repository->state = of_repository->exists ? judge_key(host, lists, of_repository)
							     : DOCTOR_SECURE_BOOT_UNKNOWN;
		kernels->has_mokutil = doctor_exists(host->root, "/usr/bin/mokutil");
		kernels->can_sign_again =
			doctor_contains(doctor_read(host->root, DOCTOR_BUILD_MODULES), "--sign");
	}
}

void doctor_gather_module_signers(DoctorHost *host)
{
	DoctorKernels *kernels = &host->kernels;

	if (kernels->key_lists)
		judge_modules(host, kernels->key_lists);
	kernels->secure_boot = kernels->next && kernels->next->secure_boot
				       ? kernels->next->secure_boot
			       : host->driver.prebuilt ? kernels->repository_key.state
						       : kernels->key.state;
}
