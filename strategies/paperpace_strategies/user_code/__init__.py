"""Finding and calling users' own code: their models and their feature functions."""
