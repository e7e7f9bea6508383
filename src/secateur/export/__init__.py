"""A shipped model in other languages."""
