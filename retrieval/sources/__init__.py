"""The live services: GBIF, iDigBio and Wikipedia, over one shared HTTP layer."""
