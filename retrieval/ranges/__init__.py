"""What texts say of where taxa live, with each place name grounded to an area of the gazetteer."""
