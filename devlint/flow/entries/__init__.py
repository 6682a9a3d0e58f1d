"""Put the parts of the walker together, and start a walk from each kind of entry point."""

from devlint.flow.core.host import Host, Models
from devlint.flow.entries.start import WalkReport, walk

__all__ = ["Host", "Models", "WalkReport", "walk"]
