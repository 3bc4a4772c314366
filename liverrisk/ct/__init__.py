"""From CT volumes to masks, phases and LI-RADS features."""
