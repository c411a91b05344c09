"""Running the chains: how far each sweep goes, and the random numbers that it uses."""

from dataclasses import dataclass

import numpy as np

from demur.arrays import Floats
from demur.samplers.hmc.coordinates import Coordinates
from demur.samplers.hmc.kernel import advance


@dataclass(frozen=True)
class Trajectory:
    """On average a sweep turns through ``angle`` radians, in ``steps`` steps."""

    angle: float
    steps: float

    def cut_to(self, steps: float) -> "Trajectory":
        """Steps of the same length, but no more than so many."""
        return self if self.steps <= steps else Trajectory(self.angle * steps / self.steps, steps)


@dataclass(frozen=True)
class Run:
    """``positions`` and ``gradients`` (sweep, chain, axis), and each sweep's rise in energy."""

    positions: Floats
    gradients: Floats
    rises: Floats

    @property
    def chances(self) -> Floats:
        """The chance that each sweep had of being kept: (sweep, chain)."""
        return np.exp(-self.rises.clip(0))

    @property
    def acceptance(self) -> float:
        """The mean of those chances."""
        return float(self.chances.mean())

    def without_first(self, sweeps: int) -> "Run":
        """The run from that sweep on."""
        return Run(self.positions[sweeps:], self.gradients[sweeps:], self.rises[sweeps:])


def run_chains(
    coordinates: Coordinates,
    trajectory: Trajectory,
    start: Floats,
    sweeps: int,
    rng: np.random.Generator,
    thinning: int = 1,
) -> Run:
    """Advance the chains from ``start``, of shape (chain, axis), keeping one sweep in ``thinning``.

    Both the angle and the number of steps vary from sweep to sweep. A fixed angle can resonate
    with the posterior, and a chain that has strayed into a tail needs a finer step now and then.
    """
    if thinning > 1:  # In pieces, so that a long run needs no more memory than a short one.
        pieces = []
        for _ in range(sweeps // thinning):
            run = run_chains(coordinates, trajectory, start, thinning, rng)
            start = run.positions[-1].copy()
            pieces.append((start, run.gradients[-1].copy(), run.rises[-1]))
        return Run(*map(np.array, zip(*pieces, strict=True)))
    shape = (sweeps, len(start))
    steps = np.diff(np.floor(np.arange(sweeps + 1) * trajectory.steps + rng.random())).astype(int)
    angles = trajectory.angle * rng.uniform(0.8, 1.2, shape) / steps[:, None]
    return Run(
        *advance(
            coordinates.sketch,
            coordinates.terms,
            coordinates.funnel,
            coordinates.frame,
            start,
            rng.standard_normal((sweeps, *start.shape)),
            steps,
            angles,
            rng.standard_exponential(shape),
        )
    )
