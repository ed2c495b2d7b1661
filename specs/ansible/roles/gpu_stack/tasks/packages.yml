# Does gpu_stack_action, which is install, update or remove, to gpu_stack_names in one transaction.
- name: Change the packages
  when: gpu_stack_affected | length > 0
  vars:
    gpu_stack_acts: "{{ not ansible_check_mode or gpu_stack_action == 'update' and gpu_stack_refresh | bool }}"
    gpu_stack_affected: >-
      {{ gpu_stack_names | select('in', gpu_stack_host.packages) | list if gpu_stack_action != 'install'
      else gpu_stack_names | reject('in', gpu_stack_host.packages) | list }}
  block:
    - name: Run the package manager
      ansible.builtin.package:
        name: "{{ gpu_stack_affected }}"
        state: "{{ {'install': 'present', 'update': 'latest', 'remove': 'absent'}[gpu_stack_action] }}"
        update_cache: "{{ true if gpu_stack_action == 'update' else omit }}"
        purge: "{{ true if gpu_stack_action == 'remove' and gpu_stack_host.manager == 'apt' else omit }}"
      check_mode: false
      when: gpu_stack_acts | bool and gpu_stack_host.manager != 'zypper'

    # ansible-core has no module for it.
    - name: Run zypper
      ansible.builtin.command:
        argv: "{{ ['zypper', '--non-interactive', gpu_stack_action] + gpu_stack_affected }}"
      environment:
        LC_ALL: C
      register: gpu_stack_zypper
      changed_when: "'Nothing to do' not in gpu_stack_zypper.stdout"
      failed_when: gpu_stack_zypper.rc not in [0, 102, 103, 106]
      check_mode: false
      when: gpu_stack_acts | bool and gpu_stack_host.manager == 'zypper'

    # Ansible's own check fails on a host without the repository, or without python3-apt.
    - name: Say what the package manager would do
      ansible.builtin.debug:
        msg: "Would {{ gpu_stack_action }} {{ gpu_stack_affected | join(' ') }}."
      changed_when: true
      when: not gpu_stack_acts | bool
