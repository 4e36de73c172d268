"""What chains, totals and rules show of themselves: displays, worked solutions, diagrams and plots."""
