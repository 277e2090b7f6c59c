"""The methods written slowly, straight from their definitions. Each returns an unmixing matrix."""

from itertools import combinations

import numpy as np


def whiten(x):
    """The whitening matrix, and the white signals as channels x samples."""
    centred = (x - x.mean(0)).T
    variances, axes = np.linalg.eigh(centred @ centred.T / len(x))
    whitening = (axes / np.sqrt(variances)).T[::-1]
    return whitening, whitening @ centred


def givens(angle):
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def contrast(y, third=1, fourth=1):
    """Equation 6 of Blaschke and Wiskott, for white signals along the last axis."""
    squares = y * y
    skewness, kurtosis = (squares * y).mean(-1), (squares * squares).mean(-1) - 3
    return third * (skewness**2).sum(-1) / 6 + fourth * (kurtosis**2).sum(-1) / 24


def pair_harmonics(pair, third=1, fourth=1):
    """z4 and z8 in contrast(phi) = a0 + Re(z4 exp(-4i phi) + z8 exp(-8i phi)), from rotated data."""
    angles = np.arange(8) * np.pi / 16
    values = np.array([contrast(givens(angle) @ pair, third, fourth) for angle in angles])
    return [2 * np.mean(values * np.exp(1j * order * angles)) for order in (4, 8)]


def best_angle(pair, third=1, fourth=1, approximate=False):
    z4, z8 = pair_harmonics(pair, third, fourth)
    if approximate:
        return np.angle(z4) / 4
    grid = np.linspace(-np.pi / 4, np.pi / 4, 20001)
    return grid[np.argmax((z4 * np.exp(-4j * grid) + z8 * np.exp(-8j * grid)).real)]


def cubica(x, sweeps, **weights):
    """The paper's schedule: rotate each pair in turn to the maximum of its contrast."""
    unmixing, y = whiten(x)
    for _ in range(sweeps):
        for pair in map(list, combinations(range(len(y)), 2)):
            rotation = givens(best_angle(y[pair], **weights))
            y[pair], unmixing[pair] = rotation @ y[pair], rotation @ unmixing[pair]
    return unmixing


def diagonalise_jointly(matrices):
    """Jacobi's method, with each angle from the leading eigenvector of Cardoso and Souloumiac's matrix."""
    matrices = np.array(matrices)
    size = matrices.shape[1]
    total = np.eye(size)
    for _ in range(200):
        before = total
        for p, q in combinations(range(size), 2):
            terms = np.array([matrices[:, p, p] - matrices[:, q, q], matrices[:, p, q] + matrices[:, q, p]])
            cosine, sine = np.linalg.eigh(terms @ terms.T)[1][:, -1]
            rotation = np.eye(size)
            rotation[np.ix_([p, q], [p, q])] = givens(np.arctan(sine / cosine) / 2)
            matrices, total = rotation @ matrices @ rotation.T, rotation @ total
        if np.abs(total - before).max() < 1e-10:
            break
    return total


def jade(x):
    whitening, z = whiten(x)
    size, unit = len(z), np.eye(len(z))
    cumulants = np.einsum("it,jt,kt,lt->ijkl", z, z, z, z, optimize=True) / len(x)
    for pairing in ("ij,kl", "ik,jl", "il,jk"):
        cumulants -= np.einsum(f"{pairing}->ijkl", unit, unit)
    return diagonalise_jointly(cumulants.reshape(-1, size, size)) @ whitening


def lagged_covariance(runs, lag):
    total = sum(z[:, lag:] @ z[:, : z.shape[1] - lag].T for z in runs)
    return (total + total.T) / (2 * sum(z.shape[1] - lag for z in runs))


def sobi(runs, lags):
    whitening, z = whiten(np.vstack(runs))
    white_runs = np.split(z, np.cumsum([len(run) for run in runs])[:-1], axis=1)
    return diagonalise_jointly([lagged_covariance(white_runs, lag) for lag in lags]) @ whitening


def sons(x, lags, windows):
    whitening, z = whiten(x)
    matrices = [lagged_covariance([part], lag) for part in np.split(z, windows, axis=1) for lag in lags]
    return diagonalise_jointly(matrices) @ whitening
