"""Choosing key objects among proposals. Equation numbers are those of Meng et al. (2016)."""
