"""Learning from a run: better coordinates, and the trajectory that gives most per gradient."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from demur.arrays import Floats
from demur.samplers.hmc.chains import Run, Trajectory
from demur.samplers.hmc.coordinates import Coordinates
from demur.samplers.hmc.kernel import Frame, potential, unfold

ANGLE = 0.6 * np.pi  # A quarter turn forgets a normal draw; the rest makes up for rejections.
# A wide axis wants a longer turn, but nearer a half turn the others only change their sign.
LONGEST_ANGLE = 0.75 * np.pi
OVERHEAD = 2  # What a sweep costs besides its steps, in steps.
# Never one step: so long a step resonates with the posterior's skew, and is worse than no kick.
STEP_CHOICES = np.geomspace(2, 48, 36)
ACCEPTANCE_AT_LARGE_T = 0.8  # Of the tenth of the sweeps that start from the largest t.
STRETCHES = np.array([0, 0.15, 0.35, 0.6, 0.8, 1])


def whiten(coordinates: Coordinates, run: Run) -> tuple[Coordinates, Run]:
    """Coordinates in which ``run`` looks standard normal, and the run as seen in them.

    The draws' covariance and the inverse of the gradients' both estimate a normal posterior's,
    with opposite errors, so their geometric mean needs few draws.
    """
    dimensions = run.positions.shape[-1]
    positions, gradients = (part.reshape(-1, dimensions) for part in (run.positions, run.gradients))
    # Directions that the run has hardly seen keep the scale that they have.
    caution = dimensions / len(positions) * np.eye(dimensions)
    lower = np.linalg.cholesky(_covariance(gradients) + caution)
    values, vectors = np.linalg.eigh(lower.T @ (_covariance(positions) + caution) @ lower)
    root = np.linalg.solve(lower.T, vectors * values**0.25)
    covariance = root @ root.T
    # The gradient averages to zero over the posterior, so its average shows the mean's error.
    centre = positions.mean(axis=0) - covariance @ gradients.mean(axis=0)
    axes = np.linalg.cholesky(covariance).T
    positions = ((positions - centre) @ np.linalg.inv(axes)).reshape(run.positions.shape)
    gradients = (gradients @ axes.T).reshape(positions.shape)
    return coordinates.reframed(centre, axes), Run(positions, gradients, run.rises)


def _covariance(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred / len(rows)


def reshape_funnel(coordinates: Coordinates, run: Run) -> tuple[Coordinates, Run]:
    """The stretch and bend that make ``run`` most nearly normal, and the run as seen with them.

    The stretch is near 0 where the data pin the weights down, and near 1 under separation, where
    they fix only a direction and the weights grow in step with t.
    """
    points = coordinates.points(run.positions)
    moves, _, deltas = unfold(coordinates.funnel, points)
    bend, u = _straighten(deltas)
    origins = np.zeros_like(points)
    origins[:, -1] = points[:, -1] = u
    trend = (u - u.mean()) / (np.linalg.norm(u - u.mean()) + 1e-12)
    least = np.inf
    for stretch in STRETCHES:
        funnel = coordinates.funnel._replace(stretch=float(stretch), bend=bend)
        means, spreads, _ = unfold(funnel, origins)
        noise = (moves - means) / spreads
        unexplained = noise.var(axis=0) - (trend @ noise) ** 2 / len(noise)
        surprise = np.log(unexplained.clip(1e-12)).sum() / 2 + np.log(spreads).sum() / len(noise)
        if surprise < least:
            least, best, points[:, :-1] = surprise, funnel, noise
    frame = Frame(points.mean(axis=0), coordinates.frame.axes)
    positions = (points - frame.centre) @ np.linalg.inv(frame.axes.astype(float))
    _, gradients = potential(coordinates.sketch, coordinates.terms, best, frame, positions, False)
    shape = run.positions.shape
    seen = Run(positions.reshape(shape), gradients.reshape(shape), run.rises)
    return replace(coordinates, funnel=best, frame=frame), seen


def _straighten(deltas: Floats) -> tuple[tuple[float, float, float], Floats]:
    """A bend that accounts for the skew of ``deltas``, and the u that it would bend into them."""
    middle, width = float(np.median(deltas)), float(deltas.std()) + 1e-6
    skew = np.mean(((deltas - deltas.mean()) / width) ** 3)
    lean = float(np.clip(0.6 * skew, -0.7, 0.7))
    lifted = deltas - middle + lean * width
    u = (lifted - lean * np.sqrt(lifted**2 + (1 - lean**2) * width**2)) / (1 - lean**2)
    return (middle, width, lean), middle + u


def next_trajectory(coordinates: Coordinates, used: Trajectory, run: Run) -> Trajectory:
    """Turn further if an axis is wide, in the number of steps that gives most per gradient.

    With acceptance a, a sweep would be worth a / (2 - a) independent draws; another factor of a
    allows for rejections gathering in the tails, where draws are scarcest.
    """
    width = run.positions.std(axis=(0, 1)).max() / (1 + 2 / np.sqrt(run.rises.size))
    angle = float(np.clip(ANGLE * width, ANGLE, LONGEST_ANGLE))
    acceptance = _foreseen(used, run.acceptance, angle)
    worth = acceptance**2 / (2 - acceptance) / (STEP_CHOICES + OVERHEAD)
    best = worth.argmax()
    if coordinates.funnel.shrunk and len(run.rises) >= 16:
        # The larger t is, the steeper the walls of a separated table, and chains stick there.
        heights = run.positions[:-1] @ coordinates.frame.axes[:, -1]
        highest = heights >= np.sort(heights, axis=None)[-heights.size // 10]
        kept = run.chances[1:][highest].mean()
        too_coarse = _foreseen(used, kept, angle)[:-1] < ACCEPTANCE_AT_LARGE_T
        best = max(best, too_coarse.sum())
    return Trajectory(angle, float(STEP_CHOICES[best]))


def _foreseen(used: Trajectory, acceptance: float, angle: float) -> Floats:
    """What ``acceptance`` would become, if ``angle`` were turned in each of `STEP_CHOICES`.

    The error in energy is about normal, with a spread that goes as the square of the step.
    """
    error = -ndtri(np.clip(acceptance, 0.02, 0.999) / 2)
    return 2 * ndtr(-error * (angle / STEP_CHOICES * used.steps / used.angle) ** 2)
