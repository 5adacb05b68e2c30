"""An agent learning in a world: the loop, and the ways to rewind, change and race it."""
