"""The dashboard. Importing this package alone loads no plotting library."""
