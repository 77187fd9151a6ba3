"""Stand-ins for kernels: an image with only its headers, packages, and a repository that builds at once."""

import struct
import subprocess

VMLINUZ = "boot/vmlinuz-6.6.0-own"
BOOTABLE = "".join(
    f"CONFIG_{name}=y\n"
    for name in ("BLK_DEV_INITRD", "DEVTMPFS", "VIRTIO_PCI", "VIRTIO_BLK", "VIRTIO_NET", "EXT4_FS")
)


def image(arch="amd64", fill=b"x"):
    data = bytearray(fill * 4096)
    if arch == "amd64":
        struct.pack_into("<B2xI10x4s48xH", data, 0x1F1, 1, 192, b"HdrS", 1)
    else:
        data[56:60] = b"ARM\x64"
    return bytes(data)


def package(tmp_path, files, name="own.deb"):
    tree, path = tmp_path / "trees" / name, tmp_path / "packages" / name
    control = "Package: linux-image\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    for file, content in {"DEBIAN/control": control, **files}.items():
        (tree / file).parent.mkdir(parents=True, exist_ok=True)
        (tree / file).write_bytes(content.encode() if isinstance(content, str) else content)
    path.parent.mkdir(exist_ok=True)
    if name.endswith(".deb"):
        subprocess.run(["dpkg-deb", "--nocheck", "-b", tree, path], check=True)
    else:  # an .rpm's payload, which is all that is read of one
        subprocess.run(["bsdtar", "--format=newc", "-cf", path, "-C", tree, "."], check=True)
    return path


MAKEFILE = """
allnoconfig:
\tcp $(KCONFIG_ALLCONFIG) $(O)/.config
olddefconfig:
\tsed -i /MISSPELLED/d $(O)/.config
bzImage:
\t$(CC) -c main.c -o $(O)/main.o
\tmkdir -p $(O)/arch/x86/boot $(O)/include/config
\tcp image $(O)/arch/x86/boot/bzImage
\techo 6.6.0$(LOCALVERSION) > $(O)/include/config/kernel.release
"""


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--quiet")
        self.first = self.commit(
            Makefile=MAKEFILE.encode(), Kconfig=b"", image=image(), **{"main.c": b"int a;"}
        )

    def git(self, *words):
        author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        return subprocess.check_output(["git", "-C", self.folder, *author, *words], text=True).strip()

    def commit(self, **files):
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        self.git("add", *files)
        self.git("commit", "--quiet", "--message", "Change")
        return self.git("rev-parse", "HEAD")
