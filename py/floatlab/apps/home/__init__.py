"""The home page: four numbers that add up two ways."""
