"""What an item can add to a plain task. Each folder is found by being here."""
