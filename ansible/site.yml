---
- name: Set up the coordinator
  hosts: verifleet_coordinators
  become: true
  roles:
    - verifleet_coordinator

- name: Set up the Celery workers
  hosts: verifleet_workers
  become: true
  roles:
    - verifleet_worker

- name: Set up the runners
  hosts: verifleet_runners
  become: true
  roles:
    - verifleet_runner

- name: Set up the SSH hosts
  hosts: verifleet_ssh_hosts
  become: true
  roles:
    - verifleet_ssh_host
