"""A run's folder, and the outputs and media that it keeps."""
