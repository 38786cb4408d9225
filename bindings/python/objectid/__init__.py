"""Make, read and find MongoDB ObjectIds."""
from objectid._core import InvalidId, ObjectId, __version__, extract, reseed, scan

__all__ = ["InvalidId", "ObjectId", "__version__", "extract", "reseed", "scan"]
