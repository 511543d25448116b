"""The loopback endpoints that workers talk to."""
