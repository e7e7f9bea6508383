"""A formula as one SELECT, built as a sqlglot tree, which quotes every name and value."""
