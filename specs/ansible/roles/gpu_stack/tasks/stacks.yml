# In check mode it runs as nobody, since as root it would log the overrides. There it is not asked
# about a driver that is yet to move.
- name: Ask whether each stack may be installed
  ansible.builtin.command:
    argv: >-
      {{ (['runuser', '-u', 'nobody', '--'] if ansible_check_mode else [])
      + ['gpu-doctor', 'check', '--toolkit' if gpu_stack_toolkit_only | bool else '--stack', item] }}
  loop: "{{ gpu_stack_series }}"
  changed_when: false
  check_mode: false
  when: gpu_stack_can_ask | bool and not (ansible_check_mode and gpu_stack_move | default({}) is changed)

# The add-ons go in the same transaction, or the toolkit would bring a cuDNN of its own choice.
- name: Install the stacks and their add-ons
  ansible.builtin.include_tasks: packages.yml
  vars:
    gpu_stack_action: install
    gpu_stack_stems: "{{ gpu_stack_series | map('regex_replace', '^', 'gpu-stack-') | list }}"
    gpu_stack_names: >-
      {{ gpu_stack_stems | product(['-toolkit' if gpu_stack_toolkit_only | bool else '']) | map('join') | list
      + gpu_stack_stems | product(gpu_stack_addon_list) | map('join', '-') | list }}
