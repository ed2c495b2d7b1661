# What the tasks work out from the settings and from describe.yml. Each is computed when it is used.
gpu_stack_host: "{{ gpu_stack_described.stdout | from_json }}"
gpu_stack_present: "{{ gpu_stack_host.report.driver | default({}) }}"
gpu_stack_has_driver: "{{ gpu_stack_host.packages | select('match', 'gpu-stack-driver-[0-9]+$') | list | length > 0 }}"
gpu_stack_top: "{{ gpu_stack_url | regex_replace('/+$', '') }}"

# A list may also be one value, or a string with commas, which is all that -e NAME=VALUE can give.
gpu_stack_list_item: '[^,\s]+'
gpu_stack_series: "{{ [gpu_stack_versions] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_absent_series: "{{ [gpu_stack_absent_versions] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_addon_list: "{{ [gpu_stack_addons] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_part_list: "{{ [gpu_stack_driver_parts] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_package_list: "{{ [gpu_stack_packages] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_absent_package_list: "{{ [gpu_stack_absent_packages] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_ignore_list: "{{ [gpu_stack_ignore] | flatten | join(',') | regex_findall(gpu_stack_list_item) }}"
gpu_stack_cards: "{{ [gpu_stack_gpus] | flatten | join(',') }}"

gpu_stack_needs_bare_driver: "{{ gpu_stack_series | length == 0 and not gpu_stack_has_driver | bool }}"
gpu_stack_environment:
  GPU_STACK_IGNORE: "{{ gpu_stack_ignore_list | join(',') }}"
gpu_stack_branch: "{{ (gpu_stack_present.version | default('N', true)).split('.')[0] }}"
# The branch or release to ask gpu-doctor for. driver-trial.yml finds out whether the host is ahead.
gpu_stack_wanted: "{{ gpu_stack_present.version if gpu_stack_is_ahead | default(false) | bool else gpu_stack_driver }}"
gpu_stack_ahead_note: >-
  keeps {{ gpu_stack_present.version }}, since its branch has nothing as new for it. To go back, name a release in full
gpu_stack_driver_arguments: >-
  {{ ['--follow' if gpu_stack_driver_follows | bool else '--hold']
  + ([gpu_stack_wanted | string] if gpu_stack_wanted else [])
  + (['--module', gpu_stack_driver_module] if gpu_stack_driver_module else []) }}
gpu_stack_dry_run: "{{ ['--dry-run'] if ansible_check_mode else [] }}"
# How gpu-doctor's lines begin when it changes the driver, or would.
gpu_stack_change_pattern: >-
  (?m)^(Installing driver |Moving from |Repairing |Adding |Would (install|move|repair|add) )|was cut off
gpu_stack_move_pattern: (?m)^Would move from .* to ([0-9.]*[0-9])
gpu_stack_keeps_prebuilt: >-
  {{ gpu_stack_host.report.prebuilt.in_use | default(false) and 'dkms' not in [gpu_stack_modules, gpu_stack_host.modules] }}
# In check mode nothing is set up, so a host that is bare or changes its source cannot answer.
gpu_stack_can_ask: "{{ not ansible_check_mode or gpu_stack_source_check is not changed }}"
gpu_stack_stale_note: >-
  {{ '' if gpu_stack_refresh | bool else ' (This goes by the list of drivers on the host, which may be stale.'
  ~ ' Add -e gpu_stack_refresh=true to update that list first.)' }}

# Why a play that names no driver and no series installs none on this host. Empty where it does.
gpu_stack_why_no_driver: >-
  {{ '' if gpu_stack_driver or not gpu_stack_needs_bare_driver | bool or not gpu_stack_host.report
  else 'it gets its driver from outside'
  if gpu_stack_present.origin | default('') == 'outside' or gpu_stack_host.report.host.place == 'wsl'
  else 'it has one that is not ours, which gpu-doctor migrate replaces'
  if gpu_stack_present.origin | default('') in ['runfile', 'other']
  else '' if gpu_stack_cards or gpu_stack_host.gpus or 'no-gpu' in gpu_stack_ignore_list
  else 'it is a container' if gpu_stack_host.report.host.place == 'container'
  else '' if gpu_stack_host.report.gpus | rejectattr('passed_through') | list
  else 'it has no NVIDIA GPU of its own' }}
gpu_stack_takes_driver: "{{ not gpu_stack_toolkit_only | bool and not gpu_stack_why_no_driver }}"

# gpu-doctor does not know which options the loaded module was given.
gpu_stack_options_await_reboot: >-
  {{ gpu_stack_module_options is defined and gpu_stack_has_driver | bool
  and gpu_stack_host.report.host.place == 'machine'
  and (gpu_stack_options is changed or gpu_stack_host.options_await_reboot) }}
# The findings by which the next boot brings no driver. While one runs, they are only warnings.
gpu_stack_boot_faults: >-
  {{ gpu_stack_host.report.findings | default([]) | rejectattr('level', '==', 'info')
  | selectattr('id', 'in', ['module-option', 'module-blocked', 'module-index-stale', 'next-kernel-module', 'secure-boot'])
  | rejectattr('id', 'in', gpu_stack_ignore_list) | rejectattr('overridden_by', 'defined')
  | rejectattr('harmless_at_boot', 'defined') | list }}
gpu_stack_option_faults: >-
  {{ gpu_stack_boot_faults | selectattr('id', '==', 'module-option') | map(attribute='message') | list }}

gpu_stack_uses_slurm: >-
  {{ (gpu_stack_host.is_slurm_node or gpu_stack_slurm_host | length > 0)
  if gpu_stack_slurm | string == 'auto' else gpu_stack_slurm | bool }}
gpu_stack_slurm_prefix: "{{ gpu_stack_slurm_bin ~ '/' if gpu_stack_slurm_bin else '' }}"
gpu_stack_node_state: "{{ gpu_stack_node.stdout | regex_findall('(?m)^ +State=(\\S+)') | first }}"
gpu_stack_node_reason: "{{ gpu_stack_node.stdout | regex_findall('(?m)^ +Reason=(.*?)(?: \\[[^][]*\\])?$') | join }}"
gpu_stack_node_start: "{{ gpu_stack_node.stdout | regex_findall('SlurmdStartTime=(\\S+)') | first }}"
gpu_stack_reason_prefix: "gpu-stack upgrade:"
# The manual's health check may drain the node again while the upgrade has it.
gpu_stack_node_is_taken: >-
  {{ gpu_stack_node_state is search('DRAIN|DOWN|FAIL')
  and not gpu_stack_node_reason.startswith(gpu_stack_reason_prefix)
  and not (gpu_stack_drained | default(false) | bool
  and gpu_stack_node_reason is match('GPU driver: reboot needed$|GPU stack: see gpu-doctor check( --live)?$')) }}
