---
- name: Restart the worker
  ansible.builtin.systemd_service:
    name: verifleet-worker.service
    daemon_reload: true
    state: restarted
