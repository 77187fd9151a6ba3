---
# Public keys that may log in, besides those of the coordinators, or of the runners of its pool.
verifleet_ssh_host_keys: []
verifleet_ssh_host_coordinators: "{{ groups.verifleet_coordinators | default([]) }}"
verifleet_ssh_host_packages: "{{ ['dbus-user-session', 'libpam-systemd'] if ansible_facts.os_family == 'Debian' else [] }}"
verifleet_ssh_host_controllers: [cpu, cpuset, io, memory, pids]
# The size of a swap file to add, or 0 to leave swap alone.
verifleet_ssh_host_swap_mib: 0
verifleet_ssh_host_swap_file: /var/verifleet.swap
