"""Columns that a fit derives from its training rows, and gives its family beside the table's own.

Where a column is made of targets, a training row's value leaves that row's own target out. Otherwise the
family would learn to trust the column far more than it deserves on new rows.
"""
