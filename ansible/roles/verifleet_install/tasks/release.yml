---
- name: Install what a virtual environment needs
  ansible.builtin.package:
    name: "{{ verifleet_install_packages }}"
  when: verifleet_install_packages | length > 0

- name: Require Python 3.11
  ansible.builtin.command:
    argv:
      - "{{ verifleet_install_python }}"
      - -c
      - import sys; sys.version_info >= (3, 11) or sys.exit("Set verifleet_install_python to Python 3.11 or later.")
  changed_when: false

- name: Create the release's folders
  ansible.builtin.file:
    path: "{{ verifleet_install_release }}/wheels"
    state: directory
    mode: "0755"

- name: Name an archive on the controller
  ansible.builtin.tempfile:
    suffix: .tar
  delegate_to: localhost
  become: false
  register: verifleet_install_archive

- name: Send the wheels in one transfer
  block:
    - name: Pack the wheels  # noqa: command-instead-of-module (the archive module is not in ansible-core)
      ansible.builtin.command:
        argv: [tar, -chf, "{{ verifleet_install_archive.path }}", -C, "{{ verifleet_install_wheels }}", .]
      delegate_to: localhost
      become: false
      changed_when: true

    - name: Unpack the wheels
      ansible.builtin.unarchive:
        src: "{{ verifleet_install_archive.path }}"
        dest: "{{ verifleet_install_release }}/wheels"
        extra_opts: [--no-same-owner]
  always:
    - name: Remove the archive
      ansible.builtin.file:
        path: "{{ verifleet_install_archive.path }}"
        state: absent
      delegate_to: localhost
      become: false

- name: Install the wheels, without an index
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 022
      {{ verifleet_install_python | quote }} -m venv .
      bin/python -m pip install --quiet --no-index --find-links wheels {{ ('verifleet[' ~ verifleet_install_extras | join(',') ~ ']') | quote }}
      bin/python -c 'import verifleet_agent.worker.service'
      rm -r wheels
      touch complete
    chdir: "{{ verifleet_install_release }}"
    creates: complete
