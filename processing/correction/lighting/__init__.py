"""How each band was lit: its flat, the dust in it, its whites, and the drift between them."""
