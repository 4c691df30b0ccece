"""The Grafana dashboard. In `deploy`, `python -m dashboard` writes its JSON."""
