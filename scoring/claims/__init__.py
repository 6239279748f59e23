"""The claim engine: facts from any data, claims from any text, and the one verifier that settles them."""
