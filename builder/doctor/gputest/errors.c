#include "builder/doctor/gputest/errors.h"

#include <stdlib.h>
#include <unistd.h>

#include "builder/doctor/facts/host.h"

#define FREE_THE_GPU "See who uses it with 'nvidia-smi', and test again when they have finished."
#define NEWER_DRIVER "Move to a newer driver with 'gpu-doctor driver', or use an older stack."
#define REINSTALL_DRIVER                                                                           \
	"Reinstall the driver's packages; in a container, give it the driver's 'compute' "         \
	"capability."

static const struct {
	int first, last;
	const char *cause, *remedy;
} errors[] = {
	{ 2, 2, "the GPU is out of memory", FREE_THE_GPU },
	{ 3, 3, "the driver could not start", GPUTEST_RUN_CHECK },
	{ 34, 34, "the libcuda.so.1 that was loaded is the toolkit's link-time stub",
	  "Take the 'stubs' folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d; "
	  "'gpu-doctor check' names the entry." },
	{ 35, 35, "the driver is older than this CUDA runtime", NEWER_DRIVER },
	{ 46, 46, "the GPU is in exclusive or prohibited compute mode and not free", FREE_THE_GPU },
	{ 100, 100, "the driver finds no GPU", GPUTEST_RUN_CHECK },
	{ 101, 101,
	  "the GPU cannot be opened: it is taken in exclusive mode, or CUDA_VISIBLE_DEVICES "
	  "is wrong",
	  FREE_THE_GPU },
	{ 102, 102, "this virtual GPU has no licence for computing",
	  "See the licence status in 'nvidia-smi -q', and check the licence server." },
	{ 200, 200, "the driver cannot read the kernel's code", NEWER_DRIVER },
	{ 209, 209, "the code was built for other GPUs than this one",
	  "Install a stack that supports this GPU; 'gpu-doctor check' names one." },
	{ 214, 214, "the GPU's memory has an uncorrectable ECC error",
	  "Read 'nvidia-smi -q -d ECC' and reboot, so that the page is retired. Replace the "
	  "card if it recurs." },
	{ 218, 218, "the driver could not compile the kernel's PTX", NEWER_DRIVER },
	{ 220, 220, "an NVLink has an uncorrectable error",
	  "Read 'nvidia-smi nvlink -e', and reseat the bridge or the board." },
	{ 221, 221, "the driver's libnvidia-ptxjitcompiler is missing", REINSTALL_DRIVER },
	{ 222, 222, "the code comes from a toolkit newer than the driver", NEWER_DRIVER },
	{ 223, 223, "compiling PTX is turned off",
	  "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT." },
	{ 304, 304, "the system refused one of the driver's calls",
	  "Check the permissions of /dev/nvidia*, 'ulimit -v', and any sandbox around this "
	  "process." },
	{ 700, 700, "a correct kernel reached a bad address", GPUTEST_SUSPECT_HARDWARE },
	{ 702, 702, "the display's watchdog stopped the kernel",
	  "Test with no X server on this GPU, or with fewer --bodies." },
	{ 714, 719, "the GPU faulted while it ran a correct kernel", GPUTEST_SUSPECT_HARDWARE },
	{ 802, 802, "the NVSwitch fabric is not up",
	  "Start nvidia-fabricmanager in exactly the driver's version; 'gpu-doctor check' "
	  "compares them." },
	{ 803, 803, "the loaded kernel module and libcuda are of different versions",
	  "Run 'gpu-doctor check', which says whether a reboot will cure it." },
	{ 804, 804, "a forward-compatibility libcuda was loaded, which this GPU does not support",
	  "Take the 'compat' folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d." },
	{ 805, 811, "the MPS server cannot serve this process",
	  "Read the logs of nvidia-cuda-mps-control, or stop it for the test." },
	{ 999, 999,
	  "the driver gives no reason; most often nvidia-uvm is not loaded or has no device node",
	  GPUTEST_RUN_CHECK },
};

GputestAdvice gputest_explain_error(int error)
{
	for (size_t i = 0; i < DOCTOR_COUNT(errors); i++)
		if (error >= errors[i].first && error <= errors[i].last)
			return (GputestAdvice){ errors[i].cause, errors[i].remedy };
	return (GputestAdvice){ "the call failed", GPUTEST_RUN_CHECK };
}

GputestAdvice gputest_explain_no_gpu(void)
{
	const DoctorHost *host = doctor_host_gather_real("");
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");

	if (visible)
		return (GputestAdvice){ doctor_format("CUDA_VISIBLE_DEVICES is '%s'", visible),
					"Unset it, or ask the scheduler for a GPU." };
	if (host->bus.gpus.count == 0)
		return (GputestAdvice){
			"no NVIDIA card is visible on the PCI bus",
			"Test on a machine with a GPU. If this one has one, check its "
			"seating and power, or pass it through to this guest."
		};
	if (!host->driver.loaded)
		return (GputestAdvice){ "the nvidia kernel module is not loaded",
					GPUTEST_RUN_CHECK };
	if (access("/dev/nvidiactl", R_OK | W_OK) != 0)
		return (GputestAdvice){ "/dev/nvidiactl is missing, or this user may not open it",
					"Start a container with GPU access. Elsewhere, run "
					"'gpu-doctor check'." };
	return (GputestAdvice){
		"it does not support the card, or this process may not open the card",
		GPUTEST_RUN_CHECK
	};
}
