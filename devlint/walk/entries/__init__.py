"""Put the parts of the walker together, and start a walk from each kind of entry point."""

from devlint.index.indexes import Indexes
from devlint.walk.core.host import Host, Models
from devlint.walk.entries.prospects import new_indexes, prospect
from devlint.walk.entries.start import WalkReport, walk

__all__ = ["Host", "Indexes", "Models", "WalkReport", "new_indexes", "prospect", "walk"]
