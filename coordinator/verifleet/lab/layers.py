"""A host's `packages`: the differences from the root image, kept as an overlay on it."""

from pathlib import Path

from verifleet.errors import suggestion
from verifleet.lab import archive, cache, image, programs, storage, workshop
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import LabError, Watch


def _place(spec: GuestSpec, base: cache.Entry) -> Path:
    return storage.folder("images") / cache.key(base.digest, spec.packages, workshop.INSTALL)


def cached(spec: GuestSpec, base: cache.Entry) -> cache.Entry | None:
    return cache.lookup(_place(spec, base)) if spec.packages else base


def ensure(spec: GuestSpec, base: cache.Entry, watch: Watch) -> cache.Entry:
    """An entry with a root.qcow2."""
    listing = ", ".join(spec.packages)

    def build(into: Path) -> str:
        storage.require_space(1500)
        supplies, layer = into / "supplies", into / "root.qcow2"
        with archive.suite(image.SUITE, spec.arch, watch) as suite:
            _require_known(spec, suite.names())
            suite.download_for(base.path / "status", spec.packages, supplies / "packages")
        watch.say(f"installing {listing}")
        script = workshop.INSTALL + image.TIDY
        workshop.work(
            spec.arch, base.path / "root.qcow2", base.path / "busybox", supplies, script, layer, watch
        )
        relative = f"../{base.path.name}/root.qcow2"  # so that the cache can be moved
        programs.run(["qemu-img", "rebase", "-u", "-Fqcow2", "-b", relative, layer], watch)
        return listing

    return cached(spec, base) or cache.ensure(_place(spec, base), f"the packages {listing}", build, watch)


def _require_known(spec: GuestSpec, known: list[str]) -> None:
    """apt would take a name that it lacks as a pattern, or its last - as an order to remove."""
    if unknown := sorted(set(spec.packages).difference(known)):
        raise LabError(
            f"Debian {image.SUITE} has no package {' or '.join(unknown)} for {spec.arch}",
            suggestion(unknown[0], known, "Correct the host's packages."),
        )
