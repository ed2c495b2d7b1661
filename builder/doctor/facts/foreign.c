#include "builder/doctor/facts/foreign.h"

#include <fnmatch.h>
#include <string.h>

#include "builder/doctor/base/version.h"

/* The patterns cover the names of Debian, Ubuntu, NVIDIA, RPM Fusion, ELRepo and SUSE. */
#define CORE                                                                                       \
	"nvidia-[0-9][0-9][0-9] nvidia-[0-9][0-9][0-9]-updates nvidia-current nvidia-dkms-* "      \
	"nvidia-*kernel*-dkms linux-modules-nvidia-* libcuda1 libcuda1-* libnvidia-*-cuda1 "       \
	"libnvidia-compute libnvidia-compute-* libnvidia-ml libnvidia-ml1 libnvidia-*-ml1 "        \
	"kmod-nvidia* akmod-nvidia* dkms-nvidia nvidia-*-kmp-* nvidia-driver*-cuda-libs "          \
	"nvidia-driver*-NVML xorg-x11-drv-nvidia*-cuda-libs nvidia-x11-drv*-libs "                 \
	"nvidia-compute-G0? nvidia-computeG0?"
#define NAMED_AFTER_DRIVER "*nvidia* cuda-drivers* libnvcuvid* libnvoptix* libcudadebugger*"
#define HELPERS                                                                                    \
	"glx-alternative-* glx-diversions update-glx nvidia-support nvidia-installer-cleanup "     \
	"nvidia-kernel-common nvidia-prime nvidia-driver-assistant libnvidia-egl-* "               \
	"linux-objects-nvidia-* linux-signatures-nvidia-* nvidia-detect nvidia-libopencl1 "        \
	"nvidia-legacy-check nvlsm"
/* These ask for NVIDIA's own driver and toolkit, and hold nothing that a program needs. */
#define META "cuda cuda-[0-9]* cuda-runtime-[0-9]* cuda-demo-suite-* nvlink5 nvlink5-*"
/* GPUDirect Storage is a module of its own, and a toolkit's compat libraries are no driver. */
#define NEITHER "gpu-stack-* *nvidia-fs* cuda-compat-*"
#define GRAPHICS                                                                                   \
	"xserver-xorg-video-nvidia* libglx-nvidia*0 libegl-nvidia*0 libgl1-nvidia*-glx "           \
	"libnvidia-gl libnvidia-gl-* xorg-x11-nvidia xorg-x11-drv-nvidia "                         \
	"xorg-x11-drv-nvidia-???xx nvidia-driver-libs nvidia-x11-drv nvidia-gl-G0? nvidia-glG0? "  \
	"x11-video-nvidiaG0?"

/* A name from dpkg may end in an architecture. */
static bool matches(const char *name, const char *patterns)
{
	return doctor_matches(doctor_copy(name, strcspn(name, ":")), patterns);
}

DoctorForeignRole doctor_foreign_role(const char *name, const char *version)
{
	if (matches(name, NEITHER))
		return DOCTOR_NO_PART;
	if (matches(name, CORE))
		return DOCTOR_DRIVER_CORE;
	if (matches(name, HELPERS " " META))
		return DOCTOR_DRIVER_HELPER;
	/* Programs have "nvidia" in their names too, but not a driver's version. */
	if (matches(name, NAMED_AFTER_DRIVER) && fnmatch("[1-9][0-9][0-9].*", version, 0) == 0)
		return DOCTOR_DRIVER_PART;
	return DOCTOR_NO_PART;
}

const char *doctor_foreign_series(const char *name)
{
	DoctorStrings words = doctor_split(doctor_copy(name, strcspn(name, ":")), "-");

	if (matches(name,
		    NEITHER " cuda-repo-* cuda-drivers* libcudnn* libnvidia-* libcutensor*") ||
	    !matches(name, "cuda-* libcu* libnpp* libnv* gds-tools-*"))
		return NULL;
	for (size_t i = 1; i + 1 < words.count; i++)
		if (doctor_version_valid(words.items[i]) &&
		    doctor_version_valid(words.items[i + 1]))
			return doctor_format("%s.%s", words.items[i], words.items[i + 1]);
	return NULL;
}

bool doctor_foreign_serves_toolkits(const char *name)
{
	return matches(name, "cuda-toolkit cuda-toolkit-[0-9]* cuda-toolkit-config-common "
			     "nvidia-cuda-toolkit*") &&
	       !doctor_foreign_series(name);
}

const char *doctor_foreign_counterpart(const char *name)
{
	if (doctor_ends_with(name, ":i386") || matches(name, "*-32bit"))
		return "-compat32";
	if (matches(name, "*fabricmanager* *fabric-manager*") && !matches(name, "*-dev*"))
		return "-fabricmanager";
	if (matches(name, "libnvidia-nscq*"))
		return "-nscq";
	if (matches(name, "nvidia-imex*"))
		return "-imex";
	if (matches(name, "nvlsm"))
		return "-nvlsm";
	return matches(name, GRAPHICS) ? "-graphics" : NULL;
}

const char *doctor_foreign_module(const char *name)
{
	if (!matches(name, "nvidia nvidia-*") || matches(name, NEITHER))
		return NULL;
	doctor_foreach (suffix, doctor_words("-drm -modeset -uvm -peermem"))
		if (doctor_ends_with(name, *suffix))
			return doctor_format("nvidia%s", *suffix);
	return matches(name, "nvidia nvidia-current* nvidia-legacy* nvidia-tesla* nvidia-[0-9]*")
		       ? "nvidia"
		       : NULL;
}
