"""Make, read and find MongoDB ObjectIds, and check the references of a database."""
from objectid._core import InvalidId, ObjectId, __version__, extract, reseed, scan

__all__ = ["InvalidId", "ObjectId", "OidError", "Row", "__version__", "extract", "refs", "reseed",
           "scan"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from objectid._oid import OidError
    from objectid._refs import Row, refs
else:
    def __getattr__(name: str) -> object:
        """These need much of the standard library, which a program that only makes ids does not."""
        if name not in __all__:
            raise AttributeError(f"module 'objectid' has no attribute {name!r}")
        from objectid import _refs
        return getattr(_refs, name)
