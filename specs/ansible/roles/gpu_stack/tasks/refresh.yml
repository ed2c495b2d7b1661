- name: Update the catalog
  ansible.builtin.include_tasks: packages.yml
  vars:
    gpu_stack_action: update
    gpu_stack_names: [gpu-stack-catalog]

- name: Look at the host again
  ansible.builtin.include_tasks: describe.yml
