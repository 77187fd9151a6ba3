# Runs inside the root image once its packages are installed, with $console set. Any edit rebuilds the image.

echo lab > /etc/hostname
echo '127.0.0.1 localhost lab' > /etc/hosts
: > /etc/resolv.conf
rm -f /etc/machine-id /var/lib/dbus/machine-id /etc/ssh/ssh_host_*
tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id
useradd --create-home --uid 1000 --shell /bin/bash --password '*' user
mkdir -p /usr/lib/modules /boot

cat > /etc/ssh/sshd_config.d/lab.conf <<'END'
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/authorized_keys .ssh/authorized_keys
PasswordAuthentication no
# The default exchange is slow under emulation.
KexAlgorithms curve25519-sha256,curve25519-sha256@libssh.org
LoginGraceTime 0
END
sed -i '/pam_motd\|pam_mail/d' /etc/pam.d/sshd

# There is no udev, so nothing else would configure the network.
mkdir -p /etc/systemd/system/ssh.service.d
cat > /etc/systemd/system/ssh.service.d/lab.conf <<END
[Service]
TimeoutStartSec=infinity
ExecStartPre=
ExecStartPre=/bin/sh -c 'ip link set eth0 up && ip address replace 10.0.2.15/24 dev eth0'
ExecStartPost=/bin/sh -c 'echo lab: sshd is listening > $console'
END

# Nothing starts that a measurement does not need.
rm -rf /etc/systemd/system/default.target.wants /etc/systemd/user/*.wants
find /etc/systemd/system/*.wants \( -name 'podman*' -o -name 'redis*' -o -name 'e2scrub*' \) -delete
for unit in systemd-tmpfiles-clean.timer getty.target serial-getty@.service ldconfig.service \
    systemd-sysusers.service systemd-journal-catalog-update.service systemd-random-seed.service \
    systemd-firstboot.service systemd-pstore.service systemd-journal-flush.service \
    systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-update-done.service \
    systemd-repart.service systemd-binfmt.service modprobe@.service
do
    ln -sf /dev/null "/etc/systemd/system/$unit"
done
ln -sf /lib/systemd/system/multi-user.target /etc/systemd/system/default.target
rm -rf /var/log/journal

# Root's user manager stays up, which makes each of root's logins cheaper.
mkdir -p /var/lib/systemd/linger
touch /var/lib/systemd/linger/root

# Containers borrow the guest's /usr, so they need no image and no overlay module.
printf '[storage]\ndriver = "vfs"\nrunroot = "/run/containers"\ngraphroot = "/var/lib/containers"\n' \
    > /etc/containers/storage.conf
mkdir -p /srv/container
cd /srv/container
mkdir -p usr root home run var/log
mkdir -m 1777 tmp var/tmp run/lock
cp -a /bin /sbin /lib* .
cp -a /home/user home/
