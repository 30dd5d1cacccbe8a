"""Breaking a request into single claims, and putting their assessments together. Start at planner.py."""
