"""What a person reads: report.html, its findings, tables, and the verdict in words."""
