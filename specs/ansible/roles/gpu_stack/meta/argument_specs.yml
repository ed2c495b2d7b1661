argument_specs:
  main:
    short_description: Install the driver and CUDA stacks from a gpu-stack repository
    options:
      gpu_stack_url:
        description: The repository's address, with http://, https:// or file://.
        required: true
      gpu_stack_fingerprint:
        description: Go on only if the repository has this key.
      gpu_stack_channel:
        description: stable or testing. Without it or a snapshot, the host goes back to stable.
      gpu_stack_snapshot:
        description: Stay on this snapshot.
      gpu_stack_versions:
        description: The CUDA series to install, in quotes, such as ["8.0", "9.2"]. With none, the driver alone.
        type: list
        elements: str
      gpu_stack_toolkit_only:
        description: Install no driver, as on a login node.
        type: bool
      gpu_stack_default:
        description: The series that /usr/local/cuda leads to.
      gpu_stack_driver:
        description: A branch or a version to move to. Otherwise the installed driver stays.
      gpu_stack_driver_module:
        description: open or proprietary, with gpu_stack_driver.
      gpu_stack_driver_follows:
        description: Let routine upgrades update the driver within its branch.
        type: bool
      gpu_stack_ignore:
        description: Ids of refusals to turn into logged warnings.
        type: list
        elements: str
      gpu_stack_test:
        description: Run gpu-doctor test where no reboot is pending.
        type: bool
      gpu_stack_reboot:
        description: Reboot the hosts that need it.
        type: bool
      gpu_stack_state:
        description: absent removes the stacks, the driver and the repository.
        choices: [present, absent]
      gpu_stack_addons:
        description: Add-ons for each series, such as ["cudnn9", "nccl2-dev"].
        type: list
        elements: str
      gpu_stack_driver_parts:
        description: Further parts of the installed driver, such as ["graphics"].
        type: list
        elements: str
      gpu_stack_packages:
        description: Other packages to install, by their full names.
        type: list
        elements: str
      gpu_stack_absent_versions:
        description: The CUDA series to remove, with their add-ons.
        type: list
        elements: str
      gpu_stack_absent_packages:
        description: Other packages to remove, by their full names.
        type: list
        elements: str
      gpu_stack_modules:
        description: Where the kernel modules come from. Empty leaves the host's setting.
        choices: ["", auto, dkms, prebuilt]
      gpu_stack_gpus:
        description: The cards that an image is for, such as ["h100"].
        type: list
        elements: str
      gpu_stack_module_options:
        description: Each kernel module's options. Without it, the host's stay as they are.
        type: dict
      gpu_stack_refresh:
        description: Update the host's list of drivers even in check mode.
        type: bool
      gpu_stack_reports:
        description: A folder on the control node, for each host's report.
      gpu_stack_reboot_timeout:
        description: Seconds for a host to come back from a reboot.
        type: int
      gpu_stack_settle_timeout:
        description: Seconds after a reboot for the driver to be healthy, and for slurmd to register.
        type: int
  upgrade-plan:
    short_description: Check that a node can take another driver, for upgrade-driver.yml
    options:
      gpu_stack_driver:
        description: The branch or the release to upgrade to.
      gpu_stack_driver_module:
        description: The flavour. Empty keeps each node's.
        choices: ["", open, proprietary]
      gpu_stack_modules:
        description: dkms lets a node with prebuilt modules take a driver that has none for it.
        choices: ["", auto, dkms, prebuilt]
      gpu_stack_refresh:
        description: Update the host's list of drivers even in check mode.
        type: bool
      gpu_stack_slurm:
        description: auto, true or false. auto drains where slurmd is, or if gpu_stack_slurm_host is set.
        type: raw
      gpu_stack_slurm_host:
        description: The host that runs scontrol and squeue. Empty is the node itself.
      gpu_stack_slurm_bin:
        description: Their folder, if it is not on root's PATH.
      gpu_stack_slurm_node:
        description: Slurm's name for the node.
      gpu_stack_drain_timeout:
        description: Seconds to wait for a node's jobs.
        type: int
      gpu_stack_reboot_timeout:
        description: Seconds for a node to come back from a reboot.
        type: int
      gpu_stack_settle_timeout:
        description: Seconds after a reboot for the driver to be healthy, and for slurmd to register.
        type: int
