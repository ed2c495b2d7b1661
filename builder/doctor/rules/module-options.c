/* Judges the options that the modules are given. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/rules/configuration.h"
#include "builder/doctor/rules/rules.h"

#define PREFIX "NVreg_"
#define UNSUPPORTED_GPUS PREFIX "OpenRmEnableUnsupportedGpus"

/* The options of nv-reg.h in branches 515 to 595. Other branches have more, which pass. */
#define NUMBER_OPTIONS                                                                             \
	"CreateImexChannel0 DeviceFileGID DeviceFileMode DeviceFileUID DmaRemapPeerMmio "          \
	"DynamicPowerManagement DynamicPowerManagementVideoMemoryThreshold EnableDbgBreakpoint "   \
	"EnableGpuFirmware EnableGpuFirmwareLogs EnableMSI EnableNonblockingOpen EnablePCIeGen3 "  \
	"EnablePCIERelaxedOrderingMode EnableResizableBar EnableS0ixPowerManagement "              \
	"EnableStreamMemOPs EnableSystemMemoryPools EnableUserNUMAManagement "                     \
	"GrdmaPciTopoCheckOverride IgnoreMMIOCheck ImexChannelCount "                              \
	"InitializeSystemMemoryAllocations KMallocHeapMaxSize MemoryPoolSize ModifyDeviceFiles "   \
	"NvLinkDisable OpenRmEnableUnsupportedGpus PreserveVideoMemoryAllocations "                \
	"RegisterForACPIEvents RegisterPCIDriver RegisterPlatformDeviceDriver ResmanDebugLevel "   \
	"RestrictProfilingToAdminUsers RmLogonRC RmNvlinkBandwidthLinkCount "                      \
	"S0ixPowerManagementVideoMemoryThreshold TCEBypassMode UseKernelSuspendNotifiers "         \
	"UsePageAttributeTable VMallocHeapMaxSize"
#define TEXT_OPTIONS                                                                               \
	"CoherentGPUMemoryMode ExcludedGpus GpuBlacklist RegistryDwords RegistryDwordsPerDevice "  \
	"RmMsg RmNvlinkBandwidth TemporaryFilePath"

/* Returns NVIDIA's name for the module whose options these are, or NULL if it is no such module. */
static const char *module_of(const DoctorHost *host, const DoctorDirective *directive)
{
	if (!doctor_equal(directive->command, "options") ||
	    !doctor_after(directive->module, "nvidia"))
		return NULL;

	const char *name = doctor_join(doctor_split(directive->module, "_"), "-");
	const char *module = doctor_foreign_module(name);

	return host->driver.origin == DOCTOR_FROM_OTHERS || doctor_equal(module, name) ? module
										       : NULL;
}

DoctorModuleOption doctor_configured_option(const DoctorHost *host, const char *name)
{
	DoctorModuleOption last = { 0 };

	doctor_foreach (directive, host->configuration.directives)
		if (doctor_equal(module_of(host, directive), "nvidia"))
			doctor_foreach (option, doctor_directive_options(directive))
				if (doctor_equal(option->name, name))
					last = *option;
	return last;
}

const char *doctor_loaded_option(const DoctorHost *host, const char *name)
{
	doctor_foreach (option, host->configuration.loaded_options)
		if (doctor_equal(option->name, name))
			return option->value;
	return NULL;
}

/* The kernel takes decimal, octal and hexadecimal numbers. */
static bool is_any_number(const char *value)
{
	char *end = NULL;

	if (value)
		(void)strtoll(value, &end, 0);
	return end != value && !*end;
}

bool doctor_is_number(const char *value, long number)
{
	return is_any_number(value) && strtoll(value, NULL, 0) == number;
}

const char *doctor_option_remedy(DoctorModuleOption option, const char *value)
{
	const char *setting = doctor_format("%s=%s", option.name, value);

	return doctor_directive_remedy(
		option.directive, doctor_format("Set %s, which counts from the next boot", setting),
		doctor_format("s/%s=[^[:space:]]*/%s/g", option.name, setting));
}

/* Returns the name that was probably meant, or NULL. */
static const char *intended_name(const char *typed)
{
	DoctorStrings names = { 0 };

	if (typed[strspn(typed, DOCTOR_NAME_CHARACTERS)])
		return NULL;
	doctor_foreach (bare, doctor_words(NUMBER_OPTIONS " " TEXT_OPTIONS)) {
		const char *name = doctor_format(PREFIX "%s", *bare);

		if (strcasecmp(typed, name) == 0 || strcasecmp(typed, *bare) == 0)
			return name;
		doctor_push(&names, name);
	}
	return doctor_nearest(typed, names);
}

