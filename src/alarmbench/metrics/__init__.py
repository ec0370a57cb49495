"""Arrays in, numbers out. The names listed in `__all__` are public; the modules are not."""

from alarmbench.metrics.areas import Ranking, ranking
from alarmbench.metrics.volumes import Vus, vus

__all__ = ["Ranking", "Vus", "ranking", "vus"]
