---
- name: List the wheels on the controller
  ansible.builtin.find:
    paths: "{{ verifleet_install_wheels }}"
    patterns: "*.whl"
    get_checksum: true
  delegate_to: localhost
  become: false
  register: verifleet_install_found

- name: Require Verifleet's own wheel
  ansible.builtin.assert:
    that: verifleet_install_found.files | map(attribute='path') | map('basename') | select('match', 'verifleet-') | length == 1
    fail_msg: "{{ verifleet_install_wheels }} must hold one wheel of Verifleet. Fill it with `pip wheel . async-timeout -w FOLDER`."
    quiet: true

# Each set of wheels gets its own folder, so a failed upgrade leaves the running release whole.
- name: Name the release after its wheels
  ansible.builtin.set_fact:
    verifleet_install_release: >-
      /opt/verifleet/{{ ((verifleet_install_found.files | map(attribute='checksum') | sort
      + verifleet_install_extras) | join | hash('sha256'))[:16] }}

- name: Look for the release
  ansible.builtin.stat:
    path: "{{ verifleet_install_release }}/complete"
  register: verifleet_install_mark

- name: Install the release
  ansible.builtin.include_tasks: release.yml
  when: not verifleet_install_mark.stat.exists and not ansible_check_mode

- name: Switch to the release
  ansible.builtin.file:
    path: /usr/local/bin/verifleet
    src: "{{ verifleet_install_release }}/bin/verifleet"
    state: link
    force: true
    follow: false

- name: Create the folder for settings
  ansible.builtin.file:
    path: /etc/verifleet
    state: directory
    mode: "0755"

- name: Install the broker's authority
  ansible.builtin.copy:
    src: "{{ verifleet_install_broker_ca }}"
    dest: /etc/verifleet/broker-ca.pem
    mode: "0644"
  when: verifleet_install_broker_ca | length > 0
