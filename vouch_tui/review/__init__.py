"""The Review workspace: decide what agents may have remembered."""
