"""What the platform does: the Gymnasium environment, and one file for each method."""