static void report_ignored(DoctorReport *report, DoctorLevel level, const char *message,
			   const char *remedy)
{
	doctor_add_finding(report, "module-option", level, message, remedy)->harmless_at_boot =
		true;
}

static void check_option(DoctorReport *report, const char *module, DoctorModuleOption option,
			 DoctorLevel worst)
{
	const char *place = doctor_directive_place(option.directive);
	const char *intended = intended_name(option.name);

	if (!intended)
		return;
	if (!doctor_equal(module, "nvidia"))
		report_ignored(report, DOCTOR_WARN,
			       doctor_format("%s gives %s to %s, which ignores it.", place,
					     option.name, module),
			       "Give it to the module nvidia.");
	else if (!doctor_equal(intended, option.name))
		report_ignored(report, DOCTOR_WARN,
			       doctor_format("%s has the option %s, which the module ignores.",
					     place, option.name),
			       doctor_directive_remedy(
				       option.directive, doctor_format("It is spelt %s", intended),
				       doctor_format("s/\\<%s\\>/%s/g", option.name, intended)));
	else if (doctor_has(doctor_words(NUMBER_OPTIONS), intended + strlen(PREFIX)) &&
		 !is_any_number(option.value))
		doctor_add_finding(
			report, "module-option", worst,
			doctor_format("%s gives %s the value '%s', with which the module does not "
				      "load.",
				      place, option.name, option.value ? option.value : ""),
			"Give it a number, and separate options with spaces only.");
}

static void check_spelling(DoctorReport *report, DoctorLevel worst)
{
	doctor_foreach (directive, report->host->configuration.directives) {
		const char *module = module_of(report->host, directive);

		if (module)
			doctor_foreach (option, doctor_directive_options(directive))
				check_option(report, module, *option, worst);
	}
}

/* Before branch 545 the open modules start only data centre cards, unless they are told to. */
static void check_unsupported_gpus(DoctorReport *report, bool installing)
{
	const DoctorHost *host = report->host;
	DoctorModuleOption option = doctor_configured_option(host, UNSUPPORTED_GPUS);
	const char *loaded = installing ? NULL : doctor_loaded_option(host, UNSUPPORTED_GPUS);
	bool is_set = option.name && !doctor_is_number(option.value, 0);
	bool fails_now = doctor_is_number(loaded, 0);
	const char *remedy = "Allow it, which counts from the next boot:\n"
			     "echo options nvidia " UNSUPPORTED_GPUS "=1 | "
			     "sudo tee -a /etc/modprobe.d/nvidia-site.conf";

	if (!fails_now && (is_set || loaded))
		return;
	if (is_set)
		remedy = "It is set now. Rebuild the initramfs if the module loads from there, and "
			 "reboot.";
	else if (option.name)
		remedy = doctor_option_remedy(option, "1");
	doctor_foreach (gpu, host->bus.gpus)
		if (!gpu->passed_through &&
		    (doctor_contains(gpu->name, "GeForce") || doctor_contains(gpu->name, "RTX")))
			doctor_add_finding(report, "module-option",
					   fails_now ? DOCTOR_REFUSE : DOCTOR_WARN,
					   doctor_format("These open modules start the %s only "
							 "with " UNSUPPORTED_GPUS "=1.",
							 gpu->name),
					   remedy)
				->harmless_at_boot = is_set;
}

void doctor_rule_module_options(DoctorReport *report, DoctorDriver driver, bool installing)
{
	const DoctorHost *host = report->host;
	DoctorModuleOption registers = doctor_configured_option(host, PREFIX "RegisterPCIDriver");
	DoctorModuleOption firmware = doctor_configured_option(host, PREFIX "EnableGpuFirmware");
	/* A driver that is yet to come may lack the option, and would then ignore it. */
	DoctorLevel worst = installing ? DOCTOR_WARN : doctor_blocking_level(host, false);

	check_spelling(report, worst);
	if (doctor_is_number(registers.value, 0))
		doctor_add_finding(report, "module-option", worst,
				   doctor_format("%s has %s=0, so the module takes no card.",
						 doctor_directive_place(registers.directive),
						 registers.name),
				   doctor_option_remedy(registers, "1"));
	if (!driver.version || !doctor_equal(driver.module, DOCTOR_OPEN))
		return;
	if (doctor_is_number(firmware.value, 0))
		report_ignored(report, DOCTOR_INFO,
			       doctor_format("%s has %s=0, which the open modules ignore.",
					     doctor_directive_place(firmware.directive),
					     firmware.name),
			       "Only the proprietary modules can run without that firmware.");
	if (!doctor_version_at_least(driver.version, "545"))
		check_unsupported_gpus(report, installing);
}
