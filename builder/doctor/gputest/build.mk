# gpu-doctor carries its kernels as PTX, which the driver compiles for whatever GPU it finds. sm_20
# is the oldest target that clang has. The empty --cuda-path keeps an installed toolkit from raising
# the PTX version above 3.2, which drivers from CUDA 5.5 on read.

CLANG ?= clang
PTX_FILES := $(patsubst %,build/ptx/%.ptx,matmul nbody pattern)

build/ptx/%.ptx: builder/doctor/kernels/%.cu $(wildcard builder/doctor/kernels/*.*h)
	@mkdir -p $(@D)/no-toolkit
	$(CLANG) -x cuda --cuda-device-only --cuda-gpu-arch=sm_20 --cuda-path=$(@D)/no-toolkit \
		-nocudainc -nocudalib -O2 $(WARNINGS) -Wno-unused-function -S -o $@ $<

$(patsubst %,$(BUILD)/obj/builder/doctor/gputest/%.o,matrices simulation sweep): $(PTX_FILES)
