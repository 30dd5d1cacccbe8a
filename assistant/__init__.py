"""From a message to verdicts: parse it into claims, assess each in a pipeline, and gate the assessments."""
