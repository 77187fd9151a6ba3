---
- name: Install Redis and the SSH client
  ansible.builtin.package:
    name: [redis-server, openssh-client]

- name: Create the coordinator's account
  ansible.builtin.user:
    name: "{{ verifleet_coordinator_user }}"
    system: true
    home: /var/lib/verifleet

- name: Create the folder for its passwords
  ansible.builtin.file:
    path: /etc/verifleet/passwords
    state: directory
    owner: "{{ verifleet_coordinator_user }}"
    mode: "0700"

- name: Make its SSH key
  ansible.builtin.import_role:
    name: verifleet_ssh_key
  vars:
    verifleet_ssh_key_folder: /etc/verifleet/ssh
    verifleet_ssh_key_owner: "{{ verifleet_coordinator_user }}"

- name: Write the configuration
  ansible.builtin.template:
    src: verifleet.toml.j2
    dest: /etc/verifleet/verifleet.toml
    mode: "0644"

- name: Keep the reports, which go beside the configuration, with the database
  ansible.builtin.file:
    path: /etc/verifleet/.verifleet
    src: /var/lib/verifleet
    state: link

- name: Set up Redis
  ansible.builtin.import_tasks: redis.yml

- name: Give the services their settings
  ansible.builtin.template:
    src: coordinator.env.j2
    dest: /etc/verifleet/coordinator.env
    owner: "{{ verifleet_coordinator_user }}"
    mode: "0600"
  no_log: true
  notify: Restart the timer and the dashboard

- name: Install the units
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/systemd/system/{{ item }}
    mode: "0644"
  loop: [verifleet-nightly.service, verifleet-nightly.timer, verifleet-dashboard.service]
  notify: Restart the timer and the dashboard

- name: Apply the changes
  ansible.builtin.meta: flush_handlers

- name: Keep the services running
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: true
    state: started
  loop: [redis-server.service, verifleet-nightly.timer, verifleet-dashboard.service]
