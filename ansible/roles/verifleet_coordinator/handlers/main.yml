---
- name: Restart Redis
  ansible.builtin.systemd_service:
    name: redis-server.service
    state: restarted

- name: Restart the timer and the dashboard
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    daemon_reload: true
    state: restarted
  loop: [verifleet-nightly.timer, verifleet-dashboard.service]
