"""What differs between the architectures that guests can have."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    uname: str
    qemu_package: str
    board: str
    emulated_cpu: str
    console: str
    wake_device: str  # a second serial port, for QEMU and as the guest sees it
    wake_port: str
    make_arch: str
    image_name: str

    @property
    def qemu(self) -> str:
        return f"qemu-system-{self.uname}"

    @property
    def tree_image(self) -> str:
        return f"arch/{self.make_arch}/boot/{self.image_name}"


ARCHITECTURES = {
    "amd64": Architecture(
        uname="x86_64",
        qemu_package="qemu-system-x86",
        board="pc",
        # Under emulation a plain CPU is the quick one; rdrand spares old kernels a wait for entropy.
        # On this early model Linux clears and copies pages without `rep`, which is slow to emulate.
        emulated_cpu="qemu64,+rdrand,family=15,model=4,stepping=1",
        console="ttyS0",
        wake_device="isa-serial",
        wake_port="ttyS1",
        make_arch="x86",
        image_name="bzImage",
    ),
    "arm64": Architecture(
        uname="aarch64",
        qemu_package="qemu-system-arm",
        board="virt,gic-version=3",
        # It has 16K pages, and no pointer authentication, which is very slow to emulate.
        emulated_cpu="neoverse-n1",
        console="ttyAMA0",
        wake_device="pci-serial",
        wake_port="ttyS0",
        make_arch="arm64",
        image_name="Image",
    ),
}
