"""The pages and the chart that show benchmark results."""
