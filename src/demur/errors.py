"""The errors whose messages are written for users."""


class DemurError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class ImproperPosteriorError(DemurError):
    """The data leave some weights unbounded, and the prior does not hold them."""


class ConvergenceError(DemurError):
    """A sampler or an optimiser could not reach a result that passes its checks."""


class Unavailable(DemurError):
    """A card's table is not on this machine. The message says how to get it."""
