"""scikit-learn estimators on SPD matrices of shape (n, d, d), as pyRiemann passes them."""

from __future__ import annotations

import ctypes
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ._library import (
    Context,
    Floats,
    Handle,
    InputError,
    call,
    choice,
    compute,
    count_or_default,
    positive_or_default,
    saved,
)
from ._structs import Points, Settings, points_of
from .model import Model


def warn_unconverged(gap: float) -> None:
    message = f"the solve ended at a duality gap of {gap:.1e}, short of tol"
    warnings.warn(message, ConvergenceWarning, stacklevel=4)


def classes_of(y: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[np.intc]]:
    """The distinct labels, and each sample's index among them."""
    labels = column_or_1d(y, warn=True)
    if len(labels) != count:
        raise InputError(f"there are {len(labels)} labels for {count} samples")
    check_classification_targets(labels)
    classes, known = np.unique(labels, return_inverse=True)
    return classes, known.astype(np.intc)


class _Solver:
    """The library's solver, with its threads. It holds the logarithms, which are not pickled."""

    def __init__(self, settings: Settings, n_jobs: int | None, model: Model | None, seen: int):
        self.made_with = bytes(settings), n_jobs
        self.context = Context(n_jobs)
        self.handle = Handle("solver_free", keep=self.context)
        previous = model and model.handle
        call("solver_new", self.context, settings, previous, ctypes.c_int64(seen), self.handle.out)

    def __reduce__(self) -> tuple[object, ...]:
        return type(None), ()

    def update(self, points: Points) -> tuple[Model, int]:
        """The model with the points added, and how many of them were repaired."""
        repaired, result = ctypes.c_size_t(), Handle("model_free")
        self.context.run("solver_add", self.handle, points, ctypes.byref(repaired))
        self.context.run("solver_solve", self.handle, result.out)
        return Model(result), repaired.value


class _Fitting(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        lam: float | None = None,
        dictionary: int | str | None = None,
        tol: float = 1e-4,
        keep: str = "spread",
        n_jobs: int | None = None,
    ) -> None:
        self.lam = lam
        self.dictionary = dictionary
        self.tol = tol
        self.keep = keep
        self.n_jobs = n_jobs

    def _settings(self) -> Settings:
        return Settings(
            positive_or_default("lam", self.lam),
            positive_or_default("tol", self.tol),
            count_or_default("dictionary", self.dictionary),
            choice("keep", self.keep, ("spread", "recent", "mixed")),
        )

    def _adopt(self, model: Model, seen: int, repaired: int) -> None:
        self.model_ = model
        self.n_samples_seen_, self.n_repaired_ = seen, repaired
        self.lam_, self.rank_, self.n_iter_ = model.lam, model.rank, model.passes
        self.objective_, self.gap_, self.converged_ = model.objective, model.gap, model.converged
        self.atoms_ = model.atoms
        if not model.converged:
            warn_unconverged(model.gap)

    def _solve(self, points: Points) -> tuple[Model, int]:
        return _Solver(self._settings(), self.n_jobs, None, 0).update(points)

    @property
    def representation_(self) -> Floats:
        """W between the atoms, formed when asked for. Every point is an atom up to `dictionary`."""
        check_is_fitted(self)
        return self.model_.expand(self.model_.atom_codes)

    def outlier_scores(self, X: ArrayLike) -> Floats:
        """High where the model explains a matrix badly. Atoms and new points score alike."""
        check_is_fitted(self)
        return self.model_.outlier_scores(X, self.n_jobs)


class LowRankRepresentation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Fitting):  # type: ignore[misc]
    """Low-rank representation on the SPD manifold. `transform` gives each matrix its code.

    Parameters
    ----------
    lam : the weight of the nuclear norm; None follows the data's scale.
    dictionary : the most atoms, or "all"; None is 1,024, or fewer for large matrices.
    tol : the relative duality gap to reach.
    keep : which points are atoms beyond that: "spread", "recent" or "mixed".
    n_jobs : threads; None is one per processor.
    output : what `transform` gives. "codes" have rank_ numbers and the inner products of W's rows,
        and "rows" are those rows. "features" add what a code leaves out, and suit classifiers best.

    Attributes
    ----------
    representation_ : W between the atoms.
    atoms_ : the atoms' indices among all the matrices seen.
    model_, lam_, rank_, objective_, gap_, converged_, n_iter_, n_samples_seen_, n_repaired_
    """

    _solver: _Solver | None = None

    def __init__(
        self,
        lam: float | None = None,
        dictionary: int | str | None = None,
        tol: float = 1e-4,
        keep: str = "spread",
        n_jobs: int | None = None,
        output: str = "codes",
    ) -> None:
        super().__init__(lam, dictionary, tol, keep, n_jobs)
        self.output = output

    def fit(self, X: ArrayLike, y: object = None) -> LowRankRepresentation:
        points = points_of(X)
        model, repaired = self._solve(points)
        self._solver = None
        self._adopt(model, points.count, repaired)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> LowRankRepresentation:
        """Add matrices and solve from the last W. Codes from before and after do not compare."""
        points, settings = points_of(X), self._settings()
        seen = getattr(self, "n_samples_seen_", 0)
        # Held aside, so that after a failure or Ctrl-C the next call starts from model_.
        solver, self._solver = self._solver, None
        wanted = bytes(settings), self.n_jobs
        if not (solver and solver.handle.is_usable() and solver.made_with == wanted):
            solver = _Solver(settings, self.n_jobs, getattr(self, "model_", None), seen)
        model, repaired = solver.update(points)
        self._solver = solver
        self._adopt(model, seen + points.count, getattr(self, "n_repaired_", 0) + repaired)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        choice("output", self.output, ("codes", "rows", "features"))
        if self.output == "features":
            return self.model_.features(X, self.n_jobs)
        codes = self.model_.code(X, self.n_jobs)
        return codes if self.output == "codes" else self.model_.expand(codes)

    @property
    def _n_features_out(self) -> int:
        if self.output == "features":
            return len(self.model_.features(np.eye(self.model_.dimension)[None], self.n_jobs)[0])
        return self.rank_ if self.output == "codes" else len(self.atoms_)


