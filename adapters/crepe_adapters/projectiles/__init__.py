"""The projectile pool and the flight and penetration kernels that arrows and bullets share."""
