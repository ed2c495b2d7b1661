- name: Check what is installed  # noqa: no-handler
  ansible.builtin.command: gpu-doctor check
  register: gpu_stack_health
  changed_when: false
  failed_when: gpu_stack_health.rc not in [0, 3] and not gpu_stack_new_options_may_cure | bool
  vars:
    # What a boot with the earlier options may have left.
    gpu_stack_curable: >-
      {{ ['driver-not-loaded', 'reboot-needed', 'gpu-unclaimed', 'gpu-init-failed', 'uvm-missing', 'device-node-missing',
      'fabric-manager-stopped'] + ([] if gpu_stack_option_faults else ['module-option']) }}
    gpu_stack_new_options_may_cure: >-
      {{ gpu_stack_health.rc == 1 and gpu_stack_options_await_reboot | bool
      and gpu_stack_health.stdout | regex_findall('(?m)^refuse +(\S+)') is subset(gpu_stack_curable) }}
  # The health check goes by the real cards, and the machine that builds an image has none.
  environment:
    GPU_STACK_IGNORE: "{{ (gpu_stack_ignore_list + (['no-gpu'] if gpu_stack_cards else [])) | join(',') }}"
  check_mode: false
  when: >-
    not ansible_check_mode or not (gpu_stack_driver_changes | bool or gpu_stack_completed is changed
    or gpu_stack_options | default({}) is changed)

- name: Note whether a reboot is needed
  ansible.builtin.set_fact:
    gpu_stack_reboot_needed: >-
      {{ gpu_stack_health.rc | default(0) == 3 or (ansible_check_mode and gpu_stack_driver_changes | bool)
      or (gpu_stack_options_await_reboot | bool and gpu_stack_host.report.gpus | length > 0) }}

- name: Report a needed reboot
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }}: reboot needed"
  when: gpu_stack_reboot_needed | bool

- name: Reboot
  when: gpu_stack_reboot_needed | bool and gpu_stack_reboot | bool
  block:
    - name: Keep a driver that would not load again
      ansible.builtin.include_tasks: refuse-boot-faults.yml
      when: not ansible_check_mode and gpu_stack_present.loaded | default(none) is not none

    - name: Reboot the host
      ansible.builtin.reboot:
        reboot_timeout: "{{ gpu_stack_reboot_timeout }}"

    - name: Check it again
      ansible.builtin.command: gpu-doctor check
      register: gpu_stack_health
      changed_when: false
      until: gpu_stack_health.rc == 0
      retries: "{{ [gpu_stack_settle_timeout | int // 3, 1] | max }}"
      delay: 3
      when: not ansible_check_mode

    - name: Note that it is done
      ansible.builtin.set_fact:
        gpu_stack_reboot_needed: false

# Status 4 says that there is no GPU to test, as in an image.
- name: Test the GPUs
  ansible.builtin.command: gpu-doctor test
  register: gpu_stack_tested
  changed_when: false
  failed_when: gpu_stack_tested.rc not in [0, 4]
  when: gpu_stack_test | bool and not gpu_stack_reboot_needed | bool and not ansible_check_mode
