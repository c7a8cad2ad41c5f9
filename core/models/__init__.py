"""The models behind the verifier, each behind a small Protocol."""
