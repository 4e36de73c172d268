"""The untrusted search for a certificate. It may guess freely, since the checker believes none of it."""
