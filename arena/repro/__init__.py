"""One trial as one Python file, for the maintainer of the framework."""
