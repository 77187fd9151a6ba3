---
- name: Require a pool and a database
  ansible.builtin.assert:
    that: [verifleet_runner_pool is defined, verifleet_runner_database is defined]
    fail_msg: Give each runner verifleet_runner_pool and verifleet_runner_database in the inventory.
    quiet: true

- name: Install the SSH client, and the lab's programs if it boots guests
  ansible.builtin.package:
    name: "{{ ['openssh-client'] + (verifleet_runner_lab_packages if verifleet_runner_lab | bool else []) }}"

- name: Create the runner's account
  ansible.builtin.user:
    name: "{{ verifleet_runner_user }}"
    system: true
    create_home: false

- name: Make its SSH key
  ansible.builtin.import_role:
    name: verifleet_ssh_key
  vars:
    verifleet_ssh_key_folder: /etc/verifleet/runner-ssh
    verifleet_ssh_key_owner: "{{ verifleet_runner_user }}"

- name: Give the runner its logins
  ansible.builtin.template:
    src: runner.env.j2
    dest: /etc/verifleet/runner.env
    mode: "0600"
  no_log: true
  notify: Restart the runner

- name: Install the runner's unit
  ansible.builtin.template:
    src: verifleet-runner.service.j2
    dest: /etc/systemd/system/verifleet-runner.service
    mode: "0644"
  notify: Restart the runner

- name: Apply the changes
  ansible.builtin.meta: flush_handlers

- name: Keep the runner running
  ansible.builtin.systemd_service:
    name: verifleet-runner.service
    enabled: true
    state: started
