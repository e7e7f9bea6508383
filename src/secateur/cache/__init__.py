"""Jobs named by their content, and the folder that keeps their outputs."""
