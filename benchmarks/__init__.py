"""Speed and memory, each as a ratio from one run. Run them with `python -m benchmarks.NAME`."""
