"""Other tools' records of alerts, each as a table of alarms. `files.alarm_table` tells them apart."""
