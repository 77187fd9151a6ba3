---
# The playbook reads this, and so can `ansible_inventory` in verifleet.toml.
all:
  vars:
    ansible_user: admin
    verifleet_user: verifleet
    verifleet_install_broker_ca: "{{ inventory_dir }}/secrets/ca.crt"
  children:
    verifleet_coordinators:
      hosts:
        control.example.org:
          verifleet_scratch: false
          verifleet_coordinator_tls_certificate: "{{ inventory_dir }}/secrets/redis.crt"
          verifleet_coordinator_tls_key: "{{ inventory_dir }}/secrets/redis.key"
    verifleet_workers:
      vars:
        verifleet_transport: celery
        verifleet_worker_broker: rediss://control.example.org:6380/0
      hosts:
        edge-1:
          ansible_host: edge-1.example.org
    verifleet_ssh_hosts:
      hosts:
        rack-7:
          ansible_host: rack-7.example.org
          verifleet_ssh_host_swap_mib: 1024
        shared-build-box:
          ansible_host: build.example.org
          verifleet_scratch: false
