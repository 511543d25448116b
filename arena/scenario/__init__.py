"""What arena and manifest files mean, as frozen dataclasses."""
