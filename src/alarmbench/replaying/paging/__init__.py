"""The pages that Alertmanager would send for a list of alerts."""
