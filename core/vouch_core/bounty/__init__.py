"""An evidence desk for bounty operators. It never moves money and holds no wallet key."""
