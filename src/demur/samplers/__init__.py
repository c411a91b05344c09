"""From a posterior density to checked draws."""

# Each one's module and function, imported on use: PyMC takes seconds, and most fits never need it.
SAMPLERS = {
    "hmc": ("hmc.sampler", "sample"),
    "nuts": ("pymc_samplers", "sample_nuts"),
    "metropolis": ("pymc_samplers", "sample_metropolis"),
    "transport": ("transport.sampler", "sample"),
    "laplace": ("laplace", "sample"),
}
