"""The Bounties workspace."""
