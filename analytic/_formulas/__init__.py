"""What can be done with a formula: thresholds, asymptotics and plots."""
