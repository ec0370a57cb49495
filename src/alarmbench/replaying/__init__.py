"""Alert rules run over a Prometheus's history. Prometheus evaluates; this only keeps the alerts' state."""
