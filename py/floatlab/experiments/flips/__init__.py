"""Two versions of the model on one text: which tokens flip, and what the metrics make of it."""
