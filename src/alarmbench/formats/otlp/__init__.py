"""OTLP JSON, as the Collector and the SDKs write it. Worker processes load this, so it stays light."""
