"""The verbs. Each reads the project, applies the rules and records what happened; none renders."""
