"""These modules find the tolerances of comparisons, in the known libraries and in the helpers of the project."""
