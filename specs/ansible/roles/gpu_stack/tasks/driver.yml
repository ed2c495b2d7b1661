- name: Try the move first
  ansible.builtin.include_tasks: driver-trial.yml
  when: gpu_stack_has_driver | bool and gpu_stack_can_ask | bool and (gpu_stack_driver ~ gpu_stack_driver_module) | length > 0
  vars:
    gpu_stack_tried: "{{ gpu_stack_driver }}"
    gpu_stack_flavour: "{{ gpu_stack_driver_module }}"
    gpu_stack_needs_answer: "{{ ansible_check_mode }}"

- name: Say that the driver is not downgraded
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }}: {{ gpu_stack_ahead_note }}"
  when: gpu_stack_is_ahead | default(false) | bool

# With stacks, the first of them brings the driver that is chosen here, and the guard judges both at once.
- name: Choose, install, hold or move the driver
  ansible.builtin.command:
    argv: >-
      {{ ['gpu-doctor', 'driver', '--yes'] + gpu_stack_driver_arguments + gpu_stack_dry_run
      + (['--install'] if gpu_stack_needs_bare_driver | bool and gpu_stack_host.can_install_driver else []) }}
  register: gpu_stack_move
  changed_when: gpu_stack_move.stdout is search(gpu_stack_change_pattern)
  check_mode: false
  when: gpu_stack_can_ask | bool

- name: Note what has changed
  ansible.builtin.set_fact:
    gpu_stack_driver_changes: "{{ gpu_stack_changes | bool }}"
  changed_when: >-
    gpu_stack_choice != gpu_stack_host.choice or (ansible_check_mode and gpu_stack_changes | bool)
  vars:
    gpu_stack_choice: >-
      {{ gpu_stack_host.choice | combine({'follow': gpu_stack_driver_follows | bool},
      {'version': gpu_stack_wanted | string, 'module': gpu_stack_driver_module}
      if gpu_stack_driver or gpu_stack_driver_module else {}) }}
    gpu_stack_changes: >-
      {{ gpu_stack_move.changed or not gpu_stack_has_driver | bool or (not gpu_stack_can_ask | bool
      and (gpu_stack_driver | string not in ['', gpu_stack_present.version | default('')]
      or gpu_stack_driver_module not in ['', gpu_stack_present.module | default('')])) }}

# An older snapshot's gpu-doctor cannot install. Its holds still steer the package manager to its choice.
- name: Install the chosen driver's packages
  when: gpu_stack_needs_bare_driver | bool and not gpu_stack_host.can_install_driver and gpu_stack_can_ask | bool
  vars:
    gpu_stack_chosen: "{{ gpu_stack_move.stdout | regex_findall('(?m)^Driver ([0-9]+)\\..* is the choice') }}"
  block:
    - name: Refuse a host that takes no driver
      ansible.builtin.fail:
        msg: "{{ gpu_stack_move.stdout }}"
      when: gpu_stack_chosen | length == 0

    - name: Install them
      ansible.builtin.include_tasks: packages.yml
      vars:
        gpu_stack_action: install
        gpu_stack_names: >-
          {{ (['gpu-stack-driver-' ~ gpu_stack_chosen[0]]
          + gpu_stack_move.stdout | regex_findall('gpu-stack-driver-[^ \n]+')) | unique | list }}
