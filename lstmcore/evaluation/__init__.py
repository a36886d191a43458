"""What follows training: delivery, error rates, the report and the comparison of runs."""
