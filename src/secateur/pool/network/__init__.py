"""A network for tables: learnt embeddings of the cells, then dense layers."""
