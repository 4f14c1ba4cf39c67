"""What an agent is given: the digest at session start and the context pack at each prompt."""
