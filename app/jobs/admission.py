"""What the server checks before it queues a job. It needs no worker, as a cluster may have none yet."""

from ...calibrators.engine.molecule import basis_sizes
from ...calibrators.spec import LevelSpec
from ..store import Store


def admit(spec: LevelSpec, store: Store) -> None:
    for name, level in spec.requirements():
        basis_sizes(list(store.load_dataset(name).species.values()), level)
