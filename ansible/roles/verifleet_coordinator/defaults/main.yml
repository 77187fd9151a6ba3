---
# Not the account that runs verifiers, which must not be able to read the fleet's key and passwords.
verifleet_coordinator_user: verifleet-coordinator
verifleet_coordinator_workers: "{{ groups.verifleet_workers | default([]) }}"
verifleet_coordinator_ssh_hosts: "{{ groups.verifleet_ssh_hosts | default([]) }}"
# TOML to add to the configuration, such as [nightly] and [verifiers.NAME].
verifleet_coordinator_settings: ""
verifleet_coordinator_database: sqlite:////var/lib/verifleet/verifleet.db
verifleet_coordinator_nightly_at: "02:00"
verifleet_coordinator_dashboard_port: 8000
# On the controller. With these, Redis listens with TLS on every address; without them, on loopback alone.
verifleet_coordinator_tls_certificate: ""
verifleet_coordinator_tls_key: ""
verifleet_coordinator_tls_port: 6380
# A name in that certificate, by which the coordinator reaches its own Redis.
verifleet_coordinator_tls_name: "{{ ansible_host | default(inventory_hostname) }}"
