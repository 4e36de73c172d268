"""Running routines along every outcome of their draws."""
