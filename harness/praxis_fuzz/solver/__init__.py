"""From a failed call and its taps to a recipe that works."""
