"""Clients for the services that a user may point us at. Nothing here runs unless asked."""
