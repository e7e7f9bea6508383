"""Getting, reading, typing and writing tables."""
