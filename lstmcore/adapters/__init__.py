"""Stand-ins for the programs `lstmtraining` and `lstmeval`, as tesstrain calls them."""
