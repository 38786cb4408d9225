"""Make, read and find MongoDB ObjectIds, and check the references of a database."""
from objectid._core import InvalidId, ObjectId, __version__, extract, reseed, scan
from objectid._oid import OidError
from objectid._refs import Row, refs

__all__ = ["InvalidId", "ObjectId", "OidError", "Row", "__version__", "extract", "refs", "reseed",
           "scan"]
