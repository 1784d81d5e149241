"""What the server checks before it queues a job. It needs no worker, as a cluster may have none yet."""

from ...calibrators.engine.molecule import basis_sizes
from ...calibrators.spec import LevelSpec
from ..store import Store


def admit(spec: LevelSpec, store: Store) -> None:
    species = [each for source in spec.sources for each in store.datasets.load(source).species.values()]
    for level in spec.levels:
        basis_sizes(species, level)
