- name: Note the recorded choice
  ansible.builtin.stat:
    path: /var/lib/gpu-stack/driver
  register: gpu_stack_choice_before

- name: Choose, hold or move the driver
  ansible.builtin.command:
    argv: >-
      {{ ['gpu-doctor', 'driver', '--yes', '--follow' if gpu_stack_driver_follows | bool else '--hold']
      + ([gpu_stack_driver | string] if gpu_stack_driver else [])
      + (['--module', gpu_stack_driver_module] if gpu_stack_driver_module else []) }}
  register: gpu_stack_move
  changed_when: gpu_stack_move.stdout is search('Moving from driver|Repairing it|was cut off')

- name: Compare the recorded choice
  ansible.builtin.stat:
    path: /var/lib/gpu-stack/driver
  register: gpu_stack_choice_after
  changed_when: >-
    gpu_stack_choice_after.stat.checksum | default('')
    != gpu_stack_choice_before.stat.checksum | default('')
