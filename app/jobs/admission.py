"""What the server checks before it queues a job. It needs no worker, as a cluster may have none yet."""

from ...calibrators.bde.spec import PredictionSpec
from ...calibrators.engine.molecule import basis_sizes
from ...calibrators.spec import JobSpec
from ..store import Store


def admit(spec: JobSpec, store: Store) -> None:
    species = [each for source in spec.sources for each in store.datasets.load(source).species.values()]
    for level in spec.levels:
        basis_sizes(species, level)
    if isinstance(spec, PredictionSpec):
        from ...calibrators.bde.prediction import prepare

        prepare(spec, store.outcomes, store.datasets.load)
