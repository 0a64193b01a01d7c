"""What the finished card says."""
