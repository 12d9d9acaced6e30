"""What the proxy and the hooks cost, beside their peers. Run `python -m benchmarks.speed`."""
