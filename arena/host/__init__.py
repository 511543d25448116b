"""What runs inside a framework's environment, around its adapter."""
