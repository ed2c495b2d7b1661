# ansible-playbook -i INVENTORY upgrade-driver.yml -e gpu_stack_driver=580
- name: Check that every node can take the driver
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Plan the upgrade
      ansible.builtin.import_role:
        name: gpu_stack
        tasks_from: upgrade-plan

# Only nodes that have work to do are in the group, so the canary is one that really moves.
# Without such nodes there is no group, and Ansible would warn of its name.
- name: Upgrade the driver
  hosts: "{{ 'all:&gpu_stack_to_upgrade' if groups.gpu_stack_to_upgrade is defined else '!all' }}"
  become: true
  gather_facts: false
  serial:
    - "{{ gpu_stack_canary | default(1) }}"
    - "{{ gpu_stack_batch | default('20%') }}"
  tasks:
    # max_fail_percentage would overlook a node that is unreachable, and cut the batch short.
    - name: Stop, since a node has failed
      ansible.builtin.meta: end_play
      when: ansible_play_hosts | length < ansible_play_hosts_all | length

    - name: Upgrade the node
      ansible.builtin.import_role:
        name: gpu_stack
        tasks_from: upgrade-node
