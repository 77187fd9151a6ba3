---
- name: Give the worker its login
  ansible.builtin.template:
    src: worker.env.j2
    dest: /etc/verifleet/worker.env
    mode: "0600"
  no_log: true
  notify: Restart the worker

- name: Install the worker's unit
  ansible.builtin.template:
    src: verifleet-worker.service.j2
    dest: /etc/systemd/system/verifleet-worker.service
    mode: "0644"
  notify: Restart the worker

- name: Apply the changes
  ansible.builtin.meta: flush_handlers

- name: Keep the worker running
  ansible.builtin.systemd_service:
    name: verifleet-worker.service
    enabled: true
    state: started
