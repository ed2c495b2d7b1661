- name: Look at the host
  ansible.builtin.import_tasks: describe.yml

- name: Remove all of gpu-stack
  when: gpu_stack_ours | length > 0 or gpu_stack_host.source | length > 0
  vars:
    gpu_stack_ours: "{{ gpu_stack_host.packages | select('match', 'gpu-stack-|gpu-doctor$') | list }}"
  block:
    # With the copy from an earlier run, the repository need not exist any more.
    - name: Fetch setup.sh
      ansible.builtin.include_tasks: fetch-setup.yml
      when: gpu_stack_host.setup_checksum | length == 0 and not ansible_check_mode

    - name: Remove the stacks and the driver
      ansible.builtin.include_tasks: packages.yml
      vars:
        gpu_stack_action: remove
        gpu_stack_names: >-
          {{ gpu_stack_absent_package_list
          + gpu_stack_ours | difference(['gpu-doctor', 'gpu-stack-catalog', 'gpu-stack-release']) }}

    - name: Remove the repository
      ansible.builtin.command:
        argv: "{{ ['true'] if ansible_check_mode else ['sh', '/var/cache/gpu-stack/setup.sh', '--remove'] }}"
      changed_when: true
      check_mode: false

- name: Delete the role's own files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: [/var/cache/gpu-stack/setup.sh, /var/lib/gpu-stack/upgrade.json]

- name: Remove the modules' options
  ansible.builtin.blockinfile:
    path: /etc/modprobe.d/nvidia-site.conf
    marker: "# {mark} gpu_stack_module_options, from Ansible"
    state: absent
    create: true
    mode: "0644"
