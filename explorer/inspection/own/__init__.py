"""The seam's second source: any torch module, looked at through a private copy."""
