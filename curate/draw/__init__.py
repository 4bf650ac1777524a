"""Pictures of steps.

A position is a complex number, in pixels, with y downwards. Most choices are made by the least cost, a sum of terms
whose weights matter only against one another. After changing one, compare the figures of `benchmarks/drawings.py`.
"""
