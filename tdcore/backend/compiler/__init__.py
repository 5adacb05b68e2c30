"""The only code that imports Numba. It is itself imported only when something is to be compiled."""
