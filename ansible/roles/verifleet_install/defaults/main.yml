---
# A folder on the controller, with the wheels of Verifleet and of all that it depends on.
# Before Python 3.11.3, as on Debian 12, that includes async-timeout.
verifleet_install_wheels: "{{ inventory_dir }}/wheels"
verifleet_install_python: python3
verifleet_install_packages: "{{ ['python3-venv'] if ansible_facts.os_family == 'Debian' else [] }}"
# [postgresql] for a coordinator or a runner that uses it.
verifleet_install_extras: []
# On the controller: the authority of the broker's certificate, unless the hosts already trust it.
verifleet_install_broker_ca: ""
