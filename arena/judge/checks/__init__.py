"""What an item can ask for, beyond the invariants that hold on every trial."""
