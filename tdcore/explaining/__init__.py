"""What a run's numbers mean: the truth beside them, diagnoses and worked updates."""
