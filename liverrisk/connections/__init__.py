"""The network protocols by which LiverRisk reaches other systems. Nothing here stores anything."""
