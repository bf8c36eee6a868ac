"""The formats that another library parses and writes: YAML and TOML."""
