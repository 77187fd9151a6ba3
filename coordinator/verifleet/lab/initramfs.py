"""An initramfs with just enough in it to mount the root image and the kernel's modules."""

import stat
from pathlib import Path

from verifleet.lab.cache import Entry

PRELUDE = """#!/busybox sh
fail() { echo "lab: $1"; exit 1; }
/busybox mount -t devtmpfs dev /dev || fail "the kernel needs CONFIG_DEVTMPFS"
for module in /*.ko; do [ -e "$module" ] && /busybox insmod "$module"; done
for try in 1 2 3 4 5; do [ -b /dev/vdb ] || /busybox sleep 1; done
"""
INIT = f"""{PRELUDE}/busybox mount -t proc proc /root
init=/sbin/init root=/dev/vda
for word in $(/busybox cat /root/cmdline); do
    case $word in init=*) init=${{word#*=}} ;; root=*) root=${{word#*=}} ;; esac
done
/busybox umount /root
/busybox mount -t ext4 -o noatime "$root" /root || fail "no $root: it needs ext4, virtio_pci, virtio_blk"
/busybox ip link show eth0 >/dev/null || fail "no network card: the kernel needs virtio_net"
/busybox mount -t ext4 -o ro /dev/vdb /root/usr/lib/modules
/busybox mount -o move /dev /root/dev
exec /busybox switch_root /root "$init" "$@"
"""


def build(kernel: Entry, busybox: Path, init: str = INIT) -> bytes:
    program = stat.S_IFREG | 0o755
    members = [
        ("dev", stat.S_IFDIR | 0o755, b""),
        ("root", stat.S_IFDIR | 0o755, b""),
        ("init", program, init.encode()),
        ("busybox", program, busybox.read_bytes()),
        *((module.name, program, module.read_bytes()) for module in sorted(kernel.path.glob("*.ko"))),
        ("TRAILER!!!", 0, b""),
    ]
    return b"".join(_member(inode, *member) for inode, member in enumerate(members, start=1))


def _member(inode: int, name: str, mode: int, content: bytes) -> bytes:
    """One file in cpio's "newc" format."""
    fields = (inode, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
    header = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return header + bytes(-len(header) % 4) + content + bytes(-len(content) % 4)
