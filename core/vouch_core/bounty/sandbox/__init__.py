"""Running a `sandboxed_regression_v1` policy."""
