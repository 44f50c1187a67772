"""LatLRR, rLRR and LSPP as scikit-learn transformers, on rows (n, m) or matrices (n, d, d)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._library import (
    Floats,
    Handle,
    InputError,
    choice,
    compute,
    copied,
    count_or_default,
    doubles,
    positive_or_default,
    weight_or_default,
)
from ._structs import LatentSettings, Map, Parts, samples_of
from .estimators import classes_of, warn_unconverged


class _Latent(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        model: str = "rlrr",
        lam: float | None = None,
        errors: str = "l1",
        beta: float | None = None,
        gamma: float | None = None,
        n_neighbors: int | None = None,
        tol: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.lam = lam
        self.errors = errors
        self.beta = beta
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.tol = tol
        self.n_jobs = n_jobs

    def _settings(self) -> LatentSettings:
        return LatentSettings(
            choice("model", self.model, ("rlrr", "latlrr", "lrr")),
            choice("errors", self.errors, ("l1", "l21")),
            positive_or_default("lam", self.lam),
            positive_or_default("tol", self.tol),
            weight_or_default("beta", self.beta),
            weight_or_default("gamma", self.gamma),
            count_or_default("n_neighbors", self.n_neighbors),
        )

    def _adopt(self, parts: Parts) -> None:
        found = parts.map
        self._first = copied(found.first, (found.length, found.rank))
        self._second = copied(found.second, (found.rank, found.length)) if found.second else None
        self._n_features_out = found.length if found.second else found.rank
        self.mean_ = copied(found.base, (found.dimension,) * 2) if found.dimension else None
        self.lam_, self.objective_ = parts.lam, parts.objective
        self.gap_, self.converged_ = parts.gap, parts.converged
        if not parts.converged:
            warn_unconverged(parts.gap)

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        samples = samples_of(X)
        held = [None if a is None else doubles(a) for a in (self._first, self._second, self.mean_)]
        first, second, base = (None if array is None else array.ctypes.data for array in held)
        length, rank = self._first.shape
        linear = Map(
            length, rank, first, second, 0 if self.mean_ is None else len(self.mean_), base
        )
        features = np.empty((samples.count, self._n_features_out))
        compute("map_apply", linear, samples, features, n_jobs=self.n_jobs)
        return features


class LatentLowRank(_Latent):
    """Splits samples into principal features, salient features and errors: X = X Z + L X + E.

    `transform` gives the salient features of any samples. SPD matrices are taken as tangent
    vectors at their Riemannian mean, `mean_`.

    Parameters
    ----------
    model : "rlrr", "latlrr", or "lrr", which has no salient features and so no `transform`.
    lam : the weight of the errors. It, `beta` and `gamma` follow the data if None.
    errors : "l1" for scattered entries, "l21" for whole samples.
    beta, gamma, n_neighbors : rLRR's weights, and the neighbours in its graph.
    tol : the relative duality gap to reach.

    Attributes
    ----------
    principal_, salient_, errors_ : the parts of the training samples, which add up to them.
    codes_ : a row per training sample, with the inner products of Z's columns.
    lam_, objective_, gap_, converged_
    """

    def fit(self, X: ArrayLike, y: object = None) -> LatentLowRank:
        samples, result = samples_of(X), Handle("parts_free")
        compute("decompose", samples, self._settings(), result.out, n_jobs=self.n_jobs)
        parts = Parts.from_address(result.address)
        shape = (samples.count, parts.map.length)
        self.principal_ = copied(parts.principal, shape)
        self.salient_ = copied(parts.salient, shape)
        self.errors_ = copied(parts.errors, shape)
        self.codes_ = copied(parts.codes, (samples.count, parts.rank))
        self._adopt(parts)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        if self.model == "lrr":
            raise InputError('model="lrr" has no salient features: read principal_ or codes_')
        return super().transform(X)


class SimilarityProjection(_Latent):
    """LSPP: an orthogonal projection to `n_components` features, `components_` (n_components, m).

    Given labels, it separates their classes, unless `supervised` is False. The other parameters
    are those of LatentLowRank.
    """

    def __init__(
        self,
        n_components: int | None = None,
        supervised: bool = True,
        model: str = "rlrr",
        lam: float | None = None,
        errors: str = "l1",
        beta: float | None = None,
        gamma: float | None = None,
        n_neighbors: int | None = None,
        tol: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(model, lam, errors, beta, gamma, n_neighbors, tol, n_jobs)
        self.n_components = n_components
        self.supervised = supervised

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> SimilarityProjection:
        samples, result = samples_of(X), Handle("parts_free")
        known = classes_of(y, samples.count)[1] if self.supervised and y is not None else None
        dims = count_or_default("n_components", self.n_components)
        compute("project", samples, self._settings(), dims, known, result.out, n_jobs=self.n_jobs)
        self._adopt(Parts.from_address(result.address))
        self.components_ = self._first.T
        return self
