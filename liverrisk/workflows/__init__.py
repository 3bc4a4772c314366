"""One module for each thing a user does. The only layer that joins those below it."""
