"""Low-rank representation of covariance descriptors on the SPD manifold."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._library import BusyError, Error, InputError, StorageError, library
from .client import Client, Subscription
from .inputs import Dataset, descriptors, read, segment, shots
from .model import Model
from .store import Store, StoredPoints

if TYPE_CHECKING:
    from .estimators import LowRankClassifier, LowRankClustering, LowRankRepresentation
    from .latent import LatentLowRank, SimilarityProjection

__version__: str = library.spdlrr_version().decode()

__all__ = [
    "BusyError",
    "Client",
    "Dataset",
    "Error",
    "InputError",
    "LatentLowRank",
    "LowRankClassifier",
    "LowRankClustering",
    "LowRankRepresentation",
    "Model",
    "SimilarityProjection",
    "StorageError",
    "Store",
    "StoredPoints",
    "Subscription",
    "descriptors",
    "read",
    "segment",
    "shots",
]


def __getattr__(name: str) -> object:
    """scikit-learn takes a second to import, so the estimators wait until one is asked for."""
    if name not in __all__:
        raise AttributeError(f"module 'spdlrr' has no attribute {name!r}")
    module = "estimators" if name.startswith("LowRank") else "latent"
    return getattr(import_module(f".{module}", __name__), name)


def __dir__() -> list[str]:
    return __all__
