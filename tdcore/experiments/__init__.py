"""What is to be run, as values and as files, and the users' code that it may name."""
