---
- name: Restart the runner
  ansible.builtin.systemd_service:
    name: verifleet-runner.service
    daemon_reload: true
    state: restarted
