"""An invented but lifelike workspace, built through the real core."""
