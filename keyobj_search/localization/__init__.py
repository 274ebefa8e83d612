"""Confirms and localises an object. Equation numbers are those of Gatica-Perez and Sun (2002)."""
