"""The record of a trial: all that a check may look at."""
