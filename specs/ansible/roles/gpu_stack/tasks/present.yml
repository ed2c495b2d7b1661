- name: Refuse settings that contradict each other
  ansible.builtin.assert:
    that:
      - gpu_stack_series | intersect(gpu_stack_absent_series) | length == 0
      - gpu_stack_package_list | intersect(gpu_stack_absent_package_list) | length == 0
      - gpu_stack_series | length > 0 or gpu_stack_addon_list | length == 0
    fail_msg: >-
      Nothing can be both wanted and absent, and gpu_stack_addons needs gpu_stack_versions.
    quiet: true

- name: Add the repository
  ansible.builtin.include_tasks: "{{ 'repository-check.yml' if ansible_check_mode else 'repository.yml' }}"

- name: Refuse a number that may stand for either of two series
  ansible.builtin.fail:
    msg: >-
      The repository has CUDA {{ gpu_stack_unclear | first }}, which YAML reads as {{ gpu_stack_unclear | first | float }}.
      Put each series in quotes.
  when: gpu_stack_unclear | length > 0
  vars:
    gpu_stack_unclear: >-
      {{ [gpu_stack_versions, gpu_stack_absent_versions, gpu_stack_default] | flatten | select('number')
      | product(['0']) | map('join') | select('in', gpu_stack_host.offered_series) | list }}

# This comes first, since a stack that is to go may be what stands in the way of the new driver.
- name: Remove what is no longer wanted
  ansible.builtin.include_tasks: packages.yml
  when: gpu_stack_absent_series | length > 0 or gpu_stack_absent_package_list | length > 0
  vars:
    gpu_stack_action: remove
    gpu_stack_names: >-
      {{ gpu_stack_absent_package_list + gpu_stack_host.packages
      | select('match', 'gpu-stack-(' ~ gpu_stack_absent_series | map('regex_escape') | join('|') ~ ')(-|$)')
      | list }}

# gpu-doctor judges options only where there is a driver, and bad ones must stop the play before a move.
- name: Note whether there is a driver
  ansible.builtin.set_fact:
    gpu_stack_had_driver: "{{ gpu_stack_has_driver }}"

- name: Set the modules' options
  ansible.builtin.include_tasks: module-options.yml
  when: gpu_stack_module_options is defined and gpu_stack_takes_driver | bool and gpu_stack_had_driver | bool

- name: Choose the driver
  ansible.builtin.include_tasks: driver.yml
  when: gpu_stack_takes_driver | bool

- name: Check and install the stacks
  ansible.builtin.include_tasks: stacks.yml
  when: gpu_stack_series | length > 0

- name: Complete the driver
  ansible.builtin.include_tasks: driver-parts.yml
  when: gpu_stack_takes_driver | bool

- name: Set the new modules' options
  ansible.builtin.include_tasks: module-options.yml
  when: gpu_stack_module_options is defined and gpu_stack_takes_driver | bool and not gpu_stack_had_driver | bool

- name: Install the extra packages
  ansible.builtin.include_tasks: packages.yml
  when: gpu_stack_package_list | length > 0
  vars:
    gpu_stack_action: install
    gpu_stack_names: "{{ gpu_stack_package_list }}"

- name: Choose the default CUDA
  ansible.builtin.include_tasks: default-cuda.yml
  when: gpu_stack_default | string | length > 0

- name: Report and test
  ansible.builtin.include_tasks: health.yml
  when: gpu_stack_takes_driver | bool

- name: Say why no driver was installed
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} has the repository, but no driver was installed: {{ gpu_stack_why_no_driver }}."
  when: not gpu_stack_toolkit_only | bool and gpu_stack_why_no_driver | length > 0
