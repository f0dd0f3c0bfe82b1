"""The GRAPE method: trajectories, costs, reward, pairs, TPO, evaluation, policies and suites."""
