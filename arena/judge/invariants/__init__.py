"""What must hold on every trial, whatever its item lists."""
