"""Code that several exporters use. Each module or package beside this one is an exporter."""
