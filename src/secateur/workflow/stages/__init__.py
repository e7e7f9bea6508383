"""Between a job and the library: each stage's settings, and the stages that keep items in the store."""
