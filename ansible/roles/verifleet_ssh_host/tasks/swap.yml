---
- name: Make the swap file
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 077
      dd if=/dev/zero of={{ file }}.new bs=1M count={{ verifleet_ssh_host_swap_mib | int }} status=none
      mkswap {{ file }}.new
      mv {{ file }}.new {{ file }}
    creates: "{{ verifleet_ssh_host_swap_file }}"
  vars:
    file: "{{ verifleet_ssh_host_swap_file | quote }}"

- name: Use it after each boot
  ansible.builtin.lineinfile:
    path: /etc/fstab
    line: "{{ verifleet_ssh_host_swap_file }} none swap defaults 0 0"
    create: true
    mode: "0644"

- name: Use it now
  ansible.builtin.shell:
    cmd: grep -qF -- {{ (verifleet_ssh_host_swap_file ~ ' ') | quote }} /proc/swaps || swapon -v {{ verifleet_ssh_host_swap_file | quote }}
  register: verifleet_ssh_host_swapon
  changed_when: verifleet_ssh_host_swapon.stdout | length > 0
