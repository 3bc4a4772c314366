"""From a landmark table to Cox models, forests and their fusion, with competing risks."""
