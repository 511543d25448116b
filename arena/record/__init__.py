"""From one real run of an application to an arena that replays it."""