class _Labeller:
    def __init__(self, data: bytes | None = None) -> None:
        self.handle = Handle("labeller_free")
        if data is not None:
            call("labeller_load", data, len(data), self.handle.out)

    def __reduce__(self) -> tuple[object, ...]:
        return _Labeller, (saved("labeller_save", self.handle),)

    def predict(self, X: ArrayLike, n_jobs: int | None) -> NDArray[np.intc]:
        points = points_of(X)
        labels = np.empty(points.count, np.intc)
        compute("labeller_predict", self.handle, points, labels, n_jobs=n_jobs)
        return labels

    def scores(self, kind: str, X: ArrayLike, classes: int, n_jobs: int | None) -> Floats:
        points = points_of(X)
        scores = np.empty((points.count, classes))
        compute(f"labeller_{kind}", self.handle, points, scores, n_jobs=n_jobs)
        return scores


def _seed(random_state: object) -> ctypes.c_uint64:
    if isinstance(random_state, int):
        return ctypes.c_uint64(random_state)
    return ctypes.c_uint64(check_random_state(random_state).randint(2**31))


class LowRankClassifier(ClassifierMixin, _Fitting):  # type: ignore[misc]
    """An SVM on the representation, tuned by cross-validation.

    It has the parameters and attributes of LowRankRepresentation, and `classes_` and
    `cv_accuracy_`. `random_state` seeds the folds.
    """

    def __init__(
        self,
        lam: float | None = None,
        dictionary: int | str | None = None,
        tol: float = 1e-4,
        keep: str = "spread",
        n_jobs: int | None = None,
        random_state: object = 0,
    ) -> None:
        super().__init__(lam, dictionary, tol, keep, n_jobs)
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> LowRankClassifier:
        points = points_of(X)
        classes, known = classes_of(y, points.count)
        model, repaired = self._solve(points)
        labeller, accuracy = _Labeller(), ctypes.c_double()
        arguments = (known, _seed(self.random_state), ctypes.byref(accuracy), labeller.handle.out)
        compute("classify", model.handle, points, *arguments, n_jobs=self.n_jobs)
        self._labeller, self.classes_, self.cv_accuracy_ = labeller, classes, accuracy.value
        self._adopt(model, points.count, repaired)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return self.classes_[self._labeller.predict(X, self.n_jobs)]

    def decision_function(self, X: ArrayLike) -> Floats:
        """The margin of each class over its closest rival; with two classes, of the second."""
        check_is_fitted(self)
        margins = self._labeller.scores("margins", X, len(self.classes_), self.n_jobs)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, calibrated by cross-validation. It agrees with `predict`."""
        check_is_fitted(self)
        return self._labeller.scores("probabilities", X, len(self.classes_), self.n_jobs)


class LowRankClustering(ClusterMixin, _Fitting):  # type: ignore[misc]
    """Clusters of the representation: `n_clusters`, or as many as there seem to be.

    It has the parameters and attributes of LowRankRepresentation, and `labels_` and `n_clusters_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        lam: float | None = None,
        dictionary: int | str | None = None,
        tol: float = 1e-4,
        keep: str = "spread",
        n_jobs: int | None = None,
        random_state: object = 0,
    ) -> None:
        super().__init__(lam, dictionary, tol, keep, n_jobs)
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> LowRankClustering:
        points, k = points_of(X), count_or_default("n_clusters", self.n_clusters)
        model, repaired = self._solve(points)
        labeller, labels = _Labeller(), np.empty(points.count, np.intc)
        arguments = (k, _seed(self.random_state), labels, labeller.handle.out)
        compute("cluster", model.handle, points, *arguments, n_jobs=self.n_jobs)
        self._labeller, self.labels_, self.n_clusters_ = labeller, labels, len(np.unique(labels))
        self._adopt(model, points.count, repaired)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.intc]:
        check_is_fitted(self)
        return self._labeller.predict(X, self.n_jobs)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each cluster's probability under the mixture. It agrees with `predict`."""
        check_is_fitted(self)
        return self._labeller.scores("probabilities", X, self.n_clusters_, self.n_jobs)
