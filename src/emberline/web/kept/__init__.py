"""What a workspace keeps: found, named and deleted in one way, whatever its kind."""
