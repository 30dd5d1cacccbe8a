"""Language models, uncertainty measures, confidence models, fitting and scoring."""
