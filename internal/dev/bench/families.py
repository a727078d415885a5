"""Fits scikit-learn's and SciPy's regressors to each problem in the JSON on
stdin, and prints the test RMSE of each on each."""

import json
import sys
import warnings
from collections.abc import Callable
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor

warnings.simplefilter("ignore")  # a length scale at its bound is no fault
MODES = 16

Array = NDArray[np.float64]
Peer = Callable[[Array, Array, Array], Array]


class Problem(TypedDict):
    x: list[list[float]]
    y: list[list[float]]
    test: list[list[float]]
    truth: list[list[float]]


def process(smoothness: float) -> Peer:
    def predict(x: Array, y: Array, test: Array) -> Array:
        # From longer scales, or with wider bounds, the search often ends by taking all for noise.
        signal = ConstantKernel(1, (1e-2, 1e5)) * Matern(np.full(x.shape[1], 0.5), (0.05, 1e3), nu=smoothness)
        kernel = signal + WhiteKernel(0.01, (1e-10, 1))
        return GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y).predict(test)

    return predict


def radial(kernel: str) -> Peer:
    return lambda x, y, test: RBFInterpolator(x, y, kernel=kernel)(test)


def linear(x: Array, y: Array, test: Array) -> Array:
    return RidgeCV(np.logspace(-6, 1, 8)).fit(x, y).predict(test)


def trees(x: Array, y: Array, test: Array) -> Array:
    return GradientBoostingRegressor(n_estimators=200, random_state=0).fit(x, y).predict(test)


def network(x: Array, y: Array, test: Array) -> Array:
    net = MLPRegressor((32, 32), activation="tanh", solver="lbfgs", alpha=1e-3, max_iter=300, random_state=0)
    return net.fit(2 * x - 1, (y - y.mean()) / y.std()).predict(2 * test - 1) * y.std() + y.mean()


def by_modes(x: Array, y: Array, test: Array) -> Array:
    modes = PCA(MODES, svd_solver="full").fit(y)
    return modes.inverse_transform(np.column_stack([process(2.5)(x, a, test) for a in modes.transform(y).T]))


ANY = {"linear": linear, "thin plate": radial("thin_plate_spline"), "cubic": radial("cubic")}
NUMBERS = {"Matérn process": process(2.5), "Gaussian process": process(np.inf), "trees": trees, "network": network}
FIELDS = {"modes and processes": by_modes}


def errors(problem: Problem) -> dict[str, float]:
    x, test = np.array(problem["x"]), np.array(problem["test"])
    y, truth = np.squeeze(problem["y"]), np.squeeze(problem["truth"])
    peers = ANY | (NUMBERS if y.ndim == 1 else FIELDS)
    return {name: np.sqrt(np.mean((peer(x, y, test) - truth) ** 2)) for name, peer in peers.items()}


json.dump([errors(problem) for problem in json.load(sys.stdin)], sys.stdout)
