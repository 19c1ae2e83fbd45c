"""Credit for episodes that were logged elsewhere: reading them, weighing them for another policy, and showing them."""
