"""An application that knows nothing of Arena, and what keeps its replays from doing harm."""
