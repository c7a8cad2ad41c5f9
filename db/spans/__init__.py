"""From OpenTelemetry spans, which arrive in pieces, to traces."""
