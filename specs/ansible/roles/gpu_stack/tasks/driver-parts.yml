- name: Look at the host again
  ansible.builtin.include_tasks: describe.yml
  when: gpu_stack_driver_changes | bool and not ansible_check_mode

- name: Add the parts that the host needs, such as the fabric manager
  ansible.builtin.command:
    argv: "{{ ['gpu-doctor', 'driver', '--install', '--yes'] + gpu_stack_dry_run }}"
  register: gpu_stack_completed
  changed_when: gpu_stack_completed.stdout is search(gpu_stack_change_pattern)
  check_mode: false
  when:
    - gpu_stack_has_driver | bool and gpu_stack_host.can_install_driver and gpu_stack_can_ask | bool
    # It would judge the driver that is yet to be replaced.
    - not (ansible_check_mode and gpu_stack_move is changed)

# In check mode a host may have no driver yet, and so no branch.
- name: Add the parts that are asked for
  ansible.builtin.include_tasks: packages.yml
  when: gpu_stack_part_list | length > 0
  vars:
    gpu_stack_action: install
    gpu_stack_names: >-
      {{ gpu_stack_part_list | map('regex_replace', '^', 'gpu-stack-driver-' ~ gpu_stack_branch ~ '-') | list }}
