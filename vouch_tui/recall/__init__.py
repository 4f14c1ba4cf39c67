"""The Recall workspace: exactly what the agent will be told, and why the rest is left out."""
