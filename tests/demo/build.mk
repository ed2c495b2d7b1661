# `make demo` syncs a lab's file against a stand-in for NVIDIA's site, and installs a stack in a
# throwaway root. `make demo FROM=folder` takes the downloads in that folder instead.

.PHONY: demo
demo:
	@tests/install-packages.sh build test
	@echo "Building gpu-stack and gpu-doctor..."
	@$(MAKE) -s -j$(JOBS) all
	@BUILD=$(abspath $(BUILD)) tests/demo/demo.sh
