"""From rows and alarms to windows on a timeline."""
