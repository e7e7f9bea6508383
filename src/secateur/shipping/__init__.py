"""The model that users take away."""
