"""From files to records: unpacking, decoding and splitting."""
