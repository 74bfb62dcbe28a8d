"""Where runs, their events and the queue are kept."""
