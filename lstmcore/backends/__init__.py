"""Back ends: each runs the commands of a plan on one kind of hardware."""
