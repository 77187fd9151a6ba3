"""Before a run is planned: the build under test is checked, bound and put in the blob store."""

from collections.abc import Collection, Sequence

from verifleet.blobs.artifacts import Given
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError, suggestion
from verifleet.results.subjects import short
from verifleet.store import Store
from verifleet_agent.contract import placeholders
from verifleet_agent.contract.messages import Artifact


def prepare(
    store: Store, verifiers: Collection[Verifier], subject: str | None, given: Sequence[Given]
) -> tuple[Artifact, ...]:
    """Returns the run's artifacts. A label that is bound brings its own, and a refused run binds none."""
    named = [each.artifact for each in given]
    artifacts = check(store, verifiers, subject, named)
    for source in (*(each.source for each in given), *(s for v in verifiers for s in v.sources)):
        store.blobs.add(source)
    for artifact in artifacts:
        if not store.blobs.has(artifact.blob):
            raise UsageError(
                f"The subject {subject!r} is {short(artifact)}, which is not in {store.blobs.folder}",
                "Give it with --artifact.",
            )
    store.blobs.prune(store.delivery.owed_blobs)
    return store.subjects.bind(subject, named)


def check(
    store: Store, verifiers: Collection[Verifier], subject: str | None, named: Sequence[Artifact]
) -> tuple[Artifact, ...]:
    """That the subject has every artifact that the verifiers use. Returns them all, and binds nothing."""
    artifacts = store.subjects.check(subject, named)
    for verifier in verifiers:
        _check_placeholders(verifier, subject, artifacts)
    return artifacts


def _check_placeholders(verifier: Verifier, subject: str | None, artifacts: Sequence[Artifact]) -> None:
    known = {*placeholders.for_artifacts(artifacts), *([placeholders.SUBJECT] if subject else [])}
    for missing in sorted(verifier.placeholders - known):
        uses = f"{verifier.name} uses {missing}"
        if missing == placeholders.SUBJECT:
            raise UsageError(f"{uses}, and there is no subject", "Add --subject.")
        if missing != placeholders.ARTIFACT:
            add = f"Add --artifact {missing[len(placeholders.ARTIFACT) : -1]}=PATH."
            named = known - {placeholders.SUBJECT, placeholders.ARTIFACT}
            close = suggestion(missing, named, add) if any(a.named for a in artifacts) else add
            hint = add if close == add else f"{close} If not: {add}"
            raise UsageError(f"{uses}, and no artifact has that name", hint)
        if artifacts:
            raise UsageError(
                f"{uses}, and there are {len(artifacts)} artifacts",
                "Give all but one as NAME=PATH, or write {artifact.NAME}.",
            )
        raise UsageError(f"{uses}, and there is no artifact", "Add --artifact PATH.")
