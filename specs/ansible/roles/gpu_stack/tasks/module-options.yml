- name: Refuse what would not be one line of options for a module of NVIDIA's
  ansible.builtin.assert:
    that:
      - item.key is match('nvidia([-_][a-z]+)?\Z')
      - item.value is string and item.value is match('[^\n]*[^\n\\\\]\Z')
    fail_msg: "gpu_stack_module_options maps a module, such as nvidia or nvidia-drm, to one line of options."
    quiet: true
  loop: "{{ gpu_stack_module_options | dict2items }}"

- name: Make the folder for the options
  ansible.builtin.file:
    path: /etc/modprobe.d
    state: directory
    mode: "0755"

# The copy keeps the file's date, which tells whether a reboot is needed.
- name: Save the present options
  ansible.builtin.shell: |
    if [ -e /etc/modprobe.d/nvidia-site.conf ]; then
      cp -p /etc/modprobe.d/nvidia-site.conf /var/cache/gpu-stack/nvidia-site.conf
    else
      rm -f /var/cache/gpu-stack/nvidia-site.conf
    fi
  changed_when: false
  when: not ansible_check_mode

# A marked block, since administrators and gpu-doctor's remedies write in this file too.
- name: Write the modules' options
  ansible.builtin.blockinfile:
    path: /etc/modprobe.d/nvidia-site.conf
    marker: "# {mark} gpu_stack_module_options, from Ansible"
    block: |
      {% for module, options in gpu_stack_module_options | dictsort %}
      options {{ module }} {{ options }}
      {% endfor %}
    state: "{{ 'present' if gpu_stack_module_options else 'absent' }}"
    create: true
    mode: "0644"
  register: gpu_stack_options

- name: Have gpu-doctor judge them
  when: not ansible_check_mode
  block:
    - name: Note the faults that the host had before
      ansible.builtin.set_fact:
        gpu_stack_other_faults: "{{ gpu_stack_option_faults | reject('search', 'nvidia-site.conf') | list }}"

    - name: Look at the host again
      ansible.builtin.include_tasks: describe.yml

    - name: Refuse options with which the driver does not start
      ansible.builtin.assert:
        that: gpu_stack_option_faults is subset(gpu_stack_other_faults)
        quiet: true

  rescue:
    - name: Put the earlier options back
      ansible.builtin.shell: |
        if [ -e /var/cache/gpu-stack/nvidia-site.conf ]; then
          cp -p /var/cache/gpu-stack/nvidia-site.conf /etc/modprobe.d/nvidia-site.conf
        else
          rm -f /etc/modprobe.d/nvidia-site.conf
        fi
      changed_when: gpu_stack_options is changed

    - name: Refuse the options
      ansible.builtin.fail:
        msg: "{{ gpu_stack_option_faults | join(' ') }} The file is as it was before this run."

  always:
    - name: Delete the saved options
      ansible.builtin.file:
        path: /var/cache/gpu-stack/nvidia-site.conf
        state: absent
      changed_when: false

- name: Copy them into the initramfs
  ansible.builtin.shell: |
    if command -v update-initramfs; then
      update-initramfs -u -k all
    elif command -v dracut; then
      dracut --force --regenerate-all
    fi
  changed_when: true
  when: gpu_stack_options is changed  # noqa: no-handler
