"""What makes plain functions fast and long work stoppable. It knows nothing of learning."""
