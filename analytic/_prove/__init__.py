"""From a question to a proof: the search for a certificate, and the page that sets it out."""
